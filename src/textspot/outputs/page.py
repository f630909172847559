"""What the writers are given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from textspot.core.arrays import Pixels
from textspot.core.errors import ImageError
from textspot.core.image import Source, dots_per_inch, load_image, load_pages
from textspot.core.pdf import DOTS_PER_INCH
from textspot.core.result import Result


@dataclass(frozen=True)
class Page:
    image: str  # the file's name, as the user gave it
    result: Result
    several: bool = False  # its file has other pages
    pixels: Pixels | None = None  # only for the formats that show the picture
    dots_per_inch: Callable[[], float] = lambda: DOTS_PER_INCH  # asking opens a PDF again, and one format needs it

    @property
    def picture(self) -> Pixels:
        assert self.pixels is not None
        return self.pixels


class Pictures:
    """A source's pages, decoded again to be written. Keeping them from reading would fill memory with queued pages."""

    def __init__(self, source: Source, name: str) -> None:
        self._source, self._name = source, name
        self._pages, self._next_page = load_pages(source), 1

    def added_to(self, page: Page) -> Page:
        """Raises ImageError."""
        resolution = partial(dots_per_inch, self._source, page.result.page)
        return replace(page, pixels=self.of(page.result), dots_per_inch=resolution)

    def of(self, result: Result) -> Pixels:
        """Raises ImageError."""
        pixels = None
        if result.page == self._next_page:  # finding a page by its number walks the whole of a TIFF
            pixels, self._next_page = next(self._pages, None), result.page + 1
        if pixels is None:
            pixels = load_image(self._source, page=result.page)
        if pixels.shape[:2] != (result.height, result.width):
            raise ImageError(f"{self._name}: this is not the {result.width}×{result.height} picture that was read.")
        return pixels
