"""The dataset folder, and prediction files, which have the same lines."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textspot.core.errors import LabelError
from textspot.core.files import replacing

LABELS_FILE = "labels.jsonl"
_EXPECTED = '{"image": "a.jpg", "words": [{"polygon": [[x, y], ...], "text": "Open"}]}'


@dataclass(frozen=True, slots=True)
class Label:
    """A labelled or predicted word. Its polygon may have any number of points and either winding."""

    polygon: tuple[tuple[float, float], ...]
    text: str
    ignore: bool = False
    score: float | None = None  # of a prediction


@dataclass(frozen=True, slots=True)
class LabelledImage:
    image: str  # relative to the dataset folder
    words: tuple[Label, ...]
    width: int | None = None
    height: int | None = None
    page: int = 1


@dataclass(frozen=True)
class Dataset:
    folder: Path
    images: tuple[LabelledImage, ...]

    def path_of(self, image: LabelledImage) -> Path:
        return self.folder / image.image.replace("\\", "/")

    def check_size(self, image: LabelledImage, width: int, height: int) -> None:
        if (image.width or width, image.height or height) != (width, height):
            raise LabelError(
                f"{self.path_of(image)}: the upright picture is {width}×{height}, but its labels are for "
                f"{image.width}×{image.height}. Was it resized or turned after labelling?"
            )


def read_dataset(path: Path) -> Dataset:
    """Read a dataset folder, or a JSON Lines file of labels or predictions. Raises LabelError, with file and line."""
    file = path / LABELS_FILE if path.is_dir() else path
    images = []
    try:
        with file.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, start=1):
                if line.strip():
                    images.append(_parse_line(line, f"{file}:{number}"))
    except OSError as error:
        raise LabelError(f"{file}: {error.strerror}. Give a folder with a {LABELS_FILE}, or such a file.") from error
    except UnicodeDecodeError as error:
        raise LabelError(f"{file}: not UTF-8 text. Save it as UTF-8.") from error
    return Dataset(file.parent, tuple(images))


def _parse_line(line: str, where: str) -> LabelledImage:
    try:
        record = json.loads(line)
        words = tuple(_parse_word(word) for word in _field(record, "words", list))
        width, height = (int(record[key]) if record.get(key) is not None else None for key in ("width", "height"))
        return LabelledImage(_field(record, "image", str), words, width, height, _field(record, "page", int, 1))
    except (ValueError, TypeError, OverflowError) as error:
        raise LabelError(f"{where}: {error}. Each line must be like {_EXPECTED}") from error


def _parse_word(word: object) -> Label:
    ignore = _field(word, "ignore", bool, False)
    points = _field(word, "polygon", list)
    if not points or not all(_is_point(point) for point in points):
        raise ValueError("a polygon must be a list of [x, y] pairs of finite numbers")
    score = word.get("score") if isinstance(word, dict) else None
    if score is not None and not (type(score) in (int, float) and math.isfinite(score)):
        raise ValueError(f'"score" must be a number, not {score!r}')
    return Label(tuple((x, y) for x, y in points), _field(word, "text", str, "" if ignore else None), ignore, score)


def _is_point(point: object) -> bool:
    return type(point) is list and len(point) == 2 and all(type(v) in (int, float) and math.isfinite(v) for v in point)


def _field(record: object, key: str, kind: type, default: object = None) -> Any:
    value = record.get(key, default) if isinstance(record, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f'"{key}" is missing' if value is None else f'"{key}" must be {kind.__name__}, not {value!r}')
    return value


def write_labels(folder: Path, images: Iterable[LabelledImage]) -> None:
    """Write a dataset folder's labels: all of them or, after an error, none."""
    with replacing(folder / LABELS_FILE) as draft, draft.open("w", encoding="utf-8") as file:
        for image in images:
            record: dict[str, object] = {"image": image.image, "width": image.width, "height": image.height}
            if image.page != 1:
                record["page"] = image.page
            record["words"] = [{"polygon": w.polygon, "text": w.text, "ignore": w.ignore} for w in image.words]
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
