"""What a sign painter does to single letters, and no font does: large initials, and letters that dance or fade."""

from dataclasses import dataclass

import cv2
import numpy as np

from textspot.core.arrays import Random
from textspot.core.geometry import box_corners, rotation, scaling, transform, translation
from textspot.synth.fonts import Glyph

_LETTERS = 12


@dataclass(frozen=True, slots=True)
class Quirk:
    size: float = 1.0
    turn_deg: float = 0.0
    drop: float = 0.0  # in cap heights
    strength: float = 1.0  # of the ink

    def __call__(self, shape: Glyph, cap_height: int) -> Glyph:
        height, width = shape.mask.shape
        middle = np.array([shape.left + width / 2, shape.top + height / 2]) * self.size + (0, self.drop * cap_height)
        matrix = rotation(self.turn_deg) @ scaling(self.size, self.size) @ translation(-width / 2, -height / 2)
        corners = transform(box_corners(0, 0, width, height), matrix) + middle
        start, end = np.floor(corners.min(axis=0)).astype(int), np.ceil(corners.max(axis=0)).astype(int)
        matrix = translation(*(middle - start - 0.5)) @ matrix @ translation(0.5, 0.5)
        mask = cv2.warpAffine(cv2.convertScaleAbs(shape.mask, alpha=self.strength), matrix[:2], (end - start).tolist())
        return Glyph(mask, int(start[0]), int(start[1]), shape.advance * self.size)


def choose_quirks(random: Random, *, in_capitals: bool) -> list[Quirk]:
    """For the first letters of each word on a sign. Most signs have none."""
    kind = random.random()
    if kind < (0.1 if in_capitals else 0.03):
        return [Quirk(size=random.uniform(1.15, 1.5), drop=max(random.uniform(-0.3, 0.2), 0))]
    if kind > 0.95:
        changes = random.standard_normal((_LETTERS, 3)) * random.uniform(0, (0.1, 11, 0.1))
        return [Quirk(float(np.exp(size)), turn, drop) for size, turn, drop in changes.tolist()]
    if kind > 0.92:
        return [Quirk(strength=strength) for strength in random.uniform(0.35, 1, _LETTERS).tolist()]
    return []
