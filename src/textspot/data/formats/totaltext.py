"""Total-Text: MATLAB cell arrays, and the same rows as Python 2 printed them."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from textspot.core.errors import LabelError
from textspot.data import fields
from textspot.data.dataset import Label, LabelledImage
from textspot.data.formats.base import DONT_CARE, Format, image, word
from textspot.data.formats.icdar import stem_of
from textspot.data.label_file import LabelFile

_RECORD = re.compile(
    r"x\s*:\s*\[\s*\[([^]]*)\]\s*\]\s*,\s*y\s*:\s*\[\s*\[([^]]*)\]\s*\]\s*,\s*ornt\s*:\s*\[[^]]*\]\s*,\s*"
    r"""transcriptions\s*:\s*\[\s*(?:u?(['"])(.*)\3)?\s*\]"""
)


def _word(file: LabelFile, xs: Sequence[Any], ys: Sequence[Any], text: str) -> Label:
    if len(xs) != len(ys):
        raise ValueError(f"found {len(xs)} values of x and {len(ys)} of y")
    return word(file, fields.polygon([[x, y] for x, y in zip(xs, ys, strict=True)]), text, marks=("#", DONT_CARE, ""))


def _printed_words(file: LabelFile) -> Iterator[Label]:
    records: dict[int | None, str] = {}  # by their first lines: a long one wraps
    for line in file.lines():
        if not records or re.match(r"x\s*:", line):
            records[file.line] = line
        else:
            records[next(reversed(records))] += " " + line
    for file.line, record in records.items():
        if not (match := _RECORD.fullmatch(record)):
            raise ValueError("this record is incomplete, or has more after it")
        xs, ys = (numbers.replace(",", " ").split() for numbers in match.group(1, 2))
        # Python 2 printed é as \xe9.
        yield _word(file, xs, ys, (match[4] or "").encode("latin-1", "backslashreplace").decode("unicode_escape"))


def _read_txt(file: LabelFile) -> Iterator[LabelledImage]:
    yield image(file, stem_of(file), _printed_words(file))


def _cells(file: LabelFile) -> Any:
    try:
        from scipy.io import loadmat
    except ModuleNotFoundError as error:
        raise LabelError(
            f"{file.shown}: MATLAB files need scipy. In a clone of textspot, run: pip install '.[mat]'"
        ) from error
    content, names = io.BytesIO(file.content()), ("polygt", "gt")
    try:
        variables = loadmat(content, variable_names=names)
    except Exception as error:  # it raises errors of many types on damaged files
        raise ValueError(f"damaged, or not a MATLAB 5 file ({error})") from error
    cells = variables[name] if (name := next(filter(variables.__contains__, names), None)) else None
    if not isinstance(cells, np.ndarray) or (cells.size and (cells.dtype != object or cells.shape[1] < 5)):
        raise ValueError("found no such cell array")
    return cells if cells.size else ()


def _read_mat(file: LabelFile) -> Iterator[LabelledImage]:
    rows = ([np.ravel(cell).tolist() for cell in row] for row in file.each("row", _cells(file)))
    yield image(file, stem_of(file), (_word(file, row[1], row[3], "".join(map(str, row[4]))) for row in rows))


FORMATS = (
    Format(
        names=("totaltext-mat",),
        read=_read_mat,
        expected="a cell array polygt with rows of 'x:', xs, 'y:', ys, text, orientation",
        signature=(rb"\AMATLAB",),
        image_suffix=".jpg",
    ),
    Format(
        names=("totaltext-txt",),
        read=_read_txt,
        expected="x: [[1 9 9 1]], y: [[1 1 4 4]], ornt: [u'h'], transcriptions: [u'text']",
        signature=(rb"(?m)^[^\w\n]*x\s*:\s*\[",),
        image_suffix=".jpg",
    ),
)
