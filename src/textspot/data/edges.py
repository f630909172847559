"""A top and a bottom edge for every label, for the formats and drawings that cannot do without."""

import numpy as np

from textspot.core import ribbon
from textspot.core.arrays import Floats
from textspot.core.geometry import box_corners, signed_area, unit, upward
from textspot.data.dataset import Label

_TURNED_BACK = -0.7  # takes 99% of the even, clockwise polygons of Total-Text, and agrees with the search on all


def edges_of(label: Label) -> tuple[Floats, bool]:
    """A label's ribbon, and whether the label shows the reading direction. One without two ends gets its box."""
    points = np.array(label.polygon, float)
    if _is_two_plain_edges(points):
        top, bottom = points.reshape(2, -1, 2)
        return ribbon.from_edges(top, bottom[::-1]), True
    fit = ribbon.from_polygon(points, len(label.text))
    return fit or (ribbon.from_quads(box_corners(*points.min(axis=0), *points.max(axis=0))), False)


def _is_two_plain_edges(points: Floats) -> bool:
    """Most curved labels are a top edge, then a bottom edge of as many points. Searching for their ends is slow."""
    count = len(points)
    if count < 6 or count % 2 or signed_area(points) < 1:
        return False
    sides = unit(np.diff(np.concatenate([points[-1:], points, points[:2]]), axis=0))
    onward = (sides[:-2] * sides[2:]).sum(axis=1).reshape(2, -1)  # -1 where the outline turns back round a side
    return bool(onward[:, -1].max() < min(onward[:, :-1].min(), _TURNED_BACK) and sides.any(axis=1).all())


def enclosing_quad(label: Label) -> Floats:
    """(4, 2): the rectangle round a word that lies along it, clockwise from its top left."""
    along = unit(ribbon.chord(edges_of(label)[0]))
    axes = np.stack([along, -upward(along)]) if along.any() else np.eye(2)
    local = np.array(label.polygon) @ axes.T
    return box_corners(*local.min(axis=0), *local.max(axis=0)) @ axes
