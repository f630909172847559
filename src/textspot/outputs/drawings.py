"""Results as pictures in a folder."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from textspot.core.drawing import draw_words
from textspot.core.errors import ImageError
from textspot.core.image import load_pages
from textspot.core.result import Result


def save_drawings(folder: Path, image: str, pages: Sequence[Result]) -> None:
    """Save each page with its words drawn, as NAME.words.png. A name in use gets a number: nothing is replaced."""
    if not Path(image).is_file():
        raise ImageError(f"{image}: a pipe can be read, but not drawn on. Save it as a file first.")
    folder.mkdir(parents=True, exist_ok=True)
    for result, pixels in zip(pages, load_pages(image), strict=False):
        stem = Path(image).stem + (f".page{result.page}" if len(pages) > 1 else "")
        paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.words.png" for number in count(1))
        draw_words(pixels, result.words).save(next(path for path in paths if not path.exists()), compress_level=1)
