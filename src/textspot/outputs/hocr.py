"""Results as hOCR 1.2."""

import re
from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element

from textspot.core.result import Line, Result, Word
from textspot.core.version import __version__
from textspot.outputs.page import Page
from textspot.outputs.shapes import box_of
from textspot.outputs.xml import DECLARATION, element, serialised

_HEAD = f"""<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>textspot</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="textspot {__version__}"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_poly ocrp_wconf"/>
</head>
<body>
"""
_ENDS_A_PROPERTY = re.compile(r'[";\\%\n\r]')


def write_hocr(pages: Iterable[Page]) -> Iterator[bytes]:
    yield DECLARATION + _HEAD.encode()
    yield from (serialised(_page(page, number)) for number, page in enumerate(pages, start=1))
    yield b"</body>\n</html>\n"


def _page(page: Page, number: int) -> Element:
    result, blocks = page.result, []
    if result.lines:  # many readers look for lines only inside an area and a paragraph
        box = _bbox(result.words, result)
        lines = (_line(line, result, f"{number}_{index}") for index, line in enumerate(result.lines, start=1))
        paragraph = element("p", {"class": "ocr_par", "title": box}, lines)
        blocks.append(element("div", {"class": "ocr_carea", "title": box}, [paragraph]))
    image = _ENDS_A_PROPERTY.sub(lambda match: f"%{ord(match[0]):02X}", page.image)
    title = f'image "{image}"; bbox 0 0 {result.width} {result.height}; ppageno {result.page - 1}'
    return element("div", {"class": "ocr_page", "id": f"page_{number}", "title": title}, blocks)


def _line(line: Line, page: Result, place: str) -> Element:
    title, angle_deg = _bbox(line.words, page), line.words[len(line.words) // 2].angle_deg or 0
    if quarters := round(-angle_deg / 90) % 4:  # hOCR counts anticlockwise, and its readers expect right angles
        title += f"; textangle {90 * quarters}"
    words = (_word(word, page, f"{place}_{index}") for index, word in enumerate(line.words, start=1))
    return element("span", {"class": "ocr_line", "id": f"line_{place}", "title": title}, words)


def _word(word: Word, page: Result, place: str) -> Element:
    polygon = " ".join(str(max(round(value), 0)) for point in word.polygon for value in point)
    title = f"{_bbox([word], page)}; x_wconf {round(100 * word.score)}; poly {polygon}"
    return element("span", {"class": "ocrx_word", "id": f"word_{place}", "title": title}, text=word.text)


def _bbox(words: Sequence[Word], page: Result) -> str:
    return "bbox {} {} {} {}".format(*box_of(words, page))
