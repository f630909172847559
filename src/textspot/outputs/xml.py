"""Pieces of XML. They are built as trees, so no text can become markup."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, tostring

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # XML has no way to write these


def element(tag: str, attributes: dict[str, object], children: Iterable[Element] = (), text: str = "") -> Element:
    made = Element(tag, {key: str(value) for key, value in attributes.items()})
    made.extend(list(children))
    made.text, made.tail = text or "\n" * bool(len(made)), "\n"
    return made


def serialised(tree: Element) -> bytes:
    """With an end tag for every element, which HTML parsers need."""
    return _FORBIDDEN.sub("\ufffd", tostring(tree, "unicode", short_empty_elements=False)).encode()
