"""Ribbons: a word's outline as a top and a bottom edge.

A ribbon is an array (2, P, 2). Both edges run in reading direction, and their points are paired and evenly spaced.
"""

from itertools import combinations

import numpy as np

from textspot.core.arrays import Floats
from textspot.core.geometry import lengths, signed_area, unit

POINTS = 13
STATIONS = np.linspace(0, 1, POINTS)
_LINE_FIT, _CURVE_FIT = (np.vander(STATIONS, n) @ np.linalg.pinv(np.vander(STATIONS, n)) for n in (2, 5))
_PLAINLY_AN_END = 0.3
_HOOK_COSINE = 0.8
_STRAIGHT_TOLERANCE = 0.02  # in heights
# A box of several characters cannot be this many times taller than each character is wide: it is a turned word.
_TALLEST_CHARACTER = 7.0


def _spaced_evenly(edge: Floats) -> Floats:
    travelled = np.concatenate([[0], lengths(np.diff(edge, axis=0)).cumsum()])
    return np.stack([np.interp(STATIONS * travelled[-1], travelled, edge[:, axis]) for axis in (0, 1)], axis=-1)


def from_edges(top: Floats, bottom: Floats) -> Floats:
    """From two polylines in reading direction, of any point counts."""
    return np.stack([_spaced_evenly(top), _spaced_evenly(bottom)])


def from_quads(quads: Floats) -> Floats:
    """(..., 4, 2), clockwise from each word's top left -> (..., 2, P, 2)."""
    starts, ends = quads[..., [0, 3], None, :], quads[..., [1, 2], None, :]
    return starts + (ends - starts) * STATIONS[:, None]


def from_polygon(polygon: Floats, character_count: int) -> tuple[Floats, bool] | None:
    """The ribbon of a label's polygon of any point count, start and winding; None if it has no two ends.

    Also says whether the label shows the reading direction. It does when it starts at the word's top left and runs
    clockwise; otherwise the ribbon is a guess that reads rightward or downward, and may be upside down.
    """
    points = polygon[np.diff(polygon, axis=0, prepend=polygon[-1:]).any(axis=1)]
    if len(points) < 4 or abs(signed_area(points)) < 1:
        return None
    clockwise = signed_area(points) > 0
    if not clockwise:
        points = np.roll(points[::-1], 1, axis=0)
    first, second = _end_sides(points, character_count) if len(points) > 4 else _quad_end_sides(points, character_count)
    ribbon = _between(points, first, second)
    if clockwise and second == len(points) - 1:
        return ribbon, True
    x, y = chord(ribbon)
    return (ribbon if (x if abs(x) > abs(y) / 2 else y) > 0 else turned_over(ribbon)), False


def _between(points: Floats, first: int, second: int) -> Floats:
    """The ribbon that starts at side `second` and ends at side `first`. Side i runs from point i to the next."""
    top = np.concatenate([points[second + 1 :], points[: first + 1]])
    bottom = points[first + 1 : second + 1][::-1]
    if len(top) != len(bottom):
        for _ in range(2):  # each end in turn
            top, bottom = _unhooked(top, bottom)[::-1], _unhooked(bottom, top)[::-1]
    return from_edges(top, bottom)


def _unhooked(edge: Floats, other: Floats) -> Floats:
    """Where a labeller rounded a corner, an edge's last side is really part of the end: go straight on instead."""
    if len(edge) < 3:
        return edge
    hook, before, opposite = edge[-1] - edge[-2], unit(edge[-2] - edge[-3]), unit(other[-1] - other[-2])
    across = other[-1] - edge[-2]
    turns_away = max(unit(hook) @ before, unit(hook) @ opposite) < _HOOK_COSINE
    if turns_away and unit(hook) @ unit(across) > 0.5 and lengths(hook) < 1.2 * lengths(across):
        return np.concatenate([edge[:-1], [edge[-2] + before * max(hook @ before, 1e-6)]])
    return edge


def _quad_end_sides(points: Floats, character_count: int) -> tuple[int, int]:
    sides = lengths(np.roll(points, -1, axis=0) - points)
    tallness = (sides[1] + sides[3]) / (sides[0] + sides[2])
    turned = character_count > 1 and tallness > 1.6 and tallness * character_count > _TALLEST_CHARACTER
    return (0, 2) if turned else (1, 3)


