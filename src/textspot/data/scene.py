"""Labelled pictures as training sees them, whether photographed or drawn."""

from dataclasses import dataclass, replace

import numpy as np

from textspot.core import ribbon
from textspot.core.alphabet import spell
from textspot.core.arrays import Floats, Pixels
from textspot.core.geometry import transform
from textspot.data.dataset import LabelledImage


@dataclass(frozen=True)
class Outlines:
    """The words of one picture."""

    ribbons: Floats  # (N, 2, P, 2)
    texts: tuple[str, ...]
    directed: Floats  # (N,): True where the reading direction is known
    ignored: tuple[Floats, ...] = ()  # polygons that are neither words nor background

    @classmethod
    def of(cls, image: LabelledImage) -> "Outlines":
        found, texts, directed, ignored = [], [], [], []
        for word in image.words:
            polygon, text = np.array(word.polygon, float), spell(word.text).strip()
            if word.ignore or not text or (fit := ribbon.from_polygon(polygon, len(text))) is None:
                ignored.append(polygon)
            else:
                found.append(fit[0])
                directed.append(fit[1])
                texts.append(text)
        return cls(np.reshape(found, (-1, 2, ribbon.POINTS, 2)), tuple(texts), np.array(directed, bool), tuple(ignored))

    def moved(self, matrix: Floats) -> "Outlines":
        ignored = tuple(transform(polygon, matrix) for polygon in self.ignored)
        return replace(self, ribbons=transform(self.ribbons, matrix), ignored=ignored)


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    outlines: Outlines
