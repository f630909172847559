"""The pictures that labels are for: one page of a file, and its size without decoding it."""

import warnings
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from PIL import ExifTags, Image

from textspot.core.arrays import Pixels
from textspot.core.errors import ImageError
from textspot.core.image import load_pages


@dataclass(frozen=True)
class Size:
    """Of the upright picture."""

    width: int
    height: int
    on_its_side: bool = False  # in the file, where an EXIF mark turns it upright


def load_page(path: Path, page: int) -> Pixels:
    """Raises ImageError."""
    with closing(load_pages(path)) as pages:
        if page < 1 or (pixels := next(islice(pages, page - 1, None), None)) is None:
            raise ImageError(f"{path}: it has no page {page}, but the labels name one.")
        return pixels


def size_of(path: Path, page: int = 1) -> Size:
    """Raises ImageError."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=("JPEG", "PNG", "WEBP", "BMP", "GIF")) as picture,
        ):
            on_its_side = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            width, height = picture.size[::-1] if on_its_side else picture.size
            return Size(width, height, on_its_side)
    except Exception:  # the door opens more formats, and knows what to say of a bad file
        height, width, _ = load_page(path, page).shape
        return Size(width, height)
