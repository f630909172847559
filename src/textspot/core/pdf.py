"""PDF pages as pictures."""

import math
import re
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import BinaryIO

from textspot.core.arrays import Pixels
from textspot.core.errors import ImageError

Pages = tuple[int, Callable[[int], Pixels]]  # how many, and a function that decodes one by its index

SIGNATURE = re.compile(rb"(\xef\xbb\xbf)?[\s!-~]*%PDF-")  # servers and mailers leave text before it
DOTS_PER_INCH = 200
_SCALE = DOTS_PER_INCH / 72
_PDFIUM_LOCK = threading.RLock()  # PDFium is not thread-safe, even across documents


def open_pages(file: BinaryIO, stack: ExitStack, check_size: Callable[[int, int], None]) -> Pages:
    """`stack` closes the document."""
    import pypdfium2

    def close() -> None:
        with _PDFIUM_LOCK:
            document.close()

    def draw(index: int) -> Pixels:
        with _PDFIUM_LOCK:
            page = document[index]
            check_size(*(math.ceil(side * _SCALE) for side in page.get_size()))
            bitmap = page.render(_SCALE, rev_byteorder=True)
            pixels = bitmap.to_numpy()[..., :3].copy()
            bitmap.close()
            page.close()
            return pixels

    with _PDFIUM_LOCK:
        try:
            document = pypdfium2.PdfDocument(file)
        except pypdfium2.PdfiumError as error:
            if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
                raise ImageError("the PDF is locked with a password. Save a copy without one.") from error
            raise
        stack.callback(close)
        document.init_forms()  # or what was typed into a form is not drawn
        return len(document), draw
