"""One picture through a TESTR network, and its arrays into words."""

from collections.abc import Mapping

import numpy as np

from textspot.core import bezier
from textspot.core import ribbon as ribbons
from textspot.core.alphabet import Alphabet, spell
from textspot.core.arrays import Floats, Pixels
from textspot.core.paper_input import network_input, resized
from textspot.core.testr import TESTRSettings, class_texts
from textspot.reading.order import Spotted
from textspot.reading.runner import Runner
from textspot.reading.testr.tiles import read_in_tiles

_LIKELY_A_WORD = 0.3  # under a lower threshold, every picture would seem crowded


class TESTRSpotting:
    def __init__(self, runners: Mapping[str, Runner], settings: TESTRSettings, alphabet: Alphabet) -> None:
        self._network, self._settings = runners["network"], settings
        self._texts = class_texts(alphabet.characters)

    def __call__(self, pixels: Pixels) -> list[Spotted]:
        """Words of any score, in no order."""
        settings = self._settings
        scaled = resized(pixels, settings.short_side, settings.longest_side)
        back = np.divide(pixels.shape[1::-1], scaled.shape[1::-1])
        words = read_in_tiles(self._read, scaled, settings.queries, max(settings.min_score, _LIKELY_A_WORD))
        return [Spotted(ribbons.from_edges(*word.ribbon * back), word.text, word.score) for word in words if word.text]

    def _read(self, pixels: Pixels) -> list[Spotted]:
        """One word for each query."""
        scores, points, classes = self._network(network_input([pixels]))
        edges = self._edges(points) * pixels.shape[1::-1]
        texts = (spell("".join(self._texts[index] for index in slots)).strip() for slots in classes.tolist())
        return [Spotted(*word) for word in zip(edges, texts, scores.tolist(), strict=True)]

    def _edges(self, points: Floats) -> Floats:
        """(Q, P, 2) -> (Q, 2, K, 2): the top and the bottom edge, both in reading direction."""
        top, bottom = np.split(points.astype(float), 2, axis=1)
        edges = np.stack([top, bottom[:, ::-1]], axis=1)
        if self._settings.outline == "polygon":
            return edges
        edges[:, :, ::3] = edges[:, :, ::3].clip(0, 1)  # a curve's ends are in the picture; its handles need not be
        return bezier.TO_RIBBON @ edges
