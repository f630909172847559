"""Our dataset folder and prediction lines, as one format among the others."""

import os
from pathlib import Path

from textspot.data.dataset import EXPECTED, LABELS_FILE, read_lines, write_lines
from textspot.data.finder import Match
from textspot.data.formats.base import Format, Writer, json_keys


def pictures_named(name: str, label_file: Path) -> list[Match]:
    """Labels name a picture from their own folder; predictions, from where `textspot read` was run."""
    folders = [label_file.parent] if label_file.name == LABELS_FILE else [label_file.parent, Path()]
    paths = (folder / name.replace("\\", "/") for folder in folders)
    return next(([((), path)] for path in paths if os.path.isfile(path)), [])


FORMAT = Format(
    names=("textspot", "jsonl"),
    read=read_lines,
    expected=EXPECTED,
    signature=json_keys("image", "words"),
    writer=Writer(
        write=lambda path, images, _: write_lines(path, images),
        file_name=LABELS_FILE,
        keeps=frozenset({"score", "script", "size", "page"}),
    ),
)
