"""The training files of MMOCR and docTR."""

from collections.abc import Iterator

import numpy as np

from textspot.data import fields
from textspot.data.dataset import Label, LabelledImage
from textspot.data.fields import Polygon, field
from textspot.data.formats.base import Format, image, json_keys, word
from textspot.data.label_file import LabelFile


def _mmocr_word(file: LabelFile, record: object) -> Label:
    key = fields.first_key(record, "polygon", "bbox")
    points = (fields.polygon if key == "polygon" else fields.box)(field(record, key, list))
    return word(file, points, fields.text_field(record, "text", ""), ignore=fields.flag(record, "ignore"))


def _read_mmocr(file: LabelFile) -> Iterator[LabelledImage]:
    for record in file.each("image", field(file.json(), "data_list", list)):
        words = (_mmocr_word(file, part) for part in file.each("instance", field(record, "instances", list)))
        yield image(file, field(record, "img_path", str), words, *fields.size(record))


def _in_order(points: Polygon) -> Polygon:
    """docTR's four corners come in any order. Take them clockwise from the top left."""
    if len(points) != 4:
        return points
    x, y = (np.array(points) - np.mean(points, axis=0)).T
    order = np.argsort(np.arctan2(y, x))
    return tuple(points[index] for index in np.roll(order, -np.argmin((x + y)[order])))


def _doctr_words(file: LabelFile, record: object) -> Iterator[Label]:
    listed = field(record, "polygons")
    classes = listed if isinstance(listed, dict) else {"polygons": listed}
    outlines = [outline for name in classes for outline in field(classes, name, list)]
    texts = field(record, "labels", list, [""] * len(outlines))
    if len(texts) != len(outlines):
        raise ValueError(f'there are {len(outlines)} "polygons" and {len(texts)} "labels"')
    for outline, text in file.each("polygon", zip(outlines, texts, strict=True)):
        parts = {"polygons": outline, "labels": text}
        points = _in_order(fields.outline(field(parts, "polygons", list)))
        yield word(file, points, fields.text_field(parts, "labels", ""))


def _read_doctr(file: LabelFile) -> Iterator[LabelledImage]:
    # `img_dimensions` is passed over: writers disagree on whether height or width comes first.
    for name, record in file.entries("image", file.json()):
        yield image(file, name, _doctr_words(file, record))


FORMATS = (
    Format(
        names=("mmocr",),
        read=_read_mmocr,
        expected='{"data_list": [{"img_path": "a.jpg", "instances": [{"polygon": [x, y, ...], "text": "text"}]}]}',
        signature=json_keys("data_list"),
    ),
    Format(
        names=("doctr",),
        read=_read_doctr,
        expected='{"a.jpg": {"polygons": [[[x, y], ...]]}}',
        signature=json_keys("polygons"),
    ),
)
