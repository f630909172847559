"""The dataset folder, and prediction files, which have the same lines."""

import dataclasses
import json
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from textspot.core.errors import LabelError
from textspot.core.files import replacing
from textspot.data.fields import Polygon, field, optional_number, polygon, size
from textspot.data.label_file import LabelFile

LABELS_FILE = "labels.jsonl"
EXPECTED = 'a line for each image, like {"image": "a.jpg", "words": [{"polygon": [[x, y], ...], "text": "Open"}]}'


@dataclass(frozen=True, slots=True)
class Label:
    """A labelled or predicted word. Its polygon may have any number of points and either winding."""

    polygon: Polygon
    text: str
    ignore: bool = False
    script: str | None = dataclasses.field(default=None, kw_only=True)  # as the labels name it, such as Latin
    line: int | None = dataclasses.field(default=None, kw_only=True, compare=False)  # where it has one of its own
    score: float | None = None  # of a prediction


@dataclass(frozen=True, slots=True)
class LabelledImage:
    image: str  # relative to the dataset folder
    words: tuple[Label, ...]
    width: int | None = None
    height: int | None = None
    page: int = 1
    _: KW_ONLY
    found_at: Path | None = dataclasses.field(default=None, compare=False)  # other formats name images loosely
    label_file: str = dataclasses.field(default="", compare=False)
    line: int | None = dataclasses.field(default=None, compare=False)

    def where(self, word: Label | None = None) -> str:
        """The file and line that this image, or a word of it, was read from."""
        line = (word and word.line) or self.line
        return f"{self.label_file}:{line}" if line else self.label_file


@dataclass(frozen=True)
class Dataset:
    folder: Path
    images: tuple[LabelledImage, ...]
    form: str = "textspot"  # the format that it was read from

    def path_of(self, image: LabelledImage) -> Path:
        return image.found_at or self.folder / image.image.replace("\\", "/")

    def check_size(self, image: LabelledImage, width: int, height: int) -> None:
        if (image.width or width, image.height or height) != (width, height):
            raise LabelError(
                f"{self.path_of(image)}: the upright picture is {width}×{height}, but its labels are for "
                f"{image.width}×{image.height}. Was it resized or turned after labelling?"
            )


def read_dataset(path: Path) -> Dataset:
    """Read a dataset folder, or a JSON Lines file of labels or predictions. Raises LabelError, with file and line."""
    file = LabelFile(path / LABELS_FILE if path.is_dir() else path)
    with file.expecting(EXPECTED):
        return Dataset(file.path.parent, tuple(read_lines(file)))


def read_lines(file: LabelFile) -> Iterator[LabelledImage]:
    for line in file.lines():
        if line == "[" or line.startswith("[{"):
            raise ValueError("this is one JSON document, not JSON Lines")
        record = json.loads(line)
        words = tuple(map(_parse_word, file.each("word", field(record, "words", list))))
        name, page = field(record, "image", str), field(record, "page", int, 1)
        yield LabelledImage(name, words, *size(record), page, label_file=file.shown, line=file.line)


def _parse_word(word: object) -> Label:
    ignore, points = field(word, "ignore", bool, False), field(word, "polygon", list)
    if not points or type(points[0]) is not list:  # four numbers could be any kind of box
        raise ValueError("a polygon must be a list of [x, y] pairs")
    text = field(word, "text", str, "") if ignore else field(word, "text", str)
    score = optional_number(word, "score")
    return Label(polygon(points), text, ignore, score, script=field(word, "script", str, None))


def write_labels(folder: Path, images: Iterable[LabelledImage]) -> None:
    """Write a dataset folder's labels: all of them or, after an error, none."""
    with replacing(folder / LABELS_FILE) as draft:
        write_lines(draft, images)


def write_lines(path: Path, images: Iterable[LabelledImage]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for image in images:
            record: dict[str, object] = {"image": image.image, "width": image.width, "height": image.height}
            if image.page != 1:
                record["page"] = image.page
            record["words"] = list(map(_word_record, image.words))
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _word_record(word: Label) -> dict[str, object]:
    record = {"polygon": word.polygon, "text": word.text, "ignore": word.ignore}
    return record | {key: value for key, value in (("script", word.script), ("score", word.score)) if value is not None}
