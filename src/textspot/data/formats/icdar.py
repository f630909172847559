"""A text file for each image, and a line of coordinates and text for each word: ICDAR's layout and its dialects."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os.path import commonpath
from pathlib import Path, PurePosixPath

from textspot.core.errors import LabelError
from textspot.data import fields
from textspot.data.dataset import Label, LabelledImage
from textspot.data.edges import enclosing_quad
from textspot.data.formats import numbers
from textspot.data.formats.base import Format, Losses, Writer, image, marked_text, word
from textspot.data.label_file import CONVERT, LabelFile
from textspot.data.scripts import NAMED_IN_LABELS

PREFIX = re.compile(r"(?:(?:poly_|rect_)?gt_|res_)", re.IGNORECASE)

_NUMBER = numbers.NUMBER
_NEXT_FIELD = rf"\s*{_NUMBER}\s*,"
_QUOTED = re.compile(r'([^"]*?)[\s,]*(?:"(.*)")?')
_LOOKS_QUOTED = re.compile(rf'(?:{_NUMBER}[\s,]+){{4,}}".*"|(?:{_NUMBER}[\s,]+){{3}}{_NUMBER}')
_LOOKS_UNQUOTED = re.compile(rf'(?:{_NEXT_FIELD}){{8}}(?!.*,\s*".*"$|\s*".*"$)')
_LOOKS_LIKE_CTW = re.compile(rf"(?:{_NEXT_FIELD}){{6,}}\s*####.*|(?:{_NEXT_FIELD}){{31}}\s*{_NUMBER}")
_GOES_PAST_QUAD = re.compile(rf"(?:{_NEXT_FIELD}){{8}}(?!\s*{numbers.AMOUNT}$)(?:{_NEXT_FIELD}){{2}}")
_TEN_NUMBERS = re.compile(rf"(?:{_NEXT_FIELD}){{9}}\s*{_NUMBER}")
_QUAD_THEN_QUOTE = re.compile(r'(?:-?\d+,){8}"')
# A space after the comma is prose, as in "Chinese, Thai", unless the coordinates are padded too.
_LOOKS_LIKE_MLT = re.compile(rf"(?=[^,]*,(\s)?)(?:{_NEXT_FIELD}){{8}}\s*(?P<script>[A-Za-z]+)\s*,(?(1).|\S)")
_VIETNAMESE = re.compile("[ăđơưĂĐƠƯ\u1ea0-\u1ef9]")
_SAMPLED_LINES = 4000


class AmbiguousError(Exception):
    """A line that two dialects read differently."""

    def __init__(self, line: str, cause: str, *choices: Format) -> None:
        options = " or ".join(f"--from {form.name}" for form in choices)
        super().__init__(f"{cause}. Name the format to `{CONVERT}`, with {options}.")
        self.line = line


def stem_of(file: LabelFile) -> str:
    """The name of the image that a file is for, less its extension."""
    prefix = PREFIX.match(file.path.stem)
    return file.path.stem[prefix.end() if prefix else 0 :]


def word_lines(file: LabelFile) -> Iterator[str]:
    return (line for line in file.lines() if line.strip(", \t"))  # a spreadsheet saves an empty row as commas


def _read(parse: Callable[[LabelFile, str], Label], file: LabelFile) -> Iterator[LabelledImage]:
    yield image(file, stem_of(file), (parse(file, line) for line in word_lines(file)))


def _read_quads(file: LabelFile) -> Iterator[LabelledImage]:
    # A file may hold outlines alone. Among lines with text, eight fields are seven coordinates and a number.
    with_text = any(line.count(",") > 7 for line in list(word_lines(file)))
    return _read(partial(_quad, leading=8 if with_text else 7), file)


def _split(line: str, leading: int) -> list[str]:
    """The fields before the text, then the text, which may hold commas."""
    parts = line.split(",", leading)
    if len(parts) <= leading:
        raise ValueError(f"found {len(parts)} fields between commas, too few")
    return [part.strip() for part in parts]


def _quad(file: LabelFile, line: str, leading: int) -> Label:
    parts = _split(line, leading)
    return word(file, fields.polygon(parts[:8]), "".join(parts[8:]))


def _mlt(file: LabelFile, line: str) -> Label:
    *corners, script, text = _split(line, 9)
    return word(file, fields.polygon(corners), text, script=script)


def _quoted(file: LabelFile, line: str) -> Label:
    if not (match := _QUOTED.fullmatch(line)):
        raise ValueError("the text's quotes are not closed at the end of the line")
    text = re.sub(r'\\(["\\])', r"\1", match[2] or "")
    return word(file, fields.outline(re.split(r"\s*,\s*|\s+", match[1])), text)


def _read_polygons(file: LabelFile) -> Iterator[LabelledImage]:
    lines = [line.split(",") for line in word_lines(file)]
    if not numbers.are_outlines(lines):
        return _read(_polygon, file)
    return _read(partial(_outline, in_doubt=all(map(numbers.may_be_quad_and_price, lines))), file)


def _polygon(file: LabelFile, line: str) -> Label:
    parts = line.split(",")
    count = numbers.count_coordinates(parts)
    return word(file, fields.polygon(parts[:count]), ",".join(parts[count:]).strip())


def _outline(file: LabelFile, line: str, in_doubt: bool) -> Label:
    parts = line.split(",")
    if in_doubt:
        raise numbers.ambiguity(parts, 8)
    return word(file, fields.polygon(parts), "")


def _ctw(file: LabelFile, line: str) -> Label:
    coordinates, separator, text = line.partition("####")
    values = coordinates.rstrip(", \t").split(",")
    if separator:
        return word(file, fields.polygon(values), text.strip())
    if len(values) != 32:
        raise ValueError("there is no #### before the text")
    (left, top), _, *offsets = fields.polygon(values)  # the first release: a box, then offsets from its corner
    return word(file, tuple((left + x, top + y) for x, y in offsets), "")


def _read_ctw(file: LabelFile) -> Iterator[LabelledImage]:
    for found in _read(_ctw, file):
        # AdelaiDet pads CTW1500's numbers, and writes other sets in this layout under their full names.
        is_padded = re.fullmatch(r"000\d{4}", found.image) and all(len(w.polygon) == 14 for w in found.words)
        yield replace(found, image=found.image[3:]) if is_padded else found


def _read_vintext(file: LabelFile) -> Iterator[LabelledImage]:
    for found in _read_quads(file):
        yield replace(found, image=f"im{found.image:0>4}") if found.image.isdecimal() else found


def dialect(names: Sequence[str], lines: Sequence[str]) -> Format:
    """Judged from the lines of all files together, since one line can fit several dialects. Raises AmbiguousError."""
    sample = lines[:: len(lines) // _SAMPLED_LINES + 1]

    def share(test: Callable[[str], object]) -> float:
        return sum(1 for line in sample if test(line)) / max(len(sample), 1)

    # A text may end in a comma, so taking the commas away would be a guess.
    if len(lines) > 2 and share(ends_in_comma := re.compile(r"[^\d\s,],+$").search) > 0.5:
        cause = "most texts end in a comma. If a spreadsheet added the commas, remove them; they may also be text"
        raise AmbiguousError(next(filter(ends_in_comma, lines)), cause, ICDAR2015, MLT)
    if share(_LOOKS_LIKE_CTW.fullmatch) >= 0.5:
        return CTW1500
    # Quotes after whole corners belong to the text: CVAT would write decimals.
    quoted = share(_LOOKS_QUOTED.fullmatch)
    if quoted > share(_LOOKS_UNQUOTED.match) and quoted > share(_QUAD_THEN_QUOTE.match):
        return QUOTED
    if _has_polygons(lines):
        return POLYGONS
    if _has_scripts(sample):
        return MLT
    numbered = all(re.fullmatch(r"gt_\d+", name, re.IGNORECASE) for name in names)
    return VINTEXT if numbered and share(_VIETNAMESE.search) else ICDAR2015


def _has_polygons(lines: Sequence[str]) -> bool:
    """Every line counts, as a set may have only one curved word."""
    only_numbers = all(map(_TEN_NUMBERS.fullmatch, lines))  # five points each, or four and a price
    longer = lines if only_numbers else list(filter(_GOES_PAST_QUAD.match, lines))
    if 2 * sum(not numbers.starts_with_quad(line.split(",")) for line in longer) > len(longer):
        return True
    if only_numbers or not longer:
        return False
    if 2 * len(longer) > len(lines) > 2:
        return True
    raise AmbiguousError(longer[0], "the numbers after the eighth may be points or text", ICDAR2015, POLYGONS)


def _has_scripts(lines: Sequence[str]) -> bool:
    tags = Counter(match["script"].lower() for line in lines if (match := _LOOKS_LIKE_MLT.match(line)))
    repeats = tags.total() == len(lines) and 2 * len(tags) < len(lines)
    found = 2 * tags.total() >= len(lines) and bool(tags.keys() & {*NAMED_IN_LABELS, "english"} or repeats)
    if found and len(lines) == 1 and "latin" not in tags:  # the other names are everyday words on signs
        raise AmbiguousError(lines[0], "the first word may be a script or text", ICDAR2015, MLT)
    return found


def _write(folder: Path, images: Sequence[LabelledImage], losses: Losses) -> None:
    paths = [PurePosixPath(labelled.image) for labelled in images]
    shared = commonpath([path.parent for path in paths])
    written: list[str] = []
    for labelled, path in zip(images, paths, strict=True):
        target = folder / path.parent.relative_to(shared) / f"gt_{path.stem}.txt"
        if target.exists():
            raise LabelError(f"{labelled.where()}: {path} and another image would share {target.name}. Rename one.")
        target.parent.mkdir(parents=True, exist_ok=True)
        lines = [_line(label, losses) for label in labelled.words]
        target.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        written += lines
    with suppress(AmbiguousError):
        if dialect([f"gt_{path.stem}" for path in paths], written) is ICDAR2015:
            return
    losses["files that look like another format, unless read with --from icdar2015"] += len(images)


def _line(label: Label, losses: Losses) -> str:
    corners = label.polygon if len(label.polygon) == 4 else enclosing_quad(label).tolist()
    whole = tuple((round(x), round(y)) for x, y in corners)
    losses["outlines replaced by the four corners round them"] += len(label.polygon) != 4
    losses["outlines rounded to whole pixels"] += len(label.polygon) == 4 and whole != label.polygon
    text = marked_text(replace(label, text=re.sub(r"[\r\n]+", " ", label.text).strip()), losses)
    losses["texts that lose line breaks, or spaces at their ends"] += not label.ignore and text != label.text
    return "".join(f"{x},{y}," for x, y in whole) + text


_dialect = partial(
    Format, signature=(rb"(?m)^[^\w{\[<\n]*(?:[-+]?\d[-+\d.eE]*[ \t,;\"]+){3}[-+]?\d",), image_suffix=".jpg"
)
_CORNERS = "x1,y1,x2,y2,x3,y3,x4,y4"

ICDAR2015 = _dialect(
    names=("icdar2015", "icdar"),
    read=_read_quads,
    expected=f"{_CORNERS},text",
    writer=Writer(write=_write, file_name=None),
)
VINTEXT = _dialect(names=("vintext",), read=_read_vintext, expected=f"{_CORNERS},text")
MLT = _dialect(names=("mlt",), read=partial(_read, _mlt), expected=f"{_CORNERS},script,text")
QUOTED = _dialect(
    names=("icdar2013", "cvat-icdar"),
    read=partial(_read, _quoted),
    expected='left, top, right, bottom, "text" or x1,y1,x2,y2,...,"text"',
)
CTW1500 = _dialect(names=("ctw1500-txt",), read=_read_ctw, expected="x1,y1,x2,y2,...,####text")
POLYGONS = _dialect(names=("polygon-txt",), read=_read_polygons, expected="x1,y1,x2,y2,...,text")
FORMATS = (ICDAR2015, VINTEXT, MLT, QUOTED, CTW1500, POLYGONS)
