"""Many polygons at once, and the exact areas that pairs of them share."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import shapely

from textspot.core.arrays import Floats, Indices, Shapes
from textspot.core.errors import LabelError
from textspot.core.geometry import shapes_of

_MOST_POINTS = 48  # the work of `_shared_areas` is quadratic in points, so Shapely takes longer outlines
_PAIRS_AT_ONCE = 512  # keeps the work arrays in the cache
_LEAST_TURN = 1e-6  # square pixels: well above rounding errors


class Outlines:
    """N polygons of any point counts. One that crosses itself is not `valid`, and stands for all that it encloses."""

    def __init__(self, polygons: Sequence[Sequence[Sequence[float]]], *, truncate: bool = False) -> None:
        self._counts = np.fromiter(map(len, polygons), int, len(polygons))
        self._starts = self._counts.cumsum() - self._counts
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(polygons)), float)
        if not self._counts.all() or len(numbers) != 2 * self._counts.sum() or not np.isfinite(numbers).all():
            raise LabelError("A polygon must be a list of (x, y) pairs of finite numbers.")
        self._points = (np.trunc(numbers) if truncate else numbers).reshape(-1, 2)
        self.lows_xy = np.minimum.reduceat(self._points, self._starts)
        self.highs_xy = np.maximum.reduceat(self._points, self._starts)
        self.areas, self.valid = np.zeros(len(polygons)), np.zeros(len(polygons), bool)
        for count in np.unique(self._counts[self._counts > 2]):
            alike = np.flatnonzero(self._counts == count)
            self.areas[alike], self.valid[alike] = _areas_and_validity(self._rings(alike))
        invalid = np.flatnonzero(~self.valid)
        self.areas[invalid] = shapely.area(self._shapes(invalid))

    def polygon(self, index: int) -> Floats:
        """(P, 2)."""
        return self._points[self._starts[index] : self._starts[index] + self._counts[index]]

    def shared_areas(self, mine: Indices, other: "Outlines", theirs: Indices) -> Floats:
        """(K,): the area that each of these polygons shares with its counterpart in `other`."""
        sizes = np.maximum(self._counts[mine], other._counts[theirs])
        ordinary = self.valid[mine] & other.valid[theirs] & (sizes <= _MOST_POINTS)
        areas, odd = np.zeros(len(mine)), ~ordinary
        areas[odd] = shapely.area(shapely.intersection(self._shapes(mine[odd]), other._shapes(theirs[odd])))
        by_size = np.flatnonzero(ordinary)[np.argsort(sizes[ordinary], kind="stable")]
        for start in range(0, len(by_size), _PAIRS_AT_ONCE):
            pairs = by_size[start : start + _PAIRS_AT_ONCE]
            areas[pairs] = _shared_areas(self._rings(mine[pairs]), other._rings(theirs[pairs]))
        return areas

    def _rings(self, indices: Indices) -> Floats:
        """(K, P + 1, 2): closed, and padded with their first points."""
        counts = self._counts[indices, None]
        steps = np.arange(counts.max() + 1)
        return self._points.take(self._starts[indices, None] + np.where(steps < counts, steps, 0), axis=0)

    def _shapes(self, indices: Indices) -> Shapes:
        return shapes_of([self.polygon(index) for index in indices])


def _cross(first: Floats, second: Floats) -> Floats:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def _areas_and_validity(rings: Floats) -> tuple[Floats, Indices]:
    """(K, P + 1, 2) -> (K,), (K,)."""
    edges = np.diff(rings, axis=1)
    valid = np.zeros(len(rings), bool)
    if edges.shape[1] <= 4:  # so few corners that all turn one way cannot cross: most words need no more checking
        turns = _cross(edges, np.roll(edges, 1, axis=1))
        valid[:] = (turns > _LEAST_TURN).all(axis=1) | (turns < -_LEAST_TURN).all(axis=1)
    valid[~valid] = shapely.is_valid(shapely.polygons(rings[~valid]))
    return np.abs(_cross(rings[:, :-1] - rings[:, :1], edges).sum(axis=1)) / 2, valid


def _shared_areas(first: Floats, second: Floats) -> Floats:
    """Valid closed rings (K, A + 1, 2) and (K, B + 1, 2) -> (K,). Many times faster than building the intersections.

    A polygon is a signed sum of the regions under its edges, so two polygons share a signed sum, over pairs of edges,
    of the region under both. All of that cancels but half the area between the two edges. Edges that touch or
    coincide are no special case.
    """
    (lows_a, highs_a, edges_a), (lows_b, highs_b, edges_b) = _edges(first), _edges(second)
    facing = (lows_a[:, :, None] < highs_b[:, None]) & (lows_b[:, None] < highs_a[:, :, None])  # (K, A, B)
    a, edge_b = np.divmod(np.flatnonzero(facing), facing.shape[2])
    pair = a // facing.shape[1]
    b = pair * facing.shape[2] + edge_b
    left, right = np.maximum(lows_a.take(a), lows_b.take(b)), np.minimum(highs_a.take(a), highs_b.take(b))
    (xa, ya, slope_a, sign_a), (xb, yb, slope_b, sign_b) = edges_a.take(a, axis=1), edges_b.take(b, axis=1)
    start, end = ((ya - yb) + slope_a * (x - xa) - slope_b * (x - xb) for x in (left, right))  # gaps between the edges
    total = np.abs(start) + np.abs(end)
    mean_gap = total / 2 + np.minimum(start * end, 0) / np.maximum(total, 1e-300)  # less where the edges cross
    return np.abs(np.bincount(pair, sign_a * sign_b * mean_gap * (right - left), len(first))) / 2


def _edges(rings: Floats) -> tuple[Floats, Floats, Floats]:
    """Each edge's least and greatest x, (K, P) each; and its first x and y, slope and direction along x, (4, K P)."""
    x, y = rings[..., 0], rings[..., 1]
    run = np.diff(x)
    lines = np.stack([x[:, :-1], y[:, :-1], np.diff(y) / np.where(run, run, 1), np.sign(run)])
    return np.minimum(x[:, :-1], x[:, 1:]), np.maximum(x[:, :-1], x[:, 1:]), lines.reshape(4, -1)
