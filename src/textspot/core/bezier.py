"""Cubic Bezier curves, as ABCNet's labels and TESTR's Bezier head give a word's two edges."""

import numpy as np

from textspot.core import ribbon
from textspot.core.arrays import Floats


def bernstein(t: Floats) -> Floats:
    """(K,) -> (K, 4): the weights of a cubic curve's control points."""
    return np.stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3], axis=-1)


TO_RIBBON = bernstein(ribbon.STATIONS)  # (P, 4)
_ENDS = np.eye(ribbon.POINTS)[[0, -1]]
_INNER = np.linalg.pinv(TO_RIBBON[:, 1:3]) @ (np.eye(ribbon.POINTS) - TO_RIBBON[:, ::3] @ _ENDS)
FROM_RIBBON = np.vstack([_ENDS[0], _INNER, _ENDS[1]])  # (4, P): least squares, with the ends held in place
