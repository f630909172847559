"""Figures for kinds of words: by shape, by height, and by whether training has seen them."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats
from textspot.core.geometry import unit, upward
from textspot.data.dataset import LabelledImage
from textspot.scoring.bootstrap import with_intervals
from textspot.scoring.matching import Judgement
from textspot.scoring.plain import normalise
from textspot.scoring.words import Mask, Words

Breakdown = dict[str, dict[str, dict[str, Any]]]  # by group, then by matching: figures, counts and intervals

_SHAPES = ("straight", "turned", "curved", "vertical")
_LEAST_BULGE = 0.25  # of a curved word's centre line, in heights: hand-drawn outlines of straight words wobble too
_TOLERANCE_DEG = 15  # from rightward for a straight word, and from up or down for a vertical one
_HEIGHT_LIMITS = (16, 32, 64)
_HEIGHTS = ("under 16 px", "16 to 32 px", "32 to 64 px", "64 px and over")
_FAMILIARITY = ("in vocabulary", "out of vocabulary")


def by_outline(judgement: Judgement) -> dict[str, Breakdown]:
    @cache
    def measured(words: Words, index: int) -> tuple[str, float]:
        return shape_and_height(words.outlines.polygon(index), len(words.texts[index]))

    def height_group(words: Words, index: int) -> str:
        return _HEIGHTS[bisect_right(_HEIGHT_LIMITS, measured(words, index)[1])]

    return {
        "shape": _break_down(judgement, _SHAPES, lambda words, index: measured(words, index)[0]),
        "height": _break_down(judgement, _HEIGHTS, height_group),
    }


def by_vocabulary(judgement: Judgement, training: Iterable[LabelledImage]) -> Breakdown:
    seen = {normalise(word.text) for image in training for word in image.words if not word.ignore}
    return _break_down(judgement, _FAMILIARITY, lambda words, i: _FAMILIARITY[normalise(words.texts[i]) not in seen])


def shape_and_height(polygon: Floats, character_count: int) -> tuple[str, float]:
    """The height is across the reading direction, in pixels."""
    found = ribbons.from_polygon(polygon, character_count)
    if found is None:  # a triangle, or a speck
        box = shapely.get_coordinates(shapely.oriented_envelope(shapely.multipoints(polygon)))
        found = ribbons.from_polygon(box, character_count)
    if found is None:
        return "straight", 0.0
    centre, direction = ribbons.centre_line(found[0]), unit(ribbons.chord(found[0]))
    height = round(float(ribbons.height(found[0])), 6)  # a word of exactly 16 pixels must not slip below
    if np.ptp(centre @ upward(direction)) > _LEAST_BULGE * height:
        return "curved", height
    angle_deg = abs(np.degrees(np.arctan2(direction[1], direction[0])))
    if abs(angle_deg - 90) <= _TOLERANCE_DEG:
        return "vertical", height
    return "straight" if angle_deg <= _TOLERANCE_DEG else "turned", height


def _break_down(judgement: Judgement, groups: Sequence[str], group_of: Callable[[Words, int], str]) -> Breakdown:
    """A paired prediction goes with its label and any other by itself, so that the groups add up to the whole."""

    def grouped(words: Words, kept: Mask, known: Mapping[int, str]) -> NDArray[np.str_]:
        return np.array([(known.get(i) or group_of(words, i)) if counts else "" for i, counts in enumerate(kept)], str)

    measures = {}
    for name, matching in judgement.matchings.items():
        labels = grouped(judgement.labels, matching.labels.kept, {})
        inherited = {prediction: labels[label] for label, prediction in matching.pairs}
        predictions = grouped(judgement.predictions, matching.predictions.kept, inherited)
        for group in groups:
            measures[group, name] = judgement.count(matching, labels == group, predictions == group)
    figures = with_intervals(measures)
    return {group: {name: figures[group, name] for name in judgement.matchings} for group in groups}
