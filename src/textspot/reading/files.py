"""The files that paths on a command line stand for."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from textspot.core.errors import ImageError
from textspot.core.image import SUFFIXES
from textspot.reading.many import Task

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
MOST_PIPED_BYTES = 10**9  # what comes through a pipe is held in memory


def find_pictures(paths: Iterable[str]) -> Iterator[Task]:
    """Each file as given, and each folder's pictures, at any depth and sorted. Hidden files are passed over."""
    for path in paths:
        if path == STANDARD_INPUT:
            yield _piped(path, sys.stdin.buffer)
        elif os.path.isdir(path):
            yield from map(Task, _pictures_in(path))
        elif os.path.isfile(path) or not os.access(path, os.R_OK):
            yield Task(path)
        else:
            with open(path, "rb") as pipe:
                yield _piped(path, pipe)


def _piped(name: str, pipe: BinaryIO) -> Task:
    if pipe.isatty():
        return Task(ImageError(f"{name}: this is a terminal. Pipe a picture in."))
    parts, size = [], 0
    while part := pipe.read(2**20):
        parts.append(part)
        if (size := size + len(part)) > MOST_PIPED_BYTES:
            return Task(
                ImageError(f"{name}: over the limit of {MOST_PIPED_BYTES // 10**6} MB for a pipe. Give a file.")
            )
    return Task(b"".join(parts), name)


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
        kinds = "links to folders or not named as pictures"
        logger.warning("%s: passed over %d that are %s, such as %s", folder, len(others), kinds, others[0])
    yield from (ImageError(f"{failure.filename}: {failure.strerror}.") for failure in failures)
    yield from pictures
