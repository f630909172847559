"""Results as plain text."""

import re
from collections.abc import Iterable, Iterator

from textspot.outputs.page import Page

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")  # in a file's name, they could forge a line or steer a terminal


def encode(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # file names need not be valid text


def write_text(pages: Iterable[Page], *, named: bool = False) -> Iterator[bytes]:
    """A line for each line of text. A heading gives the file where `named`, and the page where there are several."""
    for page in pages:
        name = _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], page.image)
        heading = f"==> {name}, page {page.result.page} <==\n" if page.several else f"==> {name} <==\n" if named else ""
        yield encode(heading + "".join(line.text + "\n" for line in page.result.lines))
