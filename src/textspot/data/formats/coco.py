"""COCO, with the keys that AdelaiDet adds for text: `bezier_pts` or `polys`, and `rec`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from textspot.core import bezier, ribbon
from textspot.core.arrays import Floats
from textspot.core.geometry import lengths, signed_area
from textspot.data import fields
from textspot.data.dataset import Label, LabelledImage
from textspot.data.edges import edges_of
from textspot.data.fields import Polygon, field
from textspot.data.formats.base import (
    DONT_CARE,
    Format,
    Losses,
    Writer,
    as_polygon,
    image,
    json_keys,
    word,
    write_json_list,
)
from textspot.data.label_file import CONVERT, LabelFile

# In `rec`, the index after the alphabet's last is an unknown character, and the next is padding.
_ASCII = "".join(map(chr, range(32, 127)))
_UNKNOWN = "\ufffd"
_SHORTEST_REC = 25
_EDGE_STATIONS = np.linspace(0, 1, 8)
_SAMPLED = bezier.bernstein(_EDGE_STATIONS)
_EIGHT_POINTS = ribbon.interpolation(_EDGE_STATIONS)


def read_alphabet(path: Path) -> str:
    file = LabelFile(path)
    with file.expecting("the characters in the order of their indexes"):
        if not (alphabet := file.text().replace("\r", "").replace("\n", "")):
            raise ValueError("it is empty")
        return alphabet


def _read(outline_keys: tuple[str, ...], file: LabelFile, alphabet: str | None = None) -> Iterator[LabelledImage]:
    document = file.json(partial(_with_one_outline, outline_keys))
    images: dict[str, tuple[LabelledImage, list[Label]]] = {}
    for record in file.each("image", field(document, "images", list)):
        if (key := str(field(record, "id"))) in images:
            raise ValueError(f"two images have the id {key}")
        images[key] = image(file, field(record, "file_name", str), (), *fields.size(record)), []
    for record in file.each("annotation", field(document, "annotations", list)):
        if (key := str(field(record, "image_id"))) not in images:
            raise ValueError(f"no image has the id {key}")
        points, text = _outline(file, record, outline_keys), _text(file, record, alphabet)
        ignore = fields.flag(record, "iscrowd") or fields.flag(record, "ignore")
        score = fields.optional_number(record, "score")
        images[key][1].append(word(file, points, text, ignore=ignore, score=score))
        record.clear()  # so that a large set is never in memory twice
    return (replace(labelled, words=tuple(words)) for labelled, words in images.values())


def _with_one_outline(keys: tuple[str, ...], record: dict[str, Any]) -> dict[str, Any]:
    """A word may have its outline in several forms. Dropping the others while parsing saves much of the memory."""
    kept = fields.first_key(record, *keys)
    return {key: value for key, value in record.items() if key == kept or key not in keys}


def _outline(file: LabelFile, record: object, keys: tuple[str, ...]) -> Polygon:
    key = fields.first_key(record, *keys, "bbox")
    if key == "segmentation" and isinstance(field(record, key), dict):
        file.notes["masks replaced by their boxes"] += 1
        key = "bbox"
    values = field(record, key, list)
    if key == "bbox":
        (left, top), (width, height) = fields.two_points(values)
        return fields.box([left, top, left + width, top + height])
    if key in ("segm", "segmentation") and all(type(part) is list and len(part) > 2 for part in values):
        file.notes["outlines in several parts, of which the largest is kept"] += len(values) > 1
        parts = [fields.polygon(part) for part in values]
        return parts[0] if len(parts) == 1 else max(parts, key=lambda part: abs(signed_area(np.array(part))))
    points = fields.polygon(values)
    if key == "bezier_pts":
        if len(points) != 8:
            raise ValueError(f'"bezier_pts" has {2 * len(points)} numbers, not 16')
        return as_polygon((_SAMPLED @ np.reshape(points, (2, 4, 2))).reshape(-1, 2))
    return points[::4] if key == "polys" and _is_spread_quad(points) else points


def _is_spread_quad(points: Polygon) -> bool:
    """Some `polys` are four points on each side of a quadrilateral, which hides where the word's ends are."""
    if len(points) != 16:
        return False
    sides = np.reshape(points, (4, 4, 2))
    starts, ends = sides[:, :1], sides[[1, 2, 3, 0], :1]
    return bool(lengths(starts + (ends - starts) * np.arange(4)[:, None] / 4 - sides).max() < 0.75)


