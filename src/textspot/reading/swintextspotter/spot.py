"""Finds and reads the words of a picture with SwinTextSpotter's three graphs."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats, Indices, Pixels
from textspot.core.paper_input import network_input, resized
from textspot.core.spelling import unspelt
from textspot.core.swintextspotter import PARTS, SIZE_MULTIPLE, STOP, SwinTextSpotterSettings
from textspot.reading.order import Spotted
from textspot.reading.runner import Runner
from textspot.reading.swintextspotter.outlines import distinct, rectangle, trace

_WORDS_AT_ONCE = 8  # bounds the memory
_LIKELY_A_WORD = 0.4

logger = logging.getLogger(__name__)


class Entries(NamedTuple):
    """The detector's K best guesses, best first, and the features to read them from."""

    pyramid: tuple[Floats, Indices]
    scores: Floats  # (K,)
    boxes_xyxy: Floats  # (K, 4), in the resized picture, not clipped
    masks: Floats  # (K, 28, 28)
    queries: Floats  # (K, C)
    picture_boxes_xyxy: Floats  # (K, 4), in the picture as it was given, and clipped to it


class SwinTextSpotterSpotting:
    def __init__(self, runners: Mapping[str, Runner], settings: SwinTextSpotterSettings, alphabet: Alphabet) -> None:
        self._detector, self._recogniser, self._decoder = (runners[part] for part in PARTS)
        self._settings, self._alphabet = settings, alphabet

    def __call__(self, pixels: Pixels) -> list[Spotted]:
        entries = self.detect(pixels)
        if entries.scores[-1] >= max(self._settings.min_score, _LIKELY_A_WORD):
            logger.warning("The picture may have more words than the model's %d entries.", len(entries.scores))
        # Recognition is most of the work, and neither scores nor outlines depend on it, so it comes last.
        outlines = self.outlines(entries)
        words = []
        for (entry, outline), classes in zip(outlines.items(), self.recognise(entries, list(outlines)), strict=True):
            if text := self._text(classes):
                corners = rectangle(outline)
                fit = ribbons.from_polygon(corners[::-1], len(text))  # anticlockwise, as the direction is not known
                ribbon = ribbons.from_quads(corners) if fit is None else fit[0]
                shown = corners if self._settings.outline == "rectangle" else outline
                words.append(Spotted(ribbon, text, float(entries.scores[entry]), shown))
        return words

    def detect(self, pixels: Pixels) -> Entries:
        scaled = resized(pixels, self._settings.short_side, self._settings.longest_side)
        picture, size_hw = network_input([scaled], SIZE_MULTIPLE), np.array([scaled.shape[:2]], np.int64)
        cells, extent, scores, boxes, masks, queries = self._detector(picture, size_hw)
        corner, scaled_corner = (np.tile(image.shape[1::-1], 2) for image in (pixels, scaled))
        return Entries((cells, extent), scores, boxes, masks, queries, (boxes * corner / scaled_corner).clip(0, corner))

    def outlines(self, entries: Entries) -> dict[int, Floats]:
        """By entry, for those that reach the threshold and are not a better entry's word again."""
        traced = [
            (entry, outline)
            for entry in np.flatnonzero(entries.scores >= self._settings.min_score).tolist()
            if (outline := trace(entries.masks[entry], entries.picture_boxes_xyxy[entry])) is not None
        ]
        return dict(traced[index] for index in distinct([outline for _, outline in traced]))

    def recognise(self, entries: Entries, chosen: Sequence[int]) -> Indices:
        """The classes (N, max_length) of the chosen entries, padded with the stop class."""
        classes = np.full((len(chosen), self._settings.max_length), STOP)
        for first in range(0, len(chosen), _WORDS_AT_ONCE):
            some = list(chosen[first : first + _WORDS_AT_ONCE])
            words = entries.boxes_xyxy[some], entries.masks[some], entries.queries[some]
            classes[first : first + len(some)] = self._decode(*self._recogniser(*entries.pyramid, *words))
        return classes

    def _decode(self, memory: Floats, keys: Floats) -> Indices:
        """Greedily, all the words in step. A word that has stopped leaves the batch."""
        classes = np.full((len(keys), self._settings.max_length), STOP)
        going, previous = np.arange(len(keys)), np.full(len(keys), STOP, np.int64)
        state = np.zeros((len(keys), keys.shape[2]), np.float32)
        for step in range(self._settings.max_length):
            logits, state = self._decoder(memory, keys, state, previous)
            classes[going, step] = previous = logits.argmax(axis=1)
            if not (more := previous != STOP).any():
                break
            if not more.all():
                going, previous, memory, keys, state = (rows[more] for rows in (going, previous, memory, keys, state))
        return classes

    def _text(self, classes: Indices) -> str:
        characters = self._alphabet.decode(classes[(classes != STOP) & (classes < self._alphabet.class_count)])
        return unspelt(characters, self._settings.spelling)
