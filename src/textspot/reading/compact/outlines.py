"""The detector's maps, turned into a ribbon for each word."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from textspot.core import compact
from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats
from textspot.core.geometry import lengths, unit, upward

CORE_THRESHOLD = 0.33
_LEAST_CELLS = 3
_LEAST_CONFIDENCE = 0.5
_STRAIGHT_BULGE = 0.1  # in heights: a centre line that strays less than this from straight is straight
_ARC_COHERENCE = 0.85  # where directions agree less than this, the word turns by about 55° or more


@dataclass(frozen=True, slots=True)
class Outline:
    ribbon: Floats
    confidence: float  # that this is a word
    upness: float  # from 0 to 1: how sure the detector is that the ribbon is not upside down


@dataclass(frozen=True, slots=True)
class _Frame:
    """A core's cells, measured along and across a guide: a line or a circle."""

    along: Floats
    across: Floats  # upward, for text that reads the way `along` grows
    up: Floats  # (2,) or (cells, 2)
    place: Callable[[Floats, Floats], Floats]  # from along and across, back to points


def find_outlines(core_logits: Floats, geometry: Floats) -> list[Outline]:
    """From core logits (H/2, W/2) and geometry (C, H/4, W/4). Ribbons are in the pixels that the detector saw."""
    inside = core_logits > np.log(CORE_THRESHOLD / (1 - CORE_THRESHOLD))
    _, labels = cv2.connectedComponents(inside.view(np.uint8), connectivity=4)
    cells = np.flatnonzero(inside)
    owners = labels.ravel()[cells]
    rows, columns = np.divmod(cells[np.argsort(owners, kind="stable")], inside.shape[1])
    chances = 1 / (1 + np.exp(-core_logits[rows, columns].astype(float)))
    points = (np.stack([columns, rows], axis=1) + 0.5) * compact.CORE_STRIDE
    ratio = compact.GEOMETRY_STRIDE // compact.CORE_STRIDE
    features = geometry[:, rows // ratio, columns // ratio].T.astype(float)
    ends = np.bincount(owners).cumsum().tolist()
    cores = (slice(start, end) for start, end in itertools.pairwise(ends) if end - start >= _LEAST_CELLS)
    return [
        _trace(points[core], chances[core], features[core])
        for core in cores
        if chances[core].mean() >= _LEAST_CONFIDENCE
    ]


def _trace(points: Floats, chances: Floats, features: Floats) -> Outline:
    weights = chances / chances.sum()
    mean = weights @ features
    height = compact.REFERENCE_HEIGHT * float(np.exp(mean[compact.LOG_HEIGHT]))
    slant = float(mean[compact.SLANT])
    frames = [_line_frame(points, weights, mean[compact.AXIS])]
    coherence = lengths(mean[compact.AXIS]) / max(weights @ lengths(features[:, compact.AXIS]), 1e-6)
    if coherence < _ARC_COHERENCE and np.ptp(frames[0].along) > 1.2 * height:
        frames.append(_circle_frame(points))
    fits = [(frame, *_fit_centre_line(frame, weights, height, slant)) for frame in frames]
    frame, centre, position, _ = min(fits, key=lambda fit: fit[3])

    # Under perspective, one end is taller than the other.
    offset = position - weights @ position
    taper = (weights * offset) @ features[:, compact.LOG_HEIGHT] / max(weights @ offset**2, 1e-6)
    steepest = min(0.12 * np.ptp(frame.along) / height, 0.8)  # a short core is too little to judge by
    heights = height * (1 + np.clip(taper, -steepest, steepest) * (ribbons.STATIONS - weights @ position))
    forward = unit(_TANGENTS @ centre)
    half = heights[:, None] / 2 * (upward(forward) + slant * forward)
    core = np.stack([centre + half, centre - half])

    core_length = max(float(ribbons.length(core)), 1e-6)
    trim = compact.CORE_END_TRIM * min(height / core_length, 1 / (1 - 2 * compact.CORE_END_TRIM))
    ribbon = ribbons.section(core, (-trim, 1 + trim))
    upness = float(weights @ (features[:, compact.UP] * frame.up).sum(axis=1))
    return Outline(ribbon if upness >= 0 else ribbons.turned_over(ribbon), float(chances.mean()), min(abs(upness), 1))


_TANGENTS = np.gradient(np.eye(ribbons.POINTS), axis=0, edge_order=2)


def _line_frame(points: Floats, weights: Floats, doubled_axis: Floats) -> _Frame:
    angle = np.arctan2(doubled_axis[1], doubled_axis[0]) / 2
    forward = np.array([np.cos(angle), np.sin(angle)])
    up, origin = upward(forward), weights @ points
    offsets = points - origin
    return _Frame(offsets @ forward, offsets @ up, up, lambda t, v: origin + t[:, None] * forward + v[:, None] * up)


def _circle_frame(points: Floats) -> _Frame:
    """Clockwise round the circle that fits best, so that up is outward."""
    mean = points.mean(axis=0)
    offsets = points - mean
    squares = (offsets**2).sum(axis=1)
    centre = mean + np.linalg.lstsq(2 * offsets, squares - squares.mean(), rcond=None)[0]
    rays = points - centre
    radii, angles = lengths(rays), np.arctan2(rays[:, 1], rays[:, 0])
    radius, ordered = max(float(radii.mean()), 1.0), np.sort(angles)
    first = ordered[np.diff(ordered, prepend=ordered[-1] - 2 * np.pi).argmax()]  # the word starts after the widest gap

    def place(along: Floats, across: Floats) -> Floats:
        angle = first + along / radius
        return centre + (radius + across)[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)

    return _Frame((angles - first) % (2 * np.pi) * radius, radii - radius, unit(rays), place)


def _fit_centre_line(frame: _Frame, weights: Floats, height: float, slant: float) -> tuple[Floats, Floats, float]:
    """The core's centre line (P, 2), each cell's position on it from 0 to 1, and the mean squared miss."""
    along = frame.along - slant * frame.across
    start, end = along.min() - compact.CORE_STRIDE / 2, along.max() + compact.CORE_STRIDE / 2
    position, aspect = (along - start) / (end - start), (end - start) / height
    # A short core's own shape says less about its direction than the detector's axis does.
    degree = int(np.searchsorted([0.9, 1.6, 4.0, 9.0], aspect))
    basis = np.vander(2 * position - 1, degree + 1, increasing=True)
    weighted = basis.T * weights
    gram, moments = weighted @ basis + 1e-6 * np.eye(degree + 1), weighted @ frame.across
    coefficients = np.linalg.solve(gram, moments)
    miss = float(weights @ (basis @ coefficients - frame.across) ** 2)
    across = _POWERS[:, : degree + 1] @ coefficients
    if degree > 1:
        straight = _POWERS[:, :2] @ np.linalg.solve(gram[:2, :2], moments[:2])
        across = straight if np.abs(across - straight).max() < _STRAIGHT_BULGE * height else across
    return frame.place(start + (end - start) * ribbons.STATIONS, across), position, miss


_POWERS = np.vander(2 * ribbons.STATIONS - 1, 5, increasing=True)
