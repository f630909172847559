"""The words of all images side by side, and the overlaps between labels and predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from textspot.core.arrays import Floats, Indices
from textspot.core.result import Word
from textspot.data.dataset import Label
from textspot.scoring.outlines import Outlines

Mask = Indices  # of booleans
_ROWS_AT_ONCE = 512  # bounds the memory that a crowded page takes
_DECIMALS = 10  # coarser than rounding errors, so that exactly one half, and ties, stay exact


class Words:
    """N labels or predictions from I images, in file order."""

    def __init__(
        self, names: Sequence[str], images: Sequence[Sequence[Label | Word]], *, truncate: bool = False
    ) -> None:
        self.names = names
        self._words = list(chain.from_iterable(images))
        self.texts = [word.text for word in self._words]
        self.outlines = Outlines([word.polygon for word in self._words], truncate=truncate)
        counts = np.fromiter(map(len, images), int, len(images))
        self.image = np.repeat(np.arange(len(images)), counts)  # (N,)
        self.spans = [slice(*ends) for ends in pairwise([0, *counts.cumsum().tolist()])]  # (I,)

    def __len__(self) -> int:
        return len(self._words)

    @cached_property
    def ignored(self) -> Mask:
        return np.array([isinstance(word, Label) and word.ignore for word in self._words], bool)

    @cached_property
    def scores(self) -> Floats:
        """A word without a score is taken as certain."""
        return np.array([1.0 if word.score is None else word.score for word in self._words], float)

    @cached_property
    def rounded_scores(self) -> Floats:
        """As thresholds see them. NumPy rounds some halves the other way."""
        return np.array([round(score, 3) for score in self.scores.tolist()], float)

    def per_image(self, indices: Indices, weights: Floats | None = None) -> Floats:
        """(I,): how many of these words each image has, or the sum of their weights."""
        return np.bincount(self.image[indices], weights, len(self.spans))


@dataclass(frozen=True)
class Overlaps:
    """K pairs of a label and a prediction that has over half of its area in it, as all with an IoU above half have."""

    label: Indices
    prediction: Indices
    iou: Floats

    def __getitem__(self, chosen: Indices) -> "Overlaps":
        return Overlaps(self.label[chosen], self.prediction[chosen], self.iou[chosen])

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self.label.tolist(), self.prediction.tolist(), strict=True)

    def __len__(self) -> int:
        return len(self.label)


def find_overlaps(labels: Words, predictions: Words) -> Overlaps:
    """In the labels' order, and for each label in the predictions' order."""
    truths, guesses = labels.outlines, predictions.outlines
    label, prediction = _promising_pairs(labels, predictions)
    shared, own = truths.shared_areas(label, guesses, prediction), guesses.areas[prediction]
    overlaps = Overlaps(label, prediction, (shared / (truths.areas[label] + own - shared)).round(_DECIMALS))
    return overlaps[(shared / own).round(_DECIMALS) > 0.5]


def _promising_pairs(labels: Words, predictions: Words) -> tuple[Indices, Indices]:
    """Pairs in one image whose bounding boxes share enough to hold half of the prediction."""
    truths, guesses = labels.outlines, predictions.outlines
    # Two boxes meet when each of the label's four numbers is below the prediction's.
    starts = np.hstack([truths.lows_xy, -truths.highs_xy]).T.copy()
    ends = np.hstack([guesses.highs_xy, -guesses.lows_xy]).T.copy()
    found = [(np.empty(0, int), np.empty(0, int))]
    for rows, columns in zip(labels.spans, predictions.spans, strict=True):
        for first in range(rows.start, rows.stop, _ROWS_AT_ONCE):
            some = starts[:, first : min(first + _ROWS_AT_ONCE, rows.stop), None]
            row, column = np.nonzero((some < ends[:, None, columns]).all(axis=0))
            found.append((row + first, column + columns.start))
    label, prediction = map(np.concatenate, zip(*found, strict=True))
    lows = np.maximum(truths.lows_xy[label], guesses.lows_xy[prediction])
    highs = np.minimum(truths.highs_xy[label], guesses.highs_xy[prediction])
    areas = guesses.areas[prediction]
    enough = (areas > 0) & ((highs - lows).prod(axis=1) > areas / 2)
    return label[enough], prediction[enough]
