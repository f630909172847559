"""Results as pictures: drawings and word crops, in a folder or a ZIP file."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path, PureWindowsPath

from PIL import Image

from textspot.core.drawing import draw_words
from textspot.outputs.crops import crop
from textspot.outputs.csv import write_csv
from textspot.outputs.page import Page
from textspot.outputs.text import encode

Files = Iterator[tuple[str, bytes]]  # relative paths and contents
Maker = Callable[[Page, Callable[[str], bool]], Files]  # the function says whether a name is in use

_LONGEST_STEM = 200  # bytes, which leaves room for an ending


def drawing_files(page: Page, in_use: Callable[[str], bool]) -> Files:
    yield _free_name(page, ".words.png", in_use), _png(draw_words(page.picture, page.result.words))


def crop_files(page: Page, in_use: Callable[[str], bool]) -> Files:
    """Crops are named by number, and a table gives their text: text that was read never becomes a path."""
    folder = _free_name(page, ".crops", in_use)
    yield f"{folder}/words.csv", b"".join(write_csv([page]))
    for number, word in enumerate(page.result.words, start=1):
        yield f"{folder}/{number:04}.png", _png(crop(page.picture, word))


def save_files(make: Maker, page: Page, folder: Path) -> None:
    for name, content in make(page, lambda name: (folder / name).exists()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_drawings(pages: Iterable[Page]) -> Iterator[bytes]:
    return _zipped(drawing_files, pages)


def write_crops(pages: Iterable[Page]) -> Iterator[bytes]:
    return _zipped(crop_files, pages)


def plain_stem(image: str) -> str:
    """A file's name without folders or suffix, fit to name another file."""
    stem = encode(PureWindowsPath(image).stem)[:_LONGEST_STEM].decode(errors="ignore")  # takes either kind of slash
    return "".join(c if c.isprintable() and c not in '\\:*?"<>|' else "_" for c in stem).lstrip(".-") or "picture"


def _free_name(page: Page, ending: str, in_use: Callable[[str], bool]) -> str:
    """A name in use gets a number: nothing is replaced."""
    stem = plain_stem(page.image) + (f".page{page.result.page}" if page.several else "")
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{ending}" for number in count(1))
    return next(name for name in names if not in_use(name))


def _png(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()


class _Pipe(io.RawIOBase):
    """It cannot seek, so `zipfile` never goes back to what has been passed on."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._parts.append(data)
        return len(data)

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def _zipped(make: Maker, pages: Iterable[Page]) -> Iterator[bytes]:
    pipe, used = _Pipe(), set()
    with zipfile.ZipFile(pipe, "w") as archive:
        for page in pages:
            for name, content in make(page, lambda name: name.casefold() in used):
                used.add(name.partition("/")[0].casefold())
                archive.writestr(zipfile.ZipInfo(name), content)  # undated, so that equal results give equal files
                yield pipe.take()
    yield pipe.take()
