"""Finds the faults in labels that would spoil training or scoring."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from textspot.core.alphabet import Alphabet, spell
from textspot.core.arrays import Floats, Pixels
from textspot.core.errors import ImageError
from textspot.core.geometry import resize, shapes_of
from textspot.core.image import Size, load_image
from textspot.data.dataset import Dataset, Label, LabelledImage
from textspot.data.pictures import size_of

_OVERHANG = 2  # pixels: tools let a point rest on the border, and rounding moves it over
_SAME_OUTLINE_IOU = 0.9
_THUMBNAIL_SIDE = 32
_SAME_PICTURE_CORRELATION = 0.995
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Problem:
    where: str  # file and line
    kind: str
    detail: str
    pair: tuple[LabelledImage, LabelledImage] | None = None  # of pictures that are alike

    def __str__(self) -> str:
        return f"{self.where}: {self.kind}: {self.detail}"


@dataclass(frozen=True)
class _Seen:
    split: int
    image: LabelledImage
    digest: bytes
    thumbnail: Floats  # of zero mean and unit length, so that a dot product is a correlation


Numbered = tuple[int, LabelledImage]  # with the index of its split


def find_problems(
    splits: Sequence[Dataset],
    alphabet: Alphabet,
    *,
    track: Callable[[list[Numbered]], Iterable[Numbered]] = iter,
    lookalikes: bool = False,
) -> Iterator[Problem]:
    """The faults of each dataset, then the pictures that they share. `track` may show the progress.

    With `lookalikes`, every image counts as a split of its own, so scaled copies are found within a dataset too.
    """
    seen: list[_Seen] = []
    entries: dict[tuple[int, str, int], LabelledImage] = {}
    for split, image in track([(n, image) for n, dataset in enumerate(splits) for image in dataset.images]):
        path = splits[split].path_of(image)
        first = entries.setdefault((split, os.path.normpath(path), image.page), image)
        size = Size(image.width, image.height) if image.width and image.height else None
        if first is not image:
            yield _problem(image, "duplicate entry", f"it is labelled in {first.where()} too")
        elif not os.path.isfile(path):
            yield _problem(image, "missing image", f"there is no {path}")
        else:
            try:
                pixels = load_image(path, page=image.page)
            except ImageError as error:
                yield _problem(image, "unreadable image", str(error).removeprefix(f"{path}: "))
            else:
                digest = hashlib.sha256(pixels.tobytes()).digest()
                seen.append(_Seen(len(seen) if lookalikes else split, image, digest, _thumbnail(pixels)))
                actual = size_of(path, image.page) if image.page == 1 else Size(*pixels.shape[1::-1])
                mismatch = _size_problem(image, actual)
                yield from filter(None, [mismatch])
                size = size if mismatch else actual  # or every word would be reported for the one cause
        yield from _word_problems(image, size, alphabet)
    yield from _shared_pictures(seen)


def _problem(image: LabelledImage, kind: str, detail: str) -> Problem:
    return Problem(image.where(), kind, f"{image.image}: {detail}")


def _size_problem(image: LabelledImage, size: Size) -> Problem | None:
    stated, upright = (image.width or size.width, image.height or size.height), (size.width, size.height)
    fits_upright, fits_stored = (all(_is_inside(w, *sides) for w in image.words) for sides in (upright, upright[::-1]))
    if size.on_its_side and (stated == upright[::-1] != upright or (fits_stored and not fits_upright)):
        cause = f"the labels are for the picture as stored, but its EXIF mark turns it to {size.width}×{size.height}"
        return _problem(image, "EXIF turn", cause)
    if stated != upright:
        cause = f"the picture is {size.width}×{size.height}, but the labels are for {stated[0]}×{stated[1]}"
        return _problem(image, "wrong size", cause)
    return None


def _is_inside(word: Label, width: int, height: int) -> bool:
    return all(-_OVERHANG <= x <= width + _OVERHANG and -_OVERHANG <= y <= height + _OVERHANG for x, y in word.polygon)


def _word_problems(image: LabelledImage, size: Size | None, alphabet: Alphabet) -> Iterator[Problem]:
    shapes = shapes_of([np.array(word.polygon, float) for word in image.words])
    later, earlier = shapely.STRtree(shapes).query(shapes)
    later, earlier = later[later > earlier], earlier[later > earlier]
    areas, overlaps = shapely.area(shapes), shapely.area(shapely.intersection(shapes[later], shapes[earlier]))
    same = overlaps > _SAME_OUTLINE_IOU * (areas[later] + areas[earlier] - overlaps)
    originals = dict(zip(later[same].tolist(), earlier[same].tolist(), strict=True))
    for index, word in enumerate(image.words):
        faults = dict(_faults(word, areas[index], size, alphabet))
        if index in originals:
            faults["duplicate word"] = f"has the outline of word {originals[index] + 1}"
        for kind, detail in faults.items():
            yield Problem(image.where(word), kind, f"{image.image}, word {index + 1} {word.text!r} {detail}")


def _faults(word: Label, area: float, size: Size | None, alphabet: Alphabet) -> Iterator[tuple[str, str]]:
    if area == 0:
        yield "empty polygon", "encloses nothing"
    elif not shapely.LinearRing(word.polygon).is_simple:
        yield "crossed polygon", "crosses itself"
    elif len(set(word.polygon)) < 4 and not word.ignore:
        yield "too few points", "is a triangle, with no top and bottom edge to train on"
    if size and not _is_inside(word, size.width, size.height):
        yield "off-image polygon", f"reaches outside the {size.width}×{size.height} picture"
    if not word.ignore and (unknown := [c for c in dict.fromkeys(spell(word.text)) if not alphabet.covers(c)]):
        yield "outside the alphabet", f"has {', '.join(map(repr, unknown))}"


def _thumbnail(pixels: Pixels) -> Floats:
    small = resize(pixels, 8 * _THUMBNAIL_SIDE, 8 * _THUMBNAIL_SIDE).mean(axis=2, dtype=np.float32)
    levels = cv2.resize(small, (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA).ravel()
    levels -= levels.mean()
    return levels / max(float(np.linalg.norm(levels)), 1e-3)


def _shared_pictures(seen: list[_Seen]) -> Iterator[Problem]:
    """Equal pixels anywhere; and between splits, a picture that was scaled or saved again too."""
    firsts: dict[bytes, _Seen] = {}
    thumbnails, splits = np.array([item.thumbnail for item in seen]), np.array([item.split for item in seen])
    for start in range(0, len(seen), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        earlier = np.searchsorted(splits, splits[rows][-1])  # the splits come in order
        likeness = thumbnails[rows] @ thumbnails[:earlier].T * (splits[:earlier] < splits[rows, None])
        for item, row in zip(seen[rows], likeness, strict=True):
            if (other := firsts.setdefault(item.digest, item)) is not item:
                kind, relation = "duplicate image" if other.split == item.split else "shared image", "is the same as"
            elif row.max(initial=0) > _SAME_PICTURE_CORRELATION:
                other, kind, relation = seen[row.argmax()], "shared image", "looks the same as"
            else:
                continue
            problem = _problem(item.image, kind, f"it {relation} {other.image.image} in {other.image.where()}")
            yield replace(problem, pair=(item.image, other.image))
