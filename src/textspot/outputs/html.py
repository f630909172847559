"""Reports as one HTML file that needs no other. Pages are built as trees, so no text can become markup."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, tostring

from PIL import Image

from textspot.core.arrays import Floats, Pixels
from textspot.core.files import replacing
from textspot.outputs.table import Table

Tone = Literal["good", "bad", "warning", "notice", "muted"]  # the template gives each a colour
_TEMPLATE = Path(__file__).with_name("report.html")
LONGEST_SIDE = 960  # of an embedded picture


@dataclass(frozen=True)
class Mark:
    """An outline on a figure."""

    polygon: Floats  # (P, 2)
    tone: Tone
    text: str = ""


def _element(tag: str, text: str = "", children: Iterable[Element] = (), style: str = "") -> Element:
    element = Element(tag, {"class": style} if style else {})
    element.text = text
    element.extend(list(children))
    return element


def section(title: str, *blocks: Element) -> Element:
    return _element("section", children=[_element("h2", title), *blocks])


def paragraph(text: str) -> Element:
    return _element("p", text)


def legend(meanings: Iterable[tuple[Tone, str]]) -> Element:
    return _element("p", children=(_element("span", text, style=tone) for tone, text in meanings), style="legend")


def side_by_side(blocks: Iterable[Element]) -> Element:
    return _element("div", children=blocks, style="columns")


def table(content: Table) -> Element:
    def row(tag: str, cells: Sequence[str]) -> Element:
        styles = ("number" if index >= content.text_columns else "" for index in range(len(cells)))
        return _element("tr", children=(_element(tag, c, style=s) for c, s in zip(cells, styles, strict=True)))

    return _element("table", children=[row("th", content.header), *(row("td", cells) for cells in content.rows)])


def figure(caption: str, size_wh: tuple[float, float], marks: Sequence[Mark], pixels: Pixels | None = None) -> Element:
    """Outlines in a frame of this size, over a picture if there is one."""
    width, height = size_wh
    drawing = Element("svg", {"viewBox": f"0 0 {width} {height}", "font-size": f"{max(size_wh) / 48:.1f}"})
    if pixels is not None:
        SubElement(drawing, "image", href=embedded(pixels), width=str(width), height=str(height))
    for mark in marks:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in mark.polygon)
        SubElement(drawing, "polygon", {"class": mark.tone, "points": points})
    for mark in (mark for mark in marks if mark.text):  # after every outline, so that none crosses a text
        (left, top), right = mark.polygon.min(axis=0), mark.polygon[:, 0].max()
        anchor, x = ("end", min(right, width)) if left > width / 2 else ("start", max(left, 0))  # keeps it in the frame
        place = {"x": f"{x:.1f}", "y": f"{max(top, max(size_wh) / 40):.1f}", "dy": "-.25em", "text-anchor": anchor}
        SubElement(drawing, "text", {"class": mark.tone, **place}).text = mark.text
    return _element("figure", children=[drawing, _element("figcaption", caption)])


def picture(png: bytes) -> Element:
    return Element("img", src="data:image/png;base64," + base64.b64encode(png).decode(), alt="A plot of the table")


def embedded(pixels: Pixels, longest_side: int = LONGEST_SIDE) -> str:
    """A small JPEG of the picture, as a data URL."""
    small, file = Image.fromarray(pixels), io.BytesIO()
    small.thumbnail((longest_side, longest_side))
    small.save(file, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def write_page(path: Path, title: str, sections: Iterable[Element]) -> None:
    body = "\n".join(tostring(part, encoding="unicode", method="html") for part in sections)
    page = Template(_TEMPLATE.read_text("utf-8")).substitute(title=escape(title), body=body)
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", errors="backslashreplace")  # JSON can hold lone surrogates