def _text(file: LabelFile, record: dict[str, Any], alphabet: str | None) -> str:
    for holder in (record, field(record, "attributes", default=None)):  # CVAT keeps it in the second
        key = fields.first_key(holder, "text", "transcription", "utf8_string")
        if field(holder, key, default=None) is not None:
            return fields.text_field(holder, key)
    numbers = list(map(fields.number, field(record, "rec", list, [])))
    if (indexes := [abs(int(number)) for number in numbers]) != numbers:
        raise ValueError('"rec" must be a list of indexes from 0')
    if not alphabet and indexes and (max(indexes) > len(_ASCII) + 1 or _has_other_padding(indexes)):
        raise ValueError(f'"rec" is not in AdelaiDet\'s table of 96 symbols: give its own to `{CONVERT} --alphabet`')
    table = (alphabet or _ASCII) + _UNKNOWN
    text = "".join(table[index] for index in indexes if index < len(table))
    file.notes[f"words with a character that the file does not name, read as {_UNKNOWN}"] += _UNKNOWN in text
    return text


def _has_other_padding(indexes: list[int]) -> bool:
    return len(indexes) >= _SHORTEST_REC and len(set(indexes[-8:])) == 1 and indexes[-1] != len(_ASCII) + 1


def _flat(points: Floats) -> list[float]:
    return points.round(2).ravel().tolist()


def _polygon_keys(label: Label, edges: Floats, _: Losses) -> dict[str, object]:
    exact = [value for point in label.polygon for value in point]
    return {
        "segmentation": [exact if len(exact) > 2 else 2 * exact],
        "polys": _flat(ribbon.boundary(_EIGHT_POINTS @ edges)),
    }


def _bezier_keys(_: Label, edges: Floats, losses: Losses) -> dict[str, object]:
    controls = bezier.FROM_RIBBON @ edges
    miss = lengths(bezier.TO_RIBBON @ controls - edges).max()
    losses["outlines that the curves miss by over a pixel"] += int(miss > 1)
    return {"bezier_pts": _flat(ribbon.boundary(controls))}


def _write(
    outline_keys: Callable[[Label, Floats, Losses], dict[str, object]],
    path: Path,
    images: Sequence[LabelledImage],
    losses: Losses,
) -> None:
    owned = [(number, label) for number, labelled in enumerate(images, start=1) for label in labelled.words]
    rec_length = max([_SHORTEST_REC, *(len(label.text) for _, label in owned)])

    def annotation(number: int, image_id: int, label: Label) -> dict[str, object]:
        edges, directed = edges_of(label)
        losses["words whose top and bottom edges are a guess"] += not directed and not label.ignore
        rec = [_ASCII.index(character) if character in _ASCII else len(_ASCII) for character in label.text]
        losses["words with characters that `rec` lacks, which only `text` holds"] += len(_ASCII) in rec
        losses[f"words spelt {DONT_CARE}, which read back as don't-care"] += label.text.strip() == DONT_CARE
        xs, ys = zip(*label.polygon, strict=True)
        return {
            "id": number,
            "image_id": image_id,
            "category_id": 1,
            "iscrowd": int(label.ignore),
            "bbox": [min(xs), min(ys), round(max(xs) - min(xs), 2), round(max(ys) - min(ys), 2)],
            "area": round(abs(signed_area(np.array(label.polygon))), 2),
            **outline_keys(label, edges, losses),
            "text": label.text,
            "rec": rec + [len(_ASCII) + 1] * (rec_length - len(rec)),
            **({} if label.score is None else {"score": label.score}),
        }

    losses["images of unknown size, written as 0×0"] += sum(not (i.width and i.height) for i in images)
    with path.open("w", encoding="utf-8") as file:
        file.write('{"info": {}, "licenses": [], "categories": [{"id": 1, "name": "text"}],\n"images": ')
        records = ({"file_name": i.image, "width": i.width or 0, "height": i.height or 0} for i in images)
        write_json_list(file, ({"id": number} | record for number, record in enumerate(records, start=1)))
        file.write(',\n"annotations": ')
        write_json_list(file, (annotation(number, *pair) for number, pair in enumerate(owned, start=1)))
        file.write("}\n")


_writer = partial(Writer, file_name="annotations.json", keeps=frozenset({"score", "size"}))
_EXPECTED = '{"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": [{"image_id": 1, "%s": [...], "rec": [...]}]}'

FORMATS = (
    Format(
        names=("coco-bezier", "adelaidet-bezier"),
        read=partial(_read, ("bezier_pts", "segm", "segmentation", "polys")),
        expected=_EXPECTED % "bezier_pts",
        signature=json_keys("bezier_pts", "annotations"),
        writer=_writer(write=partial(_write, _bezier_keys)),
    ),
    Format(
        names=("coco-polygons", "coco", "adelaidet-polys"),
        read=partial(_read, ("segm", "segmentation", "polys")),
        expected=_EXPECTED % "polys",
        signature=json_keys("images", "annotations"),
        writer=_writer(write=partial(_write, _polygon_keys)),
    ),
)
