"""Results as a searchable PDF: each picture, with hidden text over its words."""

import io
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Pixels
from textspot.core.geometry import unit, upward
from textspot.core.result import Word
from textspot.outputs.page import Page
from textspot.outputs.pdf_file import PdfFile
from textspot.outputs.pdf_font import DESCENT, WIDTH, HiddenFont, utf16
from textspot.outputs.shapes import ribbon_of

_LONGEST_PAGE = 14_400  # points; viewers refuse more
_LONGEST_JPEG = 65_500
_LEVEL_DRIFT = 0.3  # a word that rises by less than this share of its height is written level


def write_pdf(pages: Iterable[Page]) -> Iterator[bytes]:
    file = PdfFile()
    font, tree, leaves = HiddenFont(file), file.reserve(), []
    for page in pages:
        width, height = page.result.width, page.result.height
        scale = min(72 / page.dots_per_inch(), _LONGEST_PAGE / max(width, height))  # a PDF that was read keeps its size
        drawing = f"{scale:.6f} 0 0 {scale:.6f} 0 0 cm\nq {width} 0 0 {height} 0 0 cm /Picture Do Q\n"
        text = "".join(_hidden(word, height, font) for word in page.result.words if word.text)
        content = file.add("", f"{drawing}BT 3 Tr /Hidden 1 Tf\n{text}ET".encode())
        uses = f"/Font << /Hidden {font.reference} >> /XObject << /Picture {_add_picture(file, page.picture)} >>"
        box = f"[0 0 {width * scale:.4f} {height * scale:.4f}]"
        leaves.append(file.add(f"/Type /Page /Parent {tree} /MediaBox {box} /Contents {content} /Resources <<{uses}>>"))
        yield file.take()
    font.finish()
    file.add(f"/Type /Pages /Count {len(leaves)} /Kids [{' '.join(leaves)}]", reference=tree)
    yield file.finish(file.add(f"/Type /Catalog /Pages {tree}"))


def _add_picture(file: PdfFile, pixels: Pixels) -> str:
    height, width = pixels.shape[:2]
    entries = f"/Subtype /Image /Width {width} /Height {height} /ColorSpace /DeviceRGB /BitsPerComponent 8"
    if max(width, height) > _LONGEST_JPEG:
        return file.add(entries, pixels.tobytes())
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=90)
    return file.add(entries + " /Filter /DCTDecode", jpeg.getvalue())


def _hidden(word: Word, page_height: int, font: HiddenFont) -> str:
    """One straight run through the word's middle. Letters placed one by one along a curve could not be searched."""
    ribbon = ribbon_of(word)
    centre, height = ribbons.centre_line(ribbon), float(ribbons.height(ribbon))
    along = unit(ribbons.chord(ribbon))
    length = max(np.ptp(centre @ along), 1)
    slant = np.abs(along).min()
    level = slant < 0.2 and slant * length < _LEVEL_DRIFT * height
    along = along.round() if level else along
    up = upward(along) * height
    start = centre.mean(axis=0) - along * length / 2 - up * (0.5 - DESCENT)
    matrix = np.array([along * length / (WIDTH * len(word.text)), up, start - (0, page_height)]) * (1, -1)
    shown = f"{font.string(word.text)} Tj"
    if not level:  # or Poppler takes each letter for a line of its own
        shown = f"/Span << /ActualText <feff{utf16(word.text)}> >> BDC {shown} EMC"
    # The space tells readers where the word ends. It is narrow, so as not to reach the next.
    return f"{' '.join(f'{value:.3f}' for value in matrix.flat)} Tm {shown} 10 Tz {font.string(' ')} Tj 100 Tz\n"
