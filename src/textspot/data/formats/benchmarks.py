"""The JSON layouts of single benchmarks: ReCTS, ArT and LSVT, FUNSD, TextOCR and HierText."""

from collections.abc import Iterator
from dataclasses import replace

from textspot.data import fields
from textspot.data.dataset import Label, LabelledImage
from textspot.data.fields import field, first_key, flag, text_field
from textspot.data.formats.base import DONT_CARE, Format, image, json_keys, word
from textspot.data.label_file import LabelFile


def _transcribed(file: LabelFile, record: object, ignore_key: str) -> Label:
    points, ignore = fields.polygon(field(record, "points", list)), flag(record, ignore_key)
    text = text_field(record, "transcription", "") if ignore else text_field(record, "transcription")
    return word(file, points, text, ignore=ignore, script=field(record, "language", str, None))


def _read_rects(file: LabelFile) -> Iterator[LabelledImage]:
    lines = file.each("entry", field(file.json(), "lines", list))  # `chars` holds the same text again
    yield image(file, file.path.stem, (_transcribed(file, record, "ignore") for record in lines))


def _read_art(file: LabelFile) -> Iterator[LabelledImage]:
    document = file.json()
    for name, _ in file.entries("image", document):
        records = file.each("word", field(document, name, list))
        yield image(file, name.removesuffix(".jpg"), (_transcribed(file, record, "illegibility") for record in records))
        document[name] = None  # so that a large set is never in memory twice


def _read_funsd(file: LabelFile) -> Iterator[LabelledImage]:
    words = (
        word(file, fields.box(field(record, "box", list)), text_field(record, "text"), marks=("",))
        for entity in file.each("entity", field(file.json(), "form", list))
        for record in file.each("word", field(entity, "words", list))
    )
    yield image(file, file.path.stem, words)


def _read_textocr(file: LabelFile) -> Iterator[LabelledImage]:
    document = file.json()
    images: dict[str, tuple[LabelledImage, list[Label]]] = {}
    for key, record in file.entries("image", field(document, "imgs")):
        name = field(record, first_key(record, "file_name", "filename"), str)
        images[key] = image(file, name, (), *fields.size(record)), []
    for _, record in file.entries("annotation", field(document, "anns")):
        if (key := str(field(record, "image_id"))) not in images:
            raise ValueError(f"no image has the id {key}")
        # `mask` and `legibility` are COCO-Text's, whose layout TextOCR took over.
        points = fields.polygon(field(record, first_key(record, "points", "mask"), list))
        text, ignore = text_field(record, "utf8_string", ""), record.get("legibility") == "illegible"
        images[key][1].append(word(file, points, text, ignore=ignore, marks=(".", DONT_CARE)))
    return (replace(labelled, words=tuple(words)) for labelled, words in images.values())


def _hiertext_word(file: LabelFile, record: object) -> Label:
    points = fields.polygon(field(record, "vertices", list))
    return word(file, points, text_field(record, "text", ""), ignore=not flag(record, "legible", True))


def _read_hiertext(file: LabelFile) -> Iterator[LabelledImage]:
    for record in file.each("image", field(file.json(), "annotations", list)):
        words = (
            _hiertext_word(file, part)
            for paragraph in file.each("paragraph", field(record, "paragraphs", list))
            for line in file.each("text line", field(paragraph, "lines", list))
            for part in file.each("word", field(line, "words", list))
        )
        yield image(file, text_field(record, "image_id"), words, *fields.size(record, "image_width", "image_height"))
        record.clear()


FORMATS = (
    Format(
        names=("hiertext",),
        read=_read_hiertext,
        expected='{"annotations": [{"image_id": "a", "paragraphs": [{"lines": [{"words": [{"vertices": ...}]}]}]}]}',
        signature=json_keys("paragraphs"),
        image_suffix=".jpg",
    ),
    Format(
        names=("funsd",),
        read=_read_funsd,
        expected='{"form": [{"words": [{"box": [left, top, right, bottom], "text": "text"}]}]}',
        signature=json_keys("form"),
        image_suffix=".png",
    ),
    Format(
        names=("textocr", "coco-text"),
        read=_read_textocr,
        expected='{"imgs": {"a": {"file_name": "a.jpg"}}, "anns": {"1": {"image_id": "a", "points": [x, y, ...]}}}',
        signature=json_keys("imgs", "anns"),
    ),
    Format(
        names=("rects",),
        read=_read_rects,
        expected='{"lines": [{"points": [x, y, ...], "transcription": "text", "ignore": 0}]}',
        signature=json_keys("lines|chars"),
        image_suffix=".jpg",
    ),
    Format(
        names=("art", "lsvt"),
        read=_read_art,
        expected='{"gt_1": [{"points": [[x, y], ...], "transcription": "text", "illegibility": false}]}',
        signature=(rb"\A\W*\{", *json_keys("transcription|illegibility")),
        image_suffix=".jpg",
    ),
)
