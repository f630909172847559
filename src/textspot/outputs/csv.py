"""Results as a table with a row for each word."""

import csv
import io
import json
from collections.abc import Iterable, Iterator

from textspot.outputs.page import Page
from textspot.outputs.shapes import box_of
from textspot.outputs.text import encode

_HEADER = b"image,page,line,word,text,score,left,top,width,height,angle,polygon\r\n"
_FORMULA_STARTS = tuple("=+-@＝＋－＠'")  # with the mark itself, so that taking one off always gives the text back


def write_csv(pages: Iterable[Page]) -> Iterator[bytes]:
    for index, page in enumerate(pages):
        rows = io.StringIO()
        csv.writer(rows, quoting=csv.QUOTE_NONNUMERIC).writerows(_rows(page))
        yield (b"" if index else _HEADER) + encode(rows.getvalue())


def _rows(page: Page) -> Iterator[list[object]]:
    placed = ((number, word) for number, line in enumerate(page.result.lines, start=1) for word in line.words)
    for number, (line, word) in enumerate(placed, start=1):
        left, top, right, bottom = box_of([word], page.result)
        shape = [left, top, right - left, bottom - top, word.angle_deg, json.dumps(word.polygon)]
        yield [_inert(page.image), page.result.page, line, number, _inert(word.text), word.score, *shape]


def _inert(text: str) -> str:
    """Marked as text, where a spreadsheet would run it."""
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
