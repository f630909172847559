"""Predictions in the layouts that the benchmarks' own scorers take."""

import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from textspot.core.arrays import Floats
from textspot.core.errors import LabelError, TextspotError
from textspot.core.files import replacing
from textspot.core.geometry import signed_area
from textspot.data.dataset import Label
from textspot.data.edges import enclosing_quad
from textspot.data.formats.base import as_polygon
from textspot.scoring.join import stem_of
from textspot.scoring.official import sift_predictions
from textspot.scoring.options import Options
from textspot.scoring.predictions import Predictions, as_images
from textspot.scoring.protocols import protocol_named
from textspot.scoring.words import Words


def _clockwise(polygon: Floats) -> Floats:
    return polygon if signed_area(polygon) > 0 else np.roll(polygon[::-1], 1, axis=0)


def _quad(polygon: Floats, text: str) -> Floats:
    return _clockwise(polygon) if len(polygon) == 4 else enclosing_quad(Label(as_polygon(polygon), text)).round()


def _clockwise_with_y_upward(polygon: Floats, _text: str) -> Floats:
    return _clockwise(polygon)[::-1]


@dataclass(frozen=True)
class _Layout:
    outline: Callable[[Floats, str], Floats]  # the text helps to tell which way a word runs
    separator: str  # between the coordinates and the text
    entry: str | None  # the name of each image's file in a zip; None for one text file


_ICDAR = _Layout(_quad, ",", "res_{}.txt")
_POLYGONS = _Layout(_clockwise_with_y_upward, ",####", "{}.txt")
_LAYOUTS = {
    "total-text": _POLYGONS,
    "ctw1500": _POLYGONS,
    "icdar2015": _ICDAR,
    "icdar2015-spotting": _ICDAR,
    "vintext": _POLYGONS,
    "rects": _Layout(_quad, ",", None),
}


def write_submission(
    path: Path, predictions: Predictions, protocol: str, options: Options | None = None
) -> dict[str, int]:
    """Prepare predictions as the protocol does, and write them. Gives how many each rule left out."""
    if protocol not in _LAYOUTS:
        raise TextspotError(f"There is no submission layout for {protocol!r}. Choose from {', '.join(_LAYOUTS)}.")
    layout, images, options = _LAYOUTS[protocol], as_images(predictions), options or Options()
    names = [image.image for image in images]
    _check_names(names)
    if path.suffix.lower() != (suffix := ".zip" if layout.entry else ".txt"):
        raise TextspotError(f"{path}: a submission for {protocol} is a {suffix} file. Give a name that ends so.")
    words = Words(names, [image.words for image in images], truncate=True)
    readings = list(map(protocol_named(protocol).reading, words.texts))
    readings, sieve = options.apply_lexicon(words, readings, sift_predictions(words, options))
    pages = [""] * len(images)
    for index in np.flatnonzero(sieve.kept).tolist():
        outline = layout.outline(words.outlines.polygon(index), words.texts[index])
        numbers = ",".join(str(int(number)) for number in outline.ravel())
        pages[words.image[index]] += f"{numbers}{layout.separator}{' '.join(readings[index].splitlines())}\n"
    with replacing(path) as draft:
        _write(draft, layout, dict(zip(names, pages, strict=True)))
    return dict(sieve.set_aside)


def _check_names(names: Sequence[str]) -> None:
    if not names:
        raise LabelError("There are no predictions to submit.")
    stem, count = Counter(map(stem_of, names)).most_common(1)[0]
    if count > 1:
        raise LabelError(f"{count} images or pages are named {stem}, but a submission knows an image by its name.")


def _write(path: Path, layout: _Layout, pages: dict[str, str]) -> None:
    if layout.entry is None:
        text = "".join(f"{PureWindowsPath(name).name}\n{lines}" for name, lines in pages.items())
        path.write_bytes(text.encode(errors="backslashreplace"))
        return
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, lines in pages.items():
            archive.writestr(layout.entry.format(stem_of(name)), lines.encode(errors="backslashreplace"))
