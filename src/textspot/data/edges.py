"""A top and a bottom edge for every label, for the formats and drawings that cannot do without."""

import numpy as np

from textspot.core import ribbon
from textspot.core.arrays import Floats
from textspot.core.geometry import box_corners, unit, upward
from textspot.data.dataset import Label


def edges_of(label: Label) -> tuple[Floats, bool]:
    """A label's ribbon, and whether the label shows the reading direction. One without two ends gets its box."""
    points = np.array(label.polygon, float)
    fit = ribbon.from_polygon(points, len(label.text))
    return fit or (ribbon.from_quads(box_corners(*points.min(axis=0), *points.max(axis=0))), False)


def enclosing_quad(label: Label) -> Floats:
    """(4, 2): the rectangle round a word that lies along it, clockwise from its top left."""
    along = unit(ribbon.chord(edges_of(label)[0]))
    axes = np.stack([along, -upward(along)]) if along.any() else np.eye(2)
    local = np.array(label.polygon) @ axes.T
    return box_corners(*local.min(axis=0), *local.max(axis=0)) @ axes
