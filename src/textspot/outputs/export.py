"""The result formats, from Python."""

from collections.abc import Iterable

from PIL import Image

from textspot.core.errors import OptionError
from textspot.core.image import Source, name_of
from textspot.core.result import Result
from textspot.outputs.crops import crop
from textspot.outputs.formats import FORMATS, FormatName
from textspot.outputs.page import Page, Pictures


def export(source: Source, results: Result | Iterable[Result], form: FormatName, *, name: str | None = None) -> bytes:
    """The file that `textspot read --format` writes.

    Args:
        source: What was read. The formats that show the picture decode it again.
        results: Its result, or those of its pages.
        name: What the file calls the source. By default its path, or else "picture".

    Raises:
        OptionError: There is no such format.
        ImageError: The source cannot be decoded, or is not the size of what was read.
    """
    if form not in FORMATS:
        raise OptionError(f"there is no format {form!r}. Choose from {', '.join(FORMATS)}.")
    listed = [results] if isinstance(results, Result) else list(results)
    name = name or name_of(source, "picture")
    pages = (Page(name, result, len(listed) > 1) for result in listed)
    return b"".join(
        FORMATS[form].write(map(Pictures(source, name).added_to, pages) if FORMATS[form].pictured else pages)
    )


def word_crops(source: Source, result: Result) -> list[Image.Image]:
    """Each of `result.words`, cut from the source and straightened. Raises ImageError."""
    pixels = Pictures(source, name_of(source, "picture")).of(result)
    return [crop(pixels, word) for word in result.words]
