"""The pictures that labels are for: one page of a file, and its size without decoding it."""

from contextlib import closing
from itertools import islice
from pathlib import Path

from textspot.core.arrays import Pixels
from textspot.core.errors import ImageError
from textspot.core.image import Size, load_pages, peek_size


def load_page(path: Path, page: int) -> Pixels:
    """Raises ImageError."""
    with closing(load_pages(path)) as pages:
        if page < 1 or (pixels := next(islice(pages, page - 1, None), None)) is None:
            raise ImageError(f"{path}: it has no page {page}, but the labels name one.")
        return pixels


def size_of(path: Path, page: int = 1) -> Size:
    """Raises ImageError."""
    if page == 1 and (size := peek_size(path)):
        return size
    height, width, _ = load_page(path, page).shape
    return Size(width, height)