def _end_sides(points: Floats, character_count: int) -> tuple[int, int]:
    """The two sides where the outline turns back on itself, with edges between them that keep their distance."""
    count = len(points)
    directions = unit(np.diff(np.concatenate([points[-1:], points, points[:2]]), axis=0))
    turning_back = 1 + (directions[:-2] * directions[2:]).sum(axis=1)  # for each side; 0 at an end
    if count % 2 == 0:  # most labels are two edges of as many points, and plainly so: spare them the search
        by_edge = turning_back.reshape(2, -1)
        if by_edge[:, -1].max() < min(by_edge[:, :-1].min(), _PLAINLY_AN_END):
            return count // 2 - 1, count - 1

    def cost(sides: tuple[int, int]) -> float:
        ribbon = _between(points, *sides)
        gaps = lengths(ribbon[0] - ribbon[1])
        stubbiness = gaps.mean() / max(length(ribbon), 1e-6) * min(character_count, 4) / 4
        convention = 0.1 * (sides[1] == count - 1) + 0.5 * (sides == (count / 2 - 1, count - 1))
        return float(turning_back[list(sides)].sum() + 2 * gaps.std() / gaps.mean() + stubbiness - convention)

    likeliest = {*np.argsort(turning_back)[:6].tolist(), count // 2 - 1, count - 1}
    return min((sides for sides in combinations(sorted(likeliest), 2) if 1 < sides[1] - sides[0] < count - 1), key=cost)


def to_polygon(ribbon: Floats) -> Floats:
    """Clockwise from the word's top left: four points for a straight word, fourteen for a curved one."""
    return boundary(ribbon[:, :: POINTS - 1] if is_straight(ribbon) else ribbon[:, ::2])


def boundary(ribbons: Floats) -> Floats:
    """(..., 2, P, 2) -> (..., 2 P, 2): every point, clockwise from the top left."""
    return np.concatenate([ribbons[..., 0, :, :], ribbons[..., 1, ::-1, :]], axis=-2)


def is_straight(ribbons: Floats) -> Floats:
    """(..., 2, P, 2) -> (...)."""
    chords = unit(ribbons[..., -1:, :] - ribbons[..., :1, :])
    offsets = ribbons - ribbons[..., :1, :]
    bulges = np.abs(offsets[..., 0] * chords[..., 1] - offsets[..., 1] * chords[..., 0])
    return bulges.max(axis=(-1, -2)) <= _STRAIGHT_TOLERANCE * height(ribbons)


def centre_line(ribbons: Floats) -> Floats:
    """(..., 2, P, 2) -> (..., P, 2)."""
    return (ribbons[..., 0, :, :] + ribbons[..., 1, :, :]) / 2


def chord(ribbons: Floats) -> Floats:
    """(..., 2, P, 2) -> (..., 2): from the word's start to its end."""
    return (ribbons[..., -1, :] - ribbons[..., 0, :]).sum(axis=-2) / 2


def length(ribbons: Floats) -> Floats:
    """(..., 2, P, 2) -> (...)."""
    centre = centre_line(ribbons)
    return lengths(centre[..., 1:, :] - centre[..., :-1, :]).sum(axis=-1)


def height(ribbons: Floats) -> Floats:
    """(..., 2, P, 2) -> (...): the mean distance between paired points."""
    return lengths(ribbons[..., 0, :, :] - ribbons[..., 1, :, :]).sum(axis=-1) / POINTS


def middle(ribbons: Floats, share: float | Floats) -> Floats:
    """The ribbons narrowed about their centre lines, to this share of their height."""
    return ribbons + (ribbons[..., ::-1, :, :] - ribbons) * (1 - share) / 2


def joined(first: Floats, second: Floats) -> Floats:
    """One smooth ribbon over two neighbours in a line."""
    top, bottom = np.concatenate([first[:, : POINTS * 3 // 4], second[:, POINTS // 4 :]], axis=1)  # ends may overlap
    both = from_edges(top, bottom)
    straight = _LINE_FIT @ both
    return straight if np.abs(both - straight).max() < 0.15 * height(both) else smoothed(both)


def smoothed(ribbon: Floats) -> Floats:
    """With each edge fitted by a polynomial, as the detector's outlines are."""
    return _CURVE_FIT @ ribbon


def turned_over(ribbons: Floats) -> Floats:
    """The same outlines, read from the other end."""
    return ribbons[..., ::-1, ::-1, :]


def section(
    ribbons: Floats, along: tuple[float | Floats, float | Floats], across: tuple[float, float] = (0, 1)
) -> Floats:
    """Part of each ribbon, or more than it: 0 to 1 is start to end along it, and top to bottom across it."""
    start, end = np.asarray(along)[..., None, None]
    edges = interpolation(start + (end - start) * STATIONS) @ ribbons
    top = edges[..., :1, :, :]
    return top + np.array(across)[:, None, None] * (edges[..., 1:, :, :] - top)


def interpolation(fractions: Floats) -> Floats:
    """(..., K) -> (..., K, P): weights on an edge's points that give the points at these fractions of its length.

    Fractions outside [0, 1] continue the end segments.
    """
    positions = fractions.ravel() * (POINTS - 1)
    before = np.minimum(np.maximum(positions.astype(int), 0), POINTS - 2)
    weights, rows = np.zeros((len(positions), POINTS)), np.arange(len(positions))
    weights[rows, before + 1] = positions - before
    weights[rows, before] = 1 - (positions - before)
    return weights.reshape(*fractions.shape, POINTS)
