"""Writes labels in another format: all of them or nothing, and never over what exists."""

import logging
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from PIL import Image

from textspot.core.errors import ImageError, LabelError
from textspot.core.image import load_image
from textspot.data.archive import leaves_its_folder, scratch_folder
from textspot.data.dataset import Dataset, LabelledImage
from textspot.data.finder import is_picture
from textspot.data.formats.base import Losses, Writer
from textspot.data.formats.registry import FORMATS, format_named
from textspot.data.pictures import size_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Conversion:
    images: Sequence[LabelledImage]  # under the names that they were written with
    pictures_copied: int
    losses: dict[str, int]  # what the format could not keep, by cause

    @property
    def summary(self) -> str:
        words = [word for image in self.images for word in image.words]
        ignored = sum(word.ignore for word in words)
        return f"images {len(self.images)}, words {len(words)}, don't-care {ignored}, pictures {self.pictures_copied}"


def writer_for(form: str, output: Path) -> Writer:
    """Raises LabelError unless this format can be written there."""
    writer = format_named(form, tuple(known for known in FORMATS if known.writer)).writer
    assert writer
    refuse_existing(output)
    return writer


def refuse_existing(output: Path) -> None:
    if os.path.lexists(output) and not (output.is_dir() and not any(output.iterdir())):
        raise LabelError(f"{output} exists already, and nothing is ever overwritten. Remove it, or give another name.")


def write_dataset(dataset: Dataset, output: Path, form: str = "textspot") -> Conversion:
    """Write a new folder with the labels and the pictures that exist. Raises LabelError.

    If `output` has the extension of the format's one file, only that file is written.
    """
    writer = writer_for(form, output)
    if not dataset.images:
        raise LabelError(f"{dataset.folder}: the labels name no image, so there is nothing to write.")
    is_lone_file = bool(writer.file_name) and output.suffix.lower() == Path(writer.file_name or "").suffix
    is_lone_file = is_lone_file and not output.is_dir()
    losses: Losses = Counter()
    images = [_with_picture(dataset, image) for image in dataset.images]
    images = images if "page" in writer.keeps else list(_pages_apart(images, losses))
    images = images if is_lone_file else _inside_output(images)
    _check_names(images)
    _count_unkept(images, writer, losses)
    pictures = {} if is_lone_file else {image.image: image.found_at for image in images if image.found_at}
    try:
        with drafting(output) as draft:
            if not is_lone_file:
                draft.mkdir()
            writer.write(draft / writer.file_name if writer.file_name and not is_lone_file else draft, images, losses)
            for name, picture in pictures.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(picture, draft / name)
    except UnicodeEncodeError as error:
        excerpt = error.object[max(error.start - 20, 0) : error.end + 20]
        raise LabelError(f"A text or file name is not valid Unicode, so it cannot be written: {excerpt!a}") from error
    if not is_lone_file and (missing := [image.image for image in images if not image.found_at]):
        logger.warning("Pictures not found, and so not copied: %d, such as %s", len(missing), missing[0])
    return Conversion(images, len(pictures), dict(+losses))


@contextmanager
def drafting(output: Path) -> Iterator[Path]:
    """Gives a path for a file or a folder, which becomes `output` if the block ends without an error."""
    nearest = next(folder for folder in (output, *output.absolute().parents) if folder.exists())
    with tempfile.TemporaryDirectory(prefix=".textspot-", dir=nearest) as scratch:
        yield (draft := Path(scratch, "draft"))
        if output.exists():  # an empty folder, perhaps the shell's own
            for child in draft.iterdir():
                child.rename(output / child.name)
        else:
            output.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(output)


def _with_picture(dataset: Dataset, image: LabelledImage) -> LabelledImage:
    """With `found_at` only if there is a picture, and with its size where the labels give none."""
    path = dataset.path_of(image)
    if not (is_picture(path) and os.path.isfile(path)):
        return replace(image, found_at=None)
    if not (image.width and image.height):
        try:
            size = size_of(path, image.page)
            image = replace(image, width=size.width, height=size.height)
        except ImageError as error:
            logger.warning("%s", error)
    return replace(image, found_at=path)


def _pages_apart(images: list[LabelledImage], losses: Losses) -> Iterator[LabelledImage]:
    """Other formats, and their tools, know only single pictures."""
    documents = {image.image for image in images if image.page > 1 or image.image.lower().endswith(".pdf")}
    for image in images:
        if image.image not in documents:
            yield image
            continue
        losses["pages of documents, which become pictures of their own"] += 1
        picture = None
        if image.found_at:
            picture = Path(tempfile.mkdtemp(dir=scratch_folder()), "page.png")
            Image.fromarray(load_image(image.found_at, page=image.page)).save(picture, compress_level=1)
        yield replace(image, image=f"{os.path.splitext(image.image)[0]}.page{image.page}.png", page=1, found_at=picture)


def _inside_output(images: list[LabelledImage]) -> list[LabelledImage]:
    """Names stay as they are where they can. Those that lead outside keep only the folders that tell them apart."""
    paths = [_without_way_out(image.image) for image in images]
    outside = [leaves_its_folder(image.image) for image in images]
    shared = os.path.commonpath(
        [path.parent for path, out in zip(paths, outside, strict=True) if out] or [PurePosixPath()]
    )
    paths = [path.relative_to(shared) if out else path for path, out in zip(paths, outside, strict=True)]
    folder = "images" if any(image.found_at for image in images) and all(len(p.parts) == 1 for p in paths) else ""
    placed = []
    for image, path in zip(images, paths, strict=True):
        if not path.name or "\0" in image.image:
            raise LabelError(f"{image.where()}: {image.image!r} is not the name of a picture.")
        if image.found_at and image.found_at.suffix.lower() != path.suffix.lower():  # saved again since labelling
            path = path.with_suffix(image.found_at.suffix)
        placed.append(replace(image, image=str(folder / path)))
    return placed


def _without_way_out(name: str) -> PurePosixPath:
    path = PureWindowsPath(name)
    return PurePosixPath(*(part for part in path.parts if part not in (path.anchor, "..")))


def _check_names(images: Sequence[LabelledImage]) -> None:
    seen: dict[tuple[str, int], LabelledImage] = {}
    for image in images:
        if (first := seen.setdefault((image.image, image.page), image)) is not image:
            raise LabelError(f"{image.where()}: {image.image} is labelled in {first.where()} too. Keep one of the two.")


def _count_unkept(images: Sequence[LabelledImage], writer: Writer, losses: Losses) -> None:
    words = [word for image in images for word in image.words]
    present = {
        "score": ("words whose score is left out", sum(word.score is not None for word in words)),
        "script": ("words whose script is left out", sum(word.script is not None for word in words)),
        "size": ("absent pictures whose size is left out", sum(bool(i.width) and not i.found_at for i in images)),
    }
    losses.update(dict(loss for kind, loss in present.items() if kind not in writer.keeps))
