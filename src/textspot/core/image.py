"""The door: every kind of picture becomes upright RGB bytes here, and nowhere else."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from textspot.core import pdf
from textspot.core.arrays import Pixels
from textspot.core.errors import ImageError

Source = str | os.PathLike[str] | bytes | Image.Image | Pixels

MAX_PIXELS = 250_000_000
MAX_PAGES = 10_000
SUFFIXES = frozenset(
    ".jpg .jpeg .jfif .png .webp .bmp .gif .tif .tiff .avif .heic .heif .jp2 .pbm .pgm .ppm .pdf".split()
)
# Not all that Pillow opens: some of its formats run other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "JPEG2000", "PPM", "HEIF")
_EXIF_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DEEP_FORMATS = ("PNG", "TIFF")
_SUBFILE_TAG, _THUMBNAIL_OR_MASK = 254, 0b101
_PILLOW_LIMIT_LOCK = threading.Lock()


@dataclass(frozen=True)
class Size:
    """Of the upright picture."""

    width: int
    height: int
    on_its_side: bool = False  # in the file, where an EXIF mark turns it upright


def load_image(source: Source, *, page: int | None = None) -> Pixels:
    """One picture, or one page counted from 1, as upright RGB, (H, W, 3).

    Raises ImageError, also for a file of several pages when no page is named.
    """
    with _opened(source) as (count, decode):
        if page is None and count > 1:
            raise ImageError(f"it has {count} pages. Read it with Spotter.pages().")
        if page is not None and not 1 <= page <= count:
            raise ImageError(f"it has no page {page}.")
        return decode((page or 1) - 1)


def load_pages(source: Source) -> Iterator[Pixels]:
    """Each page of a PDF or TIFF, or the one picture of any other source. Raises ImageError."""
    with _opened(source, every_frame=True) as (count, decode):
        for index in range(count):
            with _errors_naming(f"page {index + 1}") if count > 1 else nullcontext():
                pixels = decode(index)
            yield pixels


def name_of(source: object, otherwise: str = "the picture") -> str:
    """As errors call it."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def dots_per_inch(source: Source, page: int) -> float:
    """At which a PDF's page is decoded. Other pictures are given the usual figure."""
    if not isinstance(source, bytes) and not (isinstance(source, str | os.PathLike) and os.path.isfile(source)):
        return pdf.DOTS_PER_INCH
    with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
        return pdf.dots_per_inch(file, page - 1) if pdf.SIGNATURE.match(file.read(1024)) else pdf.DOTS_PER_INCH


@contextmanager
def _opened(source: Source, *, every_frame: bool = False) -> Iterator[pdf.Pages]:
    with _errors_naming(name_of(source)), ExitStack() as stack:
        count, decode = _open(source, stack, every_frame)
        if count > MAX_PAGES:
            raise ImageError(f"it has over {MAX_PAGES:,} pages, which is the limit. Split it.")
        yield count, decode


@contextmanager
def _errors_naming(name: str) -> Iterator[None]:
    try:
        yield
    except ImageError as error:
        raise ImageError(f"{name}: {error}") from error
    except UnidentifiedImageError as error:
        raise ImageError(f"{name}: not a JPEG, PNG, WebP, HEIC, AVIF, BMP, GIF, TIFF or PDF file.") from error
    except Exception as error:  # decoders raise errors of many types on damaged files
        cause = getattr(error, "strerror", None) or f"damaged or cut short ({' '.join(str(error).split())})"
        raise ImageError(f"{name}: {cause}.") from error


def peek_size(path: Path) -> Size | None:
    """The size from a file's header. None for a bad file, and for formats whose upright size takes decoding."""
    try:
        with _without_pillow_limit(), Image.open(path, formats=("JPEG", "PNG", "WEBP", "BMP", "GIF")) as picture:
            _check_size(*picture.size)
            on_its_side = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            width, height = picture.size[::-1] if on_its_side else picture.size
            return Size(width, height, on_its_side)
    except Exception:  # decoding says what is wrong
        return None


def _open(source: Source, stack: ExitStack, every_frame: bool) -> pdf.Pages:
    if isinstance(source, np.ndarray):
        return 1, lambda _: _from_array(source)
    if isinstance(source, Image.Image):  # it stands for its present frame, as a loop over its frames expects
        if every_frame and source.format == "TIFF" and getattr(source, "n_frames", 1) > 1:
            stack.callback(source.seek, source.tell())
            return _pages_in(source, None)
        return 1, lambda _: _upright(source)
    if not isinstance(source, str | os.PathLike | bytes):
        raise ImageError(f"expected a path, bytes, a PIL image or an array, not {type(source).__name__}.")
    file: BinaryIO = io.BytesIO(source) if isinstance(source, bytes) else stack.enter_context(open(source, "rb"))  # noqa: SIM115
    file = file if file.seekable() else io.BytesIO(file.read())
    if pdf.SIGNATURE.match(file.read(1024)):
        return pdf.open_pages(file, stack, _check_size)
    _register_heif()
    with _without_pillow_limit():
        picture = stack.enter_context(Image.open(file, formats=_FORMATS))
    return _pages_in(picture, file)


