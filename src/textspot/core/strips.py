"""Strips: words straightened for the reader. Training and reading cut them with the same code."""

from functools import lru_cache

import cv2
import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Pixels
from textspot.core.compact import STRIP_HEIGHT
from textspot.core.geometry import resize, scaling, shrunk_region

# Margins round a word's outline, in heights, so that a tight outline loses no accent or end letter.
MARGIN_ACROSS = 0.08
MARGIN_ALONG = 0.15
_LONGEST_REGION = 32_000  # OpenCV samples by 16-bit coordinates
_COLUMNS_PER_HEIGHT = 27  # a little squeezed, which reads as well and sooner
_EXTRA_COLUMNS = 14  # gives the narrow letters of short, foreshortened words a step each
# Weighs a strip's middle rows against its outer ones.
_MIDDLE_ROWS = -np.cos(2 * np.pi * (np.arange(STRIP_HEIGHT, dtype=np.float32) + 0.5) / STRIP_HEIGHT)


def end_margin(ribbon: Floats) -> Floats:
    """The margin at each end, as a share of the word's length. This and the next three take one ribbon or many."""
    return MARGIN_ALONG / np.maximum(aspect(ribbon), 1e-6)


def with_margins(ribbon: Floats) -> Floats:
    along = end_margin(ribbon)
    return ribbons.section(ribbon, (-along, 1 + along), (-MARGIN_ACROSS, 1 + MARGIN_ACROSS))


def aspect(ribbon: Floats) -> Floats:
    return ribbons.length(ribbon) / np.maximum(ribbons.height(ribbon), 1e-6)


def natural_width(ribbon: Floats) -> Floats:
    """Columns for a ribbon's strip."""
    return _COLUMNS_PER_HEIGHT * aspect(ribbon) + _EXTRA_COLUMNS


@lru_cache(maxsize=512)
def _column_weights(width: int) -> Floats:
    return ribbons.interpolation((np.arange(width) + 0.5) / width).astype(np.float32)


@lru_cache(maxsize=64)
def _row_fractions(height: int) -> Floats:
    return ((np.arange(height, dtype=np.float32) + 0.5) / height)[:, None]


def straighten(pixels: Pixels, ribbon: Floats, width: int, height: int = STRIP_HEIGHT) -> Pixels:
    """What lies between a ribbon's edges, as (height, width) with the picture's channels."""
    region, to_region = shrunk_region(pixels, ribbon, height / max(float(ribbons.height(ribbon)), 1e-6))
    if (longest := max(region.shape[:2])) > _LONGEST_REGION:
        size = [max(side * _LONGEST_REGION // longest, 1) for side in region.shape[1::-1]]
        region, to_region = resize(region, *size), scaling(*np.divide(size, region.shape[1::-1])) @ to_region
    local = ribbon * to_region.diagonal()[:2] + (to_region[:2, 2] - 0.5)  # OpenCV counts from pixel centres
    top, bottom = (_column_weights(width) @ local.astype(np.float32)).reshape(2, -1)
    positions = (top + _row_fractions(height) * (bottom - top)).reshape(height, width, 2)
    return cv2.remap(region, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def principal_channel(strip: Pixels) -> Floats:
    """RGB (H, W, 3) -> (H, W), along the colour axis that varies most, so that red on green keeps its contrast."""
    colours = strip.astype(np.float32)
    sample = np.ascontiguousarray(colours[2:-2:2, ::2]).reshape(-1, 3)
    _, axes = cv2.PCACompute(sample, None, maxComponents=1)  # type: ignore[call-overload]
    return cv2.transform(colours, axes)


def standardise(strip: Floats) -> Floats:
    """(H, W) of any range -> zero mean and about unit spread, with the middle rows, and so the ink, bright."""
    mean, deviation = cv2.meanStdDev(strip)
    centred = strip.astype(np.float32) - float(mean[0, 0])
    sign = 1 if _MIDDLE_ROWS @ centred.sum(axis=1) >= 0 else -1
    centred *= sign / (float(deviation[0, 0]) + 2)  # the 2 keeps a blank strip's noise small
    return centred
