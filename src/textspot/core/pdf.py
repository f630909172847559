"""PDF pages as pictures."""

import math
import re
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any, BinaryIO

from textspot.core.arrays import Pixels
from textspot.core.errors import ImageError

Pages = tuple[int, Callable[[int], Pixels]]  # how many, and a function that decodes one by its index

SIGNATURE = re.compile(rb"(\xef\xbb\xbf)?[\s!-~]*%PDF-")  # servers and mailers leave text before it
DOTS_PER_INCH = 200
_SCANNED_SHARE = 0.8  # of a page, that one picture covers
_AMPLE_PIXELS = 16e6
_PDFIUM_LOCK = threading.RLock()  # PDFium is not thread-safe, even across documents


def open_pages(file: BinaryIO, stack: ExitStack, check_size: Callable[[int, int], None]) -> Pages:
    """`stack` closes the document."""
    document = _open(file, stack)

    def draw(index: int) -> Pixels:
        with _PDFIUM_LOCK, closing(document[index]) as page:
            scale = _scale(page)
            check_size(*(math.ceil(side * scale) for side in page.get_size()))
            with closing(page.render(scale, rev_byteorder=True)) as bitmap:
                return bitmap.to_numpy()[..., :3].copy()

    return len(document), draw


def dots_per_inch(file: BinaryIO, index: int) -> float:
    """At which a page is drawn."""
    with ExitStack() as stack, _PDFIUM_LOCK, closing(_open(file, stack)[index]) as page:
        return 72 * _scale(page)


def _scale(page: Any) -> float:
    """Pixels to a point. A scan is drawn with the pixels that it has."""
    import pypdfium2

    usual, area, objects = DOTS_PER_INCH / 72, math.prod(page.get_size()), list(page.get_objects(max_depth=1))
    for picture in (thing for thing in objects if isinstance(thing, pypdfium2.PdfImage)):
        left, bottom, right, top = picture.get_bounds()
        if (covered := (right - left) * (top - bottom)) >= _SCANNED_SHARE * area > 0:
            own = math.sqrt(math.prod(picture.get_px_size()) / covered) * (1 - 1e-6)  # or a side is rounded up
            is_bare = len(objects) == 1 and not pypdfium2.raw.FPDFPage_GetAnnotCount(page)
            return own if is_bare else max(own, min(usual, math.sqrt(_AMPLE_PIXELS / area)))
    return usual


def _open(file: BinaryIO, stack: ExitStack) -> Any:
    import pypdfium2

    def close() -> None:
        with _PDFIUM_LOCK:
            document.close()

    with _PDFIUM_LOCK:
        try:
            document = pypdfium2.PdfDocument(file)
        except pypdfium2.PdfiumError as error:
            if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
                raise ImageError("the PDF is locked with a password. Save a copy without one.") from error
            raise
        stack.callback(close)
        document.init_forms()  # or what was typed into a form is not drawn
        return document
