"""Finds the picture that a label file means. Most give only part of its path, or a path from another machine."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath

from textspot.core.image import SUFFIXES

Match = tuple[tuple[int, ...], Path]  # how well a picture fits, and the picture
Parts = tuple[str, ...]

_PICTURE_FOLDER = re.compile(r"(img|image|photo|picture)s?$", re.IGNORECASE)
_SPLIT = re.compile(r"(?<![a-z])(train|test|val)")
# A folder named for what it holds, or for a split. Any other name is taken for that of a set.
_COMMON_FOLDER = re.compile(
    r"img|image|photo|pic|frame|scan|jpe?g|png|label|anno|truth|json|xml|txt|export|(?<![a-z])(gt|ann)s?(?![a-z])"
    r"|^(data|(train|test|val)[a-z]*\d*)$"
)
_NUMBERED = re.compile(r"(?:im)?0*(\d+)")  # CTW1500's 0001001.txt is for 1001.jpg, VinText's gt_1.txt for im0001.jpg
UPLOAD_PREFIX = re.compile(r"\A[0-9a-f]{8}-")  # which Label Studio gives to its copies
_EXACT = (1000,)
_MOST_COMPARED = 32  # pictures of one name; comparing them all for each label file would take quadratic time


def visible_files(folder: Path) -> Iterator[Path]:
    """At any depth, without what file managers leave behind."""
    walked = set()
    for parent, children, names in os.walk(folder, followlinks=True, onerror=_raise):
        walked.add(os.path.realpath(parent))
        visible = (child for child in children if not child.startswith((".", "__MACOSX")))
        children[:] = sorted(child for child in visible if os.path.realpath(Path(parent, child)) not in walked)
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _raise(error: OSError) -> None:
    raise error


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


class Finder:
    """Looks in `images` if it is given. Otherwise in `source`, and in the picture folders beside it."""

    def __init__(self, source: Path, images: Path | None = None, *, look_beside: bool = True) -> None:
        self._source, self._images, self._look_beside = Path(os.path.abspath(source)), images, look_beside
        self._places: dict[tuple[str, int], dict[tuple[Parts, Parts], list[Path]]] = {}

    def named(self, name: str, label_file: Path) -> list[Match]:
        """The best matches for a path that the labels give. More than one is a tie."""
        path = PurePosixPath(name.replace("\\", "/"))
        if os.path.isfile(exact := (self._images or label_file.parent) / path):
            return [(_EXACT, exact)]
        return self._best(path.parent, path.stem, path.suffix, label_file)

    def with_stem(self, name: str, label_file: Path) -> list[Match]:
        """The same for a name without its extension."""
        path = PurePosixPath(name)
        return self._best(path.parent, path.name, None, label_file)

    def _best(self, folder: PurePosixPath, stem: str, suffix: str | None, label_file: Path) -> list[Match]:
        label_file = Path(os.path.abspath(label_file))
        for pictures in self._candidates(_key(stem), folder, label_file):
            fits = ((self._fit(picture, folder, stem, suffix, label_file), picture) for picture in pictures)
            if matches := [(fit, picture) for fit, picture in fits if fit]:
                best = max(fit for fit, _ in matches)
                return [match for match in matches if match[0] == best]
        return []

    def _fit(
        self, picture: Path, folder: PurePosixPath, stem: str, suffix: str | None, label_file: Path
    ) -> tuple[int, ...] | None:
        same_stem = _folded(stem) in (_folded(picture.stem), UPLOAD_PREFIX.sub("", _folded(picture.stem)))
        up, down = _ways_apart(label_file, picture)
        ours, theirs = (set(_SPLIT.findall("/".join(way).lower())) for way in (up + folder.parts, down[:-1]))
        # Splits, and sets that lie side by side, use the same file names.
        foreign = _differ(ours, theirs) or _differ(
            _set_names(up[:-1]), _set_names(down[:-1]) - _set_names(folder.parts)
        )
        if (foreign and not self._images) or not (same_stem or suffix is None):
            return None
        shared = _shared_start(folder.parts[::-1], picture.parent.parts[::-1])
        return shared, same_stem, len(ours & theirs), picture.suffix == suffix, -len(up), -len(down)

    def _candidates(self, key: str, folder: PurePosixPath, label_file: Path) -> Iterator[list[Path]]:
        """Of many pictures, those whose folders end most like `folder` come first, and of those the nearest."""
        if len(pictures := self._by_stem.get(key, [])) <= _MOST_COMPARED:
            yield pictures
            return
        for length in range(len(folder.parts), -1, -1):
            if (key, length) not in self._places:
                self._places[key, length] = defaultdict(list)
                for picture in pictures:
                    for place in _places(picture, picture.parent.parts, length):
                        self._places[key, length][place].append(picture)
            groups = (self._places[key, length].get(place, []) for place in _places(label_file, folder.parts, length))
            yield from (group for group in groups if len(group) <= _MOST_COMPARED)

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        pictures = defaultdict(list)
        for picture in self._pictures():
            pictures[_key(picture.stem)].append(picture)
        return pictures

    def _pictures(self) -> list[Path]:
        if self._images:
            return _pictures_under([Path(os.path.abspath(self._images))])
        if self._source.is_dir():
            folder, found = self._source, _pictures_under([self._source])
        else:  # a lone file may lie in a home folder, which is too much to search
            folder = self._source.parent
            named = [path for path in _children(folder) if _PICTURE_FOLDER.search(path.name) or _SPLIT.match(path.name)]
            found = [*filter(is_picture, _children(folder)), *_pictures_under(named)]
        if found or not self._look_beside:
            return found
        return _pictures_under([path for path in _children(folder.parent) if _PICTURE_FOLDER.search(path.name)])


def _children(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"))


def _pictures_under(folders: list[Path]) -> list[Path]:
    return [path for folder in folders if os.path.isdir(folder) for path in visible_files(folder) if is_picture(path)]


def _places(file: Path, folders: Parts, length: int) -> list[tuple[Parts, Parts]]:
    """The last `length` of `folders`, with each folder above a file, the nearest first."""
    ending, above = tuple(map(_folded, folders[::-1][:length])), tuple(map(_folded, file.parent.parts))
    return [(ending, above[:depth]) for depth in range(len(above), -1, -1)]


def _set_names(folders: Parts) -> set[str]:
    return {name for name in map(_folded, folders) if not _COMMON_FOLDER.search(name)}


def _differ(ours: set[str], theirs: set[str]) -> bool:
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: _folded(pair[0]) == _folded(pair[1]), zip(first, second, strict=False))))


def _ways_apart(first: Path, second: Path) -> tuple[Parts, Parts]:
    """Each path from the last folder that they share."""
    shared = _shared_start(first.parts, second.parts)
    return first.parts[shared:], second.parts[shared:]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()  # macOS stores accents apart from their letters


def _key(stem: str) -> str:
    numbered = _NUMBERED.fullmatch(folded := UPLOAD_PREFIX.sub("", _folded(stem)))
    return numbered[1] if numbered else folded
