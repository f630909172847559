"""Results as ALTO 4."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from textspot.core.result import Line, Result, Word
from textspot.outputs.page import Page
from textspot.outputs.shapes import Box, box_of
from textspot.outputs.xml import DECLARATION, element, serialised

_ROOT = b'<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">\n'


def write_alto(pages: Iterable[Page]) -> Iterator[bytes]:
    """One page or more, all of one file: ALTO can name only one."""
    for number, page in enumerate(pages, start=1):
        if number == 1:
            source = element("sourceImageInformation", {}, [element("fileName", {}, text=page.image)])
            description = element("Description", {}, [element("MeasurementUnit", {}, text="pixel"), source])
            yield DECLARATION + _ROOT + serialised(description) + b"<Layout>\n"
        yield serialised(_page(page.result, number))
    yield b"</Layout>\n</alto>\n"


def _page(page: Result, number: int) -> Element:
    lines = [_line(line, page, f"{number}_{index}") for index, line in enumerate(page.lines, start=1)]
    blocks = [element("TextBlock", {"ID": f"block_{number}"} | _at(box_of(page.words, page)), lines)] if lines else []
    attributes = {"ID": f"page_{number}", "PHYSICAL_IMG_NR": page.page, "WIDTH": page.width, "HEIGHT": page.height}
    return element("Page", attributes, [element("PrintSpace", _at((0, 0, page.width, page.height)), blocks)])


def _line(line: Line, page: Result, place: str) -> Element:
    parts = []
    for index, word in enumerate(line.words, start=1):
        parts += [_word(word, page, f"{place}_{index}"), element("SP", {})]
    return element("TextLine", {"ID": f"line_{place}"} | _at(box_of(line.words, page)), parts[:-1])


def _word(word: Word, page: Result, place: str) -> Element:
    outline = element("Polygon", {"POINTS": " ".join(f"{x},{y}" for x, y in word.polygon)})
    attributes = {"ID": f"word_{place}", "CONTENT": word.text, "WC": word.score} | _at(box_of([word], page))
    return element("String", attributes, [element("Shape", {}, [outline])])


def _at(box: Box) -> dict[str, object]:
    left, top, right, bottom = box
    return {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}
