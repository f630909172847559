"""Label Studio's tasks, as its OCR template has them. Coordinates are in percent of the picture's size."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

import numpy as np

from textspot.core.errors import LabelError
from textspot.data import fields
from textspot.data.dataset import Label, LabelledImage
from textspot.data.fields import Polygon, field
from textspot.data.finder import UPLOAD_PREFIX, is_picture
from textspot.data.formats.base import (
    Format,
    Losses,
    Writer,
    image,
    json_keys,
    marked_text,
    turned,
    word,
    write_json_list,
)
from textspot.data.label_file import LabelFile

_LOCAL_FILES = "/data/local-files/"


def _tasks(file: LabelFile) -> Iterator[object]:
    """One at a time: an export repeats each outline, and parsed whole it takes several times the labels' memory."""
    text, decoder, gap = file.text(), json.JSONDecoder(), re.compile(r"[\s,]*")
    if not (opening := re.match(r"\s*\[\s*", text)):
        yield json.loads(text)  # an export to storage has a file for each task
        return
    position = opening.end()
    while not text.startswith("]", position):
        task, position = decoder.raw_decode(text, position)
        yield task
        position = gap.match(text, position).end()  # type: ignore[union-attr]
    if text[position + 1 :].strip():
        raise json.JSONDecodeError("Extra data", text, position + 1)


def _read(file: LabelFile) -> Iterator[LabelledImage]:
    images = []
    for task in file.each("task", _tasks(file)):
        name, results = _image_name(field(task, "data", dict)), _results(file, task)
        if results is None:
            file.notes["tasks left out, as nobody has labelled them"] += 1
            continue
        regions: dict[object, list[Any]] = {}
        for result in results:
            regions.setdefault(str(field(result, "id", default=id(result))), []).append(result)
        sizes = (fields.size(result, "original_width", "original_height") for result in [*results, field(task, "data")])
        size = next(filter(all, sizes), (None, None))
        words = (_word(file, parts, *size) for _, parts in file.entries("region", regions))
        images.append(image(file, name, filter(None, words), *size))
    # Two uploads of one name differ only in the prefix that Label Studio gave them.
    names = Counter(UPLOAD_PREFIX.sub("", labelled.image) for labelled in images)
    for labelled in images:
        original = UPLOAD_PREFIX.sub("", labelled.image)
        yield labelled if names[original] > 1 else replace(labelled, image=original)


def _image_name(data: dict[str, Any]) -> str:
    texts = [value for value in (data.get("ocr"), data.get("image"), *data.values()) if isinstance(value, str)]
    names = [_path_in(address) for address in texts]
    if not names:
        raise ValueError('"data" names no image')
    return next((name for name in names if is_picture(Path(name))), names[0])


def _path_in(address: str) -> str:
    url = urlsplit(address)
    if url.path.endswith(_LOCAL_FILES):
        return parse_qs(url.query).get("d", [""])[0]
    if url.netloc or url.path.startswith("/data/upload/"):
        return PurePosixPath(unquote(url.path)).name
    return address


def _results(file: LabelFile, task: object) -> list[Any] | None:
    """Of the last annotation, or the one marked as ground truth; failing those, of the last prediction."""
    for key in ("annotations", "completions", "predictions"):
        # An export may list predictions by their ids alone.
        offered = [item for item in field(task, key, list, []) if isinstance(item, dict)]
        if usable := [item for item in offered if not fields.flag(item, "was_cancelled")]:
            file.notes[f"{key} left out in favour of another for the same task"] += len(usable) - 1
            chosen = max(reversed(usable), key=lambda item: fields.flag(item, "ground_truth"))
            return field(chosen, "result", list)
        if offered:
            break  # a person skipped the task, and so did not accept its predictions
    return None


def _word(file: LabelFile, parts: list[Any], width: int | None, height: int | None) -> Label | None:
    """A region is several results with one id: its shape, its class and its text."""
    value = {key: item for part in parts for key, item in field(part, "value", dict, {}).items()}
    if "points" not in value and "height" not in value:
        file.notes["results left out, as they are not rectangles or polygons"] += 1
        return None
    if not width or not height:
        raise ValueError('"original_width" and "original_height" are missing, and coordinates are percentages of them')
    lines = value["text"] if isinstance(value.get("text"), list) else [field(value, "text", default="")]
    text = " ".join(fields.text_field({"text": line}, "text") for line in lines)
    score = next((fields.number_field(part, "score") for part in parts if part.get("score") is not None), None)
    return word(file, _outline(value, width / 100, height / 100), text, score=score)


def _outline(value: dict[str, Any], across: float, down: float) -> Polygon:
    if "points" in value:
        percents, angle_deg = fields.polygon(field(value, "points", list)), 0.0
    else:
        x, y, width, height = (fields.number_field(value, key) for key in ("x", "y", "width", "height"))
        percents, angle_deg = fields.box([x, y, x + width, y + height]), fields.number_field(value, "rotation", 0)
    points = tuple((round(x * across, 3), round(y * down, 3)) for x, y in percents)
    return turned(points, angle_deg, np.array(points[0])) if angle_deg else points


def _write(path: Path, images: Sequence[LabelledImage], losses: Losses) -> None:
    with path.open("w", encoding="utf-8") as file:
        write_json_list(file, (_task(labelled, losses) for labelled in images))


def _task(labelled: LabelledImage, losses: Losses) -> dict[str, object]:
    width, height = labelled.width, labelled.height
    if not width or not height:
        raise LabelError(
            f"{labelled.where()}: Label Studio needs the size of {labelled.image}, which the labels do not give. "
            "Give the pictures' folder to --images."
        )
    size, results = {"original_width": width, "original_height": height}, []
    for number, label in enumerate(labelled.words, start=1):
        shape = {"points": [(round(100 * x / width, 6), round(100 * y / height, 6)) for x, y in label.polygon]}
        region = (
            {"id": f"word{number}", "to_name": "image"} | size | ({} if label.score is None else {"score": label.score})
        )
        text = {"text": [marked_text(label, losses)]}
        results.append(region | {"from_name": "poly", "type": "polygon", "value": shape | {"closed": True}})
        results.append(region | {"from_name": "transcription", "type": "textarea", "value": shape | text})
    data = {"ocr": f"{_LOCAL_FILES}?d={quote(labelled.image)}"} | size
    return {"data": data, "predictions": [{"model_version": "textspot", "result": results}]}


FORMAT = Format(
    names=("labelstudio", "label-studio"),
    read=_read,
    expected='the JSON export, not JSON-MIN: [{"data": {"ocr": "a.jpg"}, "annotations": [{"result": [...]}]}]',
    signature=json_keys("result|original_width", "data|annotation_id"),
    writer=Writer(write=_write, file_name="tasks.json", keeps=frozenset({"score", "size"})),
)
