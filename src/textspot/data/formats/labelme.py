"""LabelMe: a JSON file for each image, which may hold the picture too."""

import base64
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from textspot.data import fields
from textspot.data.archive import scratch_folder
from textspot.data.dataset import Label, LabelledImage
from textspot.data.fields import field
from textspot.data.formats.base import Format, image, json_keys, word
from textspot.data.label_file import LabelFile

_OUTLINES = ("polygon", "rectangle", "oriented_rectangle", "rotation", "quadrilateral")


def _words(file: LabelFile, shapes: list[object]) -> Iterator[Label]:
    for shape in file.each("shape", shapes):
        if (kind := field(shape, "shape_type", str, "polygon")) not in _OUTLINES:
            file.notes[f"{kind} shapes left out, as they are not rectangles or polygons"] += 1
            continue
        text = fields.text_field(shape, "label")
        if text == "text":  # as X-AnyLabeling writes words
            text = fields.text_field(shape, "description", "") or text
        points = (fields.outline if kind == "rectangle" else fields.polygon)(field(shape, "points", list))
        yield word(file, points, text, ignore=fields.flag(shape, "difficult"))


def _read(file: LabelFile) -> Iterator[LabelledImage]:
    document = file.json()
    name = field(document, "imagePath", str, "").replace("\\", "/") or f"{file.path.stem}.jpg"
    words = _words(file, field(document, "shapes", list))
    labelled = image(file, name, words, *fields.size(document, "imageWidth", "imageHeight"))
    if (embedded := field(document, "imageData", str, "")) and not os.path.isfile(file.path.parent / name):
        with tempfile.NamedTemporaryFile(dir=scratch_folder(), suffix=Path(name).suffix, delete=False) as picture:
            picture.write(base64.b64decode(embedded))
        labelled = replace(labelled, found_at=Path(picture.name))
    yield labelled


FORMAT = Format(
    names=("labelme",),
    read=_read,
    expected='{"imagePath": "a.jpg", "shapes": [{"label": "text", "points": [[x, y], ...]}]}',
    signature=json_keys("shapes"),
)
