"""The files that paths on a command line stand for."""

import logging
import os
from collections.abc import Iterable, Iterator

from textspot.core.errors import ImageError
from textspot.core.image import SUFFIXES

logger = logging.getLogger(__name__)


def find_pictures(paths: Iterable[str]) -> Iterator[str | ImageError]:
    """Each file as given, and each folder's pictures, at any depth and sorted. Hidden files are passed over."""
    for path in paths:
        if os.path.isdir(path):
            yield from _pictures_in(path)
        else:
            yield path


def _pictures_in(folder: str) -> Iterator[str | ImageError]:
    failures: list[OSError] = []
    pictures: list[str] = []
    others: list[str] = []
    for parent, children, names in os.walk(folder, onerror=failures.append):
        children[:] = sorted(child for child in children if not child.startswith("."))
        others += [path for child in children if os.path.islink(path := os.path.join(parent, child))]
        for name in sorted(name for name in names if not name.startswith(".")):
            (pictures if os.path.splitext(name)[1].lower() in SUFFIXES else others).append(os.path.join(parent, name))
    if not pictures and not failures:
        yield ImageError(f"{folder}: there are no pictures in this folder.")
    elif others:
        logger.warning("%s: passed over %d that are not named as pictures, such as %s", folder, len(others), others[0])
    yield from (ImageError(f"{failure.filename}: {failure.strerror}.") for failure in failures)
    yield from pictures
