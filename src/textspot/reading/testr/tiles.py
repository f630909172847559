"""Reads a picture in pieces when it has more words than the network has queries."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import shapely

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Pixels
from textspot.core.geometry import shapes_of
from textspot.reading.order import Spotted

_CROWDED = 0.85  # of the queries hold a word. Not all of them, as some propose the same word twice
_HALF = 0.6  # of the longer side, so that the two halves share a fifth of it
_MOST_HALVINGS = 6
_SHORTEST_SIDE = 96  # pixels; a piece no longer than this is not halved
_CUT_MARGIN = 0.3  # in heights: a word this near a cut may go on beyond it
_SAME_WORD = 0.5  # of the smaller outline lies in the other

_log = logging.getLogger(__name__)


def read_in_tiles(
    read: Callable[[Pixels], list[Spotted]], pixels: Pixels, queries: int, min_score: float
) -> list[Spotted]:
    """`read(pixels)`, and if that is crowded, the same for each half of the picture, at the same scale."""
    still_crowded = 0

    def read_piece(piece: Pixels, halvings: int) -> list[Spotted]:
        nonlocal still_crowded
        words = read(piece)
        if sum(word.score >= min_score for word in words) < _CROWDED * queries:
            return words
        side = max(piece.shape[:2])
        if halvings == _MOST_HALVINGS or side <= _SHORTEST_SIDE:
            still_crowded += 1
            return words

        axis, length = int(piece.shape[0] > piece.shape[1]), round(_HALF * side)  # axis 0 is x
        whole, cut = [], []
        for start, edge in ((0, length), (side - length, side - length)):
            half = piece[start : start + length] if axis else piece[:, start : start + length]
            shift = start * np.eye(2)[axis]
            found = [replace(word, ribbon=word.ribbon + shift) for word in read_piece(half, halvings + 1)]
            whole.append([word for word in found if not _touches(word, axis, edge)])
            cut.append([word for word in found if _touches(word, axis, edge)])
        # The first reading has the words that are too long for either half. A fragment is better than nothing.
        readings = [*whole, words, *cut]
        sure = [[word for word in reading if word.score >= min_score] for reading in readings]
        unsure = [[word for word in reading if word.score < min_score] for reading in readings]
        return _merged([*sure, *unsure])

    words = read_piece(pixels, 0)
    if still_crowded:
        _log.warning("Words may be missing: %d of the smallest tiles still fill the model's queries.", still_crowded)
    return words


def _touches(word: Spotted, axis: int, edge: int) -> bool:
    margin = _CUT_MARGIN * np.linalg.norm(word.ribbon[0] - word.ribbon[1], axis=1).mean()
    return word.ribbon[..., axis].min() - margin <= edge <= word.ribbon[..., axis].max() + margin


def _merged(readings: Sequence[list[Spotted]]) -> list[Spotted]:
    """Each reading adds the words that no earlier one has."""
    kept: list[Spotted] = []
    taken = shapes_of([])
    for reading in readings:
        shapes = shapes_of([ribbons.boundary(word.ribbon) for word in reading])
        new, old = shapely.STRtree(taken).query(shapes, "intersects")
        shared = shapely.area(shapely.intersection(shapes[new], taken[old]))
        repeats = new[shared > _SAME_WORD * np.minimum(shapely.area(shapes[new]), shapely.area(taken[old]))]
        fresh = np.setdiff1d(np.arange(len(reading)), repeats)
        kept += [reading[index] for index in fresh]
        taken = np.concatenate([taken, shapes[fresh]])
    return kept
