"""The boxes and edges that formats want, from a word's polygon."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats
from textspot.core.geometry import box_corners, lengths, rotation, signed_area, transform, unit
from textspot.core.result import Result, Word

Box = tuple[int, int, int, int]  # left, top, right, bottom
_SAME_WAY_COSINE = 0.9
_TALLEST_UPRIGHT = 1.5  # a word with no direction is taken to be turned if its box is this much taller than wide


def box_of(words: Iterable[Word], page: Result) -> Box:
    """The whole pixels round the words, inside the page."""
    xs, ys = zip(*(point for word in words for point in word.polygon), strict=True)
    left, right = (min(max(x, 0), page.width) for x in (math.floor(min(xs)), math.ceil(max(xs))))
    top, bottom = (min(max(y, 0), page.height) for y in (math.floor(min(ys)), math.ceil(max(ys))))
    return left, top, right, bottom


def ribbon_of(word: Word) -> Floats:
    """The word's two edges. Masks and polygons that a user gave need not have any, and get a turned box."""
    polygon = np.array(word.polygon, float)
    turn = rotation(_guessed_angle_deg(polygon, word.text) if word.angle_deg is None else word.angle_deg)
    if word.angle_deg is not None and len(polygon) % 2 == 0 and signed_area(polygon) > 1:
        top, bottom = np.split(polygon, 2)
        ribbon = ribbons.from_edges(top, bottom[::-1])
        gaps = lengths(ribbon[0] - ribbon[1])
        if unit(ribbons.chord(ribbon)) @ turn[:2, 0] > _SAME_WAY_COSINE and gaps.min() > gaps.max() / 3:
            return ribbon
    level = transform(polygon, turn.T)
    start = level.min(axis=0)
    return ribbons.from_quads(transform(box_corners(*start, *np.maximum(level.max(axis=0), start + 1)), turn))


def _guessed_angle_deg(polygon: Floats, text: str) -> float:
    """Along the smallest box round the polygon: rightward, or downward for a tall word."""
    _, (width, height), angle_deg = cv2.minAreaRect(polygon.astype(np.float32))
    quarters = round(angle_deg / 90)
    angle_deg -= 90 * quarters
    width, height = (height, width) if quarters % 2 else (width, height)
    if len(text) > 1 and height > _TALLEST_UPRIGHT * width:
        return angle_deg + (90 if angle_deg < 20 else -90)
    return angle_deg
