"""PaddleOCR and its labelling tool, PPOCRLabel: a line for each image."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from textspot.core.errors import LabelError
from textspot.data import fields
from textspot.data.dataset import Label, LabelledImage
from textspot.data.formats.base import DONT_CARE, Format, Losses, Writer, image, marked_text, word
from textspot.data.label_file import LabelFile

_MARKS = (DONT_CARE, "*")
_LINE = re.compile(r"([^\t]*)\t(.*)|(.*?) (\[\s*[{\]].*)")  # an editor may have made spaces of the tab


def _word(file: LabelFile, record: object) -> Label:
    points, text = fields.polygon(fields.field(record, "points", list)), fields.text_field(record, "transcription")
    return word(file, points, text, ignore=fields.flag(record, "difficult"), marks=_MARKS)


def _read(file: LabelFile) -> Iterator[LabelledImage]:
    for line in file.lines():
        if not (match := _LINE.fullmatch(line)):
            raise ValueError("there is no tab after the image's path")
        name, listed = (part.strip() for part in match.groups() if part is not None)
        if not isinstance(records := json.loads(listed), list):
            raise ValueError("what follows the tab is not a list")
        yield image(file, name, (_word(file, record) for record in file.each("word", records)))


def _write(path: Path, images: Sequence[LabelledImage], losses: Losses) -> None:
    with path.open("w", encoding="utf-8") as file:
        for labelled in images:
            if re.search(r"[\t\r\n]", labelled.image):
                raise LabelError(f"{labelled.where()}: the name {labelled.image!r} has a tab or line break. Rename it.")
            records = [
                {"transcription": marked_text(label, losses, _MARKS), "points": label.polygon, "difficult": False}
                for label in labelled.words
            ]
            file.write(f"{labelled.image}\t{json.dumps(records, ensure_ascii=False)}\n")


FORMAT = Format(
    names=("paddleocr", "ppocrlabel"),
    read=_read,
    expected='a.jpg, a tab, then [{"transcription": "text", "points": [[x, y], ...]}]',
    signature=(rb'(?m)^[^"\n]*(?:\t|\.[A-Za-z]\w+ )[ \t]*\[ *(?:\{ *["\']|\]\s*$)',),
    writer=Writer(write=_write, file_name="Label.txt"),
)
