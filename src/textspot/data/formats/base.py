"""What a label format is made of, and what the readers and writers share."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from textspot.core.arrays import Floats
from textspot.core.geometry import rotation, transform
from textspot.data.dataset import Label, LabelledImage
from textspot.data.fields import Polygon
from textspot.data.label_file import LabelFile

DONT_CARE = "###"

Losses = Counter[str]  # what a writer could not keep, by cause


@dataclass(frozen=True, kw_only=True)
class Writer:
    write: Callable[[Path, Sequence[LabelledImage], Losses], None]
    file_name: str | None  # None for a file for each image, where `write` takes their folder
    keeps: frozenset[str] = frozenset()  # which of "score", "script", "size" and "page"


@dataclass(frozen=True, kw_only=True)
class Format:
    names: tuple[str, ...]
    read: Callable[..., Iterable[LabelledImage]]  # takes a LabelFile, and raises ValueError
    expected: str
    signature: tuple[bytes, ...]  # patterns that all occur in such a file, so that a broken one is known too
    image_suffix: str = ""  # where the labels give none: the one to assume if the picture is absent
    writer: Writer | None = None

    @property
    def name(self) -> str:
        return self.names[0]


def json_keys(*keys: str) -> tuple[bytes, ...]:
    """The signature of a JSON file that has these keys."""
    return (rb"\A[^\w<]*[{\[]", *(rf'"(?:{key})"\s*:'.encode() for key in keys))


def word(
    file: LabelFile,
    polygon: Polygon,
    text: str,
    *,
    ignore: bool = False,
    marks: tuple[str, ...] = (DONT_CARE,),
    script: str | None = None,
    score: float | None = None,
) -> Label:
    """A label from another format, where a text in `marks` means don't-care."""
    if text.strip() in marks:
        text, ignore = "", True
    if not text and not ignore:
        file.notes["words without text, which training and scoring treat as don't-care"] += 1
    return Label(polygon, text, ignore, score, script=script, line=file.line)


def image(
    file: LabelFile, name: str, words: Iterable[Label], width: int | None = None, height: int | None = None
) -> LabelledImage:
    line = file.line  # before reading the words moves it on
    if not name.strip():
        raise ValueError("an image has no name")
    return LabelledImage(name, tuple(words), width, height, label_file=file.shown, line=line)


def as_polygon(points: Floats) -> Polygon:
    """Computed points, to a hundredth of a pixel."""
    return tuple(map(tuple, points.round(2).tolist()))


def turned(polygon: Polygon, angle_deg: float, pivot: Floats) -> Polygon:
    """Clockwise on the screen."""
    return as_polygon(transform(np.array(polygon) - pivot, rotation(angle_deg)) + pivot)


def marked_text(label: Label, losses: Losses, marks: tuple[str, ...] = (DONT_CARE,)) -> str:
    """The text to write in a format that shows don't-care by a mark in its place."""
    if label.ignore:
        losses["don't-care words whose text is left out"] += bool(label.text)
        return DONT_CARE
    losses[f"words spelt {' or '.join(marks)}, which become don't-care"] += label.text.strip() in marks
    return label.text


def write_json_list(file: TextIO, items: Iterable[object]) -> None:
    """An item to a line, and one at a time, so that a large set is never in memory twice."""
    file.write("[")
    for index, item in enumerate(items):
        file.write((",\n" if index else "\n") + json.dumps(item, ensure_ascii=False))
    file.write("\n]")
