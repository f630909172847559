"""Labels in any format, from a folder, a file or a zip."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from textspot.core.errors import LabelError
from textspot.data.archive import unpack
from textspot.data.dataset import EXPECTED, LABELS_FILE, Dataset, LabelledImage, read_dataset, read_lines
from textspot.data.finder import Finder, Match, visible_files
from textspot.data.formats import coco, own
from textspot.data.formats.base import Format
from textspot.data.formats.registry import LABEL_ENDINGS, format_named, recognise
from textspot.data.label_file import CONVERT, LabelFile, StreamedFile

logger = logging.getLogger(__name__)


def open_dataset(
    path: Path,
    *,
    form: str | None = None,
    images: Path | None = None,
    alphabet: Path | None = None,
    cache: Path | None = None,
    exclude: Iterable[Path] = (),
) -> Dataset:
    """Read labels or predictions in any format. Raises LabelError, with file and line.

    The format is found from the files, unless `form` names it. Pictures need not exist; they are looked for near the
    labels, or in the folder or zip `images`. `alphabet` is a file with the characters that AdelaiDet's indexes stand
    for. A zip is unpacked into `cache`, or else into a temporary folder that lasts as long as the process.
    `exclude` names files and folders that are not labels, though they may lie among them.
    """
    wanted = format_named(form) if form else None
    if not path.is_file() and not path.is_dir():
        return read_dataset(path)  # a pipe, which can be read only once; or nothing, which this reports
    root, images = _unpacked(path, cache), images and _unpacked(images, cache)
    if images and not images.is_dir():
        raise LabelError(f"{images}: not a folder or a zip of pictures.")
    finder = Finder(root, images, look_beside=root == path)
    chosen, files = recognise(_label_files(path, root, wanted, exclude), wanted, finder)
    if alphabet:
        if chosen not in coco.FORMATS:
            raise LabelError(f"{path}: these are {chosen.name} labels, which spell their text and take no alphabet.")
        chosen = replace(chosen, read=partial(chosen.read, alphabet=coco.read_alphabet(alphabet)))
    folder = Path(os.path.commonpath([file.path.parent for file in files]))
    located = [pair for file in files for pair in _read(file, chosen, folder, finder, as_named=not images)]
    _report(path, files, located)
    return Dataset(folder, tuple(_with_pictures(located, chosen)), chosen.name)


def in_parts(path: Path, cache: Path | None = None) -> Callable[[], Iterator[Dataset]]:
    """A function that gives a dataset in pieces, as often as it is called. A dataset folder is never held whole."""
    if not (path / LABELS_FILE).is_file():
        whole = open_dataset(path, cache=cache)
        return lambda: iter([whole])

    def parts() -> Iterator[Dataset]:
        file = StreamedFile(path / LABELS_FILE)
        yield Dataset(path, ())
        with file.expecting(EXPECTED):
            yield from (Dataset(path, (image,)) for image in read_lines(file))

    return parts


def _unpacked(path: Path, cache: Path | None) -> Path:
    return unpack(path, cache) if path.suffix.lower() == ".zip" and path.is_file() else path


def _label_files(path: Path, root: Path, wanted: Format | None, exclude: Iterable[Path]) -> list[LabelFile]:
    if root.is_file():
        return [LabelFile(root)]
    if wanted in (None, own.FORMAT) and (root / LABELS_FILE).exists():
        paths = [root / LABELS_FILE]
    else:
        paths = [file for file in visible_files(root) if file.name.lower().endswith(LABEL_ENDINGS) and file.is_file()]
        if excluded := {os.path.realpath(other) for other in exclude} - {os.path.realpath(root)}:
            paths = [file for file in paths if excluded.isdisjoint(map(os.path.realpath, (file, file.parent)))]
    if not paths:
        raise LabelError(f"{path / LABELS_FILE}: No such file, and there are no other label files in {path}.")
    return [LabelFile(file, str(path / file.relative_to(root))) for file in paths]


def _read(
    file: LabelFile, form: Format, folder: Path, finder: Finder, *, as_named: bool
) -> Iterator[tuple[LabelledImage, list[Match]]]:
    """Each image of a file, with the pictures that it may mean."""
    with file.expecting(form.expected):
        images = list(form.read(file))
    subfolder = PurePosixPath(*file.path.parent.relative_to(folder).parts)  # splits use the same file names
    for image in images:
        name = str(subfolder / image.image) if subfolder.parts else image.image
        if image.found_at:
            matches = []
        elif form is own.FORMAT and as_named:
            matches = own.pictures_named(image.image, file.path)
        elif form.image_suffix:
            matches = finder.with_stem(name, file.path)
        else:
            matches = finder.named(image.image, file.path)
        yield replace(image, image=name), matches


def _with_pictures(located: list[tuple[LabelledImage, list[Match]]], form: Format) -> Iterator[LabelledImage]:
    best_claims: dict[Path, tuple[int, ...]] = defaultdict(tuple)
    for _, matches in located:
        for fit, picture in matches:
            best_claims[picture] = max(best_claims[picture], fit)
    for image, matches in located:
        name, found_at = image.image + form.image_suffix, image.found_at
        if len(matches) == 1 and matches[0][0] == best_claims[matches[0][1]]:
            found_at = matches[0][1]
            name = str(PurePosixPath(name).with_name(found_at.name)) if form.image_suffix else name
        yield replace(image, image=name, found_at=found_at)


def _report(path: Path, files: list[LabelFile], located: list[tuple[LabelledImage, list[Match]]]) -> None:
    if 1 < len(files) < len(located):
        logger.warning("%s: joined %d label files, such as %s and %s", path, len(files), files[0].shown, files[1].shown)
    notes: Counter[str] = Counter()
    for file in files:
        notes.update(file.notes)
    for note, count in notes.items():
        if count:
            logger.warning("%s: %s: %d", path, note, count)
    if ties := [(image, matches) for image, matches in located if len(matches) > 1]:
        image, ((_, first), (_, second), *_) = ties[0]
        logger.warning(
            "%s: %d images fit several pictures and get none, as %s fits %s and %s. "
            "Give the right folder to `%s --images`",
            *(path, len(ties), image.image, first, second, CONVERT),
        )
