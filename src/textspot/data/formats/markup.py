"""The XML formats: CTW1500's and CVAT's."""

import codecs
from collections.abc import Iterable, Iterator
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from textspot.data import fields
from textspot.data.dataset import Label, LabelledImage
from textspot.data.formats.base import Format, image, turned, word
from textspot.data.label_file import LabelFile

_LINE = "#line"  # not a name that XML allows for an attribute
_TEXT_NAMES = ("text", "transcription", "transcript")
_IGNORE_NAMES = ("ignore", "illegible", "illegibility")


def _parse(file: LabelFile) -> Element:
    """Through expat itself, which gives line numbers and can stop before an entity is expanded."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    content = file.content().removeprefix(codecs.BOM_UTF8)
    padding = content[: len(content) - len(content.lstrip())]  # XML allows none before its declaration
    skipped = padding.count(b"\n")

    def start(tag: str, attributes: dict[str, str]) -> None:
        builder.start(tag, attributes | {_LINE: str(parser.CurrentLineNumber + skipped)})

    def refuse_entity(name: str, *_: object) -> NoReturn:
        raise ValueError(f"it uses the XML entity {name}, and entities are never expanded")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content[len(padding) :], True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        file.line = parser.CurrentLineNumber + skipped
        is_syntax = isinstance(error, expat.ExpatError)
        raise ValueError(f"not valid XML: {expat.ErrorString(parser.ErrorCode)}" if is_syntax else error) from error
    return builder.close()


def _visit(file: LabelFile, elements: Iterable[Element]) -> Iterator[Element]:
    for element in elements:
        file.line = int(element.attrib[_LINE])
        yield element


def _ctw_word(file: LabelFile, box: Element) -> Label:
    points, text = box.findtext("segs"), box.findtext("label")
    if points is None or text is None:
        raise ValueError(f"a box has no <{'segs' if points is None else 'label'}>")
    return word(file, fields.polygon(points.strip().rstrip(",").split(",")), text.strip())


def _read_ctw(file: LabelFile) -> Iterator[LabelledImage]:
    for element in _visit(file, _parse(file).iter("image")):
        words = (_ctw_word(file, box) for box in _visit(file, element.iter("box")))
        yield image(file, fields.field(element.attrib, "file"), words)


def _read_cvat(file: LabelFile) -> Iterator[LabelledImage]:
    root = _parse(file)
    for _ in _visit(file, root.iterfind("track")):
        raise ValueError("this is an export for video")
    not_text = {
        attribute.findtext("name", "").strip().lower()
        for attribute in root.iterfind("meta//attribute")
        if attribute.findtext("input_type", "text").strip() != "text"
    }
    for element in _visit(file, root.iter("image")):
        words = _cvat_words(file, element, not_text)
        yield image(file, fields.field(element.attrib, "name"), words, *fields.size(element.attrib))


def _cvat_words(file: LabelFile, element: Element, not_text: set[str]) -> Iterator[Label]:
    for shape in _visit(file, element):
        if shape.tag == "polygon":
            points = fields.polygon([pair.split(",") for pair in shape.get("points", "").strip("; ").split(";")])
        elif shape.tag == "box":
            points = fields.box([fields.field(shape.attrib, key) for key in ("xtl", "ytl", "xbr", "ybr")])
            if angle_deg := fields.number_field(shape.attrib, "rotation", 0):
                points = turned(points, angle_deg, np.mean(points, axis=0))
        else:
            file.notes[f"<{shape.tag}> elements left out, as they are not boxes or polygons"] += 1
            continue
        values = {item.get("name", "").strip().lower(): (item.text or "").strip() for item in shape.iter("attribute")}
        names = [name for name in _TEXT_NAMES if name in values][:1] or sorted(
            values.keys() - {*not_text, *_IGNORE_NAMES}
        )
        if len(names) > 1:
            raise ValueError(f"the text could be in the attribute {' or '.join(names)}: name the right one text")
        ignore = any(fields.flag(values, name) for name in _IGNORE_NAMES)
        yield word(file, points, values[names[0]] if names else "", ignore=ignore)


_XML = rb"\A\W*<"
FORMATS = (
    Format(
        names=("ctw1500-xml",),
        read=_read_ctw,
        expected='<image file="a.jpg"><box><label>text</label><segs>x1,y1,x2,y2,...</segs></box></image>',
        signature=(_XML, rb"<Annotataions|<segs|<image\s+file\s*="),
    ),
    Format(
        names=("cvat-xml", "cvat"),
        read=_read_cvat,
        expected='CVAT for images: <image name="a.jpg"><polygon points="x,y;x,y;..."><attribute name="text">',
        signature=(_XML, rb"<annotations[\s>]"),
    ),
)