def _pages_in(picture: Any, file: BinaryIO | None) -> pdf.Pages:
    def is_page(frame: int) -> bool:
        picture.seek(frame)
        return not picture.tag_v2.get(_SUBFILE_TAG, 0) & _THUMBNAIL_OR_MASK

    def decode(index: int) -> Pixels:
        if picture.format == "TIFF":
            picture.seek(frames[index])
        is_deep = picture.mode in ("RGB", "RGBA") and picture.tile and ";16" in str(picture.tile[0].args)
        return (
            _deep_colour(picture, file) if file and is_deep and picture.format in _DEEP_FORMATS else _upright(picture)
        )

    count = picture.n_frames if picture.format == "TIFF" else 1
    frames = list(range(count)) if count > MAX_PAGES or count == 1 else list(filter(is_page, range(count))) or [0]
    return len(frames), decode


def _deep_colour(picture: Image.Image, file: BinaryIO) -> Pixels:
    """Pillow keeps only the high byte of 16-bit colour, which is nearly nothing of a camera's 10 or 12 bits."""
    _check_size(*picture.size)
    file.seek(0)
    content, frame = np.frombuffer(file.read(), np.uint8), picture.tell()
    (levels,) = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(frame, frame + 1))[1]
    shallow = Image.fromarray(_to_bytes(levels[..., [2, 1, 0, 3][: levels.shape[2]]]))
    if picture.format == "PNG":  # OpenCV turns a TIFF itself
        shallow.getexif().update(picture.getexif())
    return _upright(shallow)


@cache
def _register_heif() -> None:
    import pi_heif

    pi_heif.register_heif_opener()


@contextmanager
def _without_pillow_limit() -> Iterator[None]:
    """Pillow's size limit is lower than ours, and global: lift it only for a moment."""
    with _PILLOW_LIMIT_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(f"{width}×{height} is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down.")
    if width * height == 0:
        raise ImageError("it has no pixels.")


def _upright(picture: Image.Image) -> Pixels:
    _check_size(*picture.size)
    with _without_pillow_limit() if picture.format == "TIFF" else nullcontext():  # TIFF checks it again here
        picture.load()
    # Not `exif_transpose`, which writes the tags anew and so fails on a photo with one mistyped tag.
    turn = _EXIF_TURNS.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    return _to_rgb(picture if turn is None else picture.transpose(turn))


def _from_array(array: Pixels) -> Pixels:
    if array.dtype not in (np.uint8, np.uint16) or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ImageError(
            f"expected uint8 or uint16 in the shape (H, W), (H, W, 3) or (H, W, 4), not {array.dtype} {array.shape}."
        )
    _check_size(*array.shape[1::-1])
    array = array if array.dtype == np.uint8 else _to_bytes(array)
    if array.shape[2:] == (3,):
        return np.ascontiguousarray(array)
    return _to_rgb(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))


def _to_bytes(levels: Pixels) -> Pixels:
    """Deep pictures rarely fill their range (12 bits are kept in 16), so scale by what is there."""
    if levels.shape[2:] == (4,):
        return np.dstack([_to_bytes(levels[..., :3]), _to_bytes(levels[..., 3])])
    levels = np.nan_to_num(levels.astype(np.float32), posinf=0, neginf=0)
    levels -= min(levels.min(), 0)
    top = min(levels.max(), 4 * cv2.medianBlur(levels, 3).max() or np.inf)  # a stuck pixel must not darken the rest
    levels *= 255 / (top or 1)
    return np.minimum(levels + 0.5, 255).astype(np.uint8)


def _to_rgb(picture: Image.Image) -> Pixels:
    if picture.mode[0] in "IF":
        picture = Image.fromarray(_to_bytes(np.asarray(picture)))
    if picture.has_transparency_data:
        picture = _flatten(picture.convert("RGBA"))
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))


def _flatten(picture: Image.Image) -> Image.Image:
    """Lay the picture on the shade that is furthest from all that borders its transparent parts."""
    alpha = picture.getchannel("A")
    solid = (np.asarray(alpha) > alpha.getextrema()[1] // 2).view(np.uint8)  # type: ignore[operator]
    shades = np.asarray(picture.convert("L"))[solid > cv2.erode(solid, None)]  # type: ignore[call-overload]
    # Nearness counts steeply, so that a little black text outweighs a large yellow emblem.
    shade = min((255, 0, 128), key=lambda shade: np.exp(np.abs(shades - float(shade)) / -20).sum())
    backdrop = Image.new("RGB", picture.size, (shade, shade, shade))
    backdrop.paste(picture, mask=alpha)
    return backdrop
