"""The maps that the detector should give for a labelled picture, and how much each pixel of them counts."""

import cv2
import numpy as np

from textspot.core import compact
from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Pixels
from textspot.core.geometry import lengths, unit, upward
from textspot.data.scene import Outlines

# Words outside these heights are for a pass at another scale; here they are neither words nor background.
_LEAST_HEIGHT, _GREATEST_HEIGHT = 6.5, 170.0
_GAP_WEIGHT = 3.0  # a few cells that join two cores lose both words
_SUBPIXEL_BITS = 4


def detector_targets(outlines: Outlines, size: int) -> dict[str, Floats]:
    """Targets for a square picture: `core` and `core_weight` at stride 2; `geometry`, `geometry_weight` and
    `small_weight` at stride 4."""
    found = outlines.ribbons
    visible = ((found.max(axis=(1, 2)) > 0) & (found.min(axis=(1, 2)) < size)).all(axis=1)
    found, directed = found[visible], outlines.directed[visible]
    geometry, heights = _segment_geometry(found, directed)
    usable = (heights >= _LEAST_HEIGHT) & (heights <= _GREATEST_HEIGHT)
    # Small and short words are weighted up, or large ones would own the loss.
    weights = np.clip(np.sqrt(4 * compact.REFERENCE_HEIGHT**2 / (heights * ribbons.length(found) + 1)), 0.25, 3)

    fine, coarse = size // compact.CORE_STRIDE, size // compact.GEOMETRY_STRIDE
    core, core_weight = np.zeros((size, size), np.uint8), np.ones((fine, fine), np.float32)
    small, small_weight = np.zeros((2, coarse, coarse), np.float32)
    small_weight += 1
    polygons = ribbons.boundary(found)
    for polygon, weight in zip(polygons[usable], weights[usable], strict=True):
        _fill(core_weight, polygon, compact.CORE_STRIDE, weight)
    core_weight[_gaps(found[usable], heights[usable], fine)] *= _GAP_WEIGHT
    for polygon in [*outlines.ignored, *polygons[~usable]]:
        _fill(core_weight, polygon, compact.CORE_STRIDE, 0)
    for polygon in ribbons.boundary(_cores(found[usable], heights[usable])):
        _fill(core, polygon, 1, 255)
    for polygon, height in zip(polygons, heights, strict=True):
        if height < compact.SMALL_TEXT_HEIGHT:
            _fill(small, polygon, compact.GEOMETRY_STRIDE, 1)
        elif height < 1.25 * compact.SMALL_TEXT_HEIGHT:
            _fill(small_weight, polygon, compact.GEOMETRY_STRIDE, 0)
    for polygon in outlines.ignored:
        is_small = min(cv2.minAreaRect(polygon.astype(np.float32))[1]) < compact.SMALL_TEXT_HEIGHT
        _fill(small if is_small else small_weight, polygon, compact.GEOMETRY_STRIDE, float(is_small))

    soft_core = cv2.resize(core, (fine, fine), interpolation=cv2.INTER_AREA) / np.float32(255)
    owners = _segment_owners(found, usable, coarse)
    maps = np.concatenate([np.zeros((1, compact.GEOMETRY_CHANNELS)), geometry]).astype(np.float32)[owners]
    maps[..., compact.SMALL_TEXT] = small
    geometry_weight = cv2.resize(soft_core * core_weight, (coarse, coarse), interpolation=cv2.INTER_AREA) * (owners > 0)
    return {
        "core": soft_core,
        "core_weight": core_weight,
        "geometry": maps,
        "geometry_weight": geometry_weight,
        "small_weight": small_weight,
    }


def _segment_geometry(found: Floats, directed: Floats) -> tuple[Floats, Floats]:
    """The geometry channels of each ribbon's segments, (N (P - 1), C), and each ribbon's height, (N,)."""
    forward = unit(np.diff(ribbons.centre_line(found), axis=1))  # (N, P - 1, 2)
    rungs = found[:, 0] - found[:, 1]
    rungs, up = (rungs[:, 1:] + rungs[:, :-1]) / 2, upward(forward)
    heights = np.maximum(np.abs((rungs * up).sum(axis=-1)), 1)
    geometry = np.zeros((*heights.shape, compact.GEOMETRY_CHANNELS))
    geometry[..., compact.LOG_HEIGHT] = np.log(heights / compact.REFERENCE_HEIGHT)
    x, y = forward[..., 0], forward[..., 1]
    geometry[..., compact.AXIS] = np.stack([x * x - y * y, 2 * x * y], axis=-1)
    geometry[..., compact.UP] = up * directed[:, None, None]
    geometry[..., compact.SLANT] = np.clip((rungs * forward).sum(axis=-1) / heights, -1.5, 1.5)
    return geometry.reshape(-1, compact.GEOMETRY_CHANNELS), heights.mean(axis=1)


def _cores(found: Floats, heights: Floats) -> Floats:
    """Half a pixel is taken off each side, which filling a polygon gives back."""
    length = np.maximum(ribbons.length(found), 1)
    trim = np.minimum((compact.CORE_END_TRIM * np.minimum(heights, length) + 0.5) / length, 0.48)
    edges = ribbons.section(found, (trim, 1 - trim))
    return ribbons.middle(edges, (compact.CORE_THICKNESS - 1 / heights)[:, None, None, None])


def _gaps(found: Floats, heights: Floats, size: int) -> Pixels:
    """True between neighbours in a line: where two words' middles overlap once both are lengthened."""
    reach = 0.3 * heights / np.maximum(ribbons.length(found), 1)
    edges = ribbons.section(found, (-reach, 1 + reach))
    bands = list(enumerate(ribbons.boundary(ribbons.middle(edges, 0.5)), start=1))
    first, last = np.zeros((2, size, size), np.int32)
    for owners, order in ((last, bands), (first, bands[::-1])):
        for number, band in order:
            _fill(owners, band, compact.CORE_STRIDE, number)
    return first != last


def _segment_owners(found: Floats, usable: Floats, size: int) -> Pixels:
    """For each cell of the geometry map, one more than the index of the segment that covers it."""
    owners = np.zeros((size, size), np.int32)
    middles = ribbons.middle(found, 0.6)  # lines that are set close overlap at their edges
    rungs = lengths(found[:, 0] - found[:, 1])
    uniform = ribbons.is_straight(found) & (np.abs(rungs[:, 0] - rungs[:, -1]) < 0.08 * rungs[:, 0])
    segments = ribbons.POINTS - 1
    for word in np.flatnonzero(usable).tolist():
        step = segments if uniform[word] else 1
        for start in range(0, segments, step):
            quad = middles[word, [0, 0, 1, 1], [start, start + step, start + step, start]]
            _fill(owners, quad, compact.GEOMETRY_STRIDE, 1 + word * segments + start + step // 2)
    return owners


def _fill(target: Floats, polygon: Floats, stride: int, value: float) -> None:
    points = ((polygon / stride - 0.5) * (1 << _SUBPIXEL_BITS) + 0.5).astype(np.int32)
    cv2.fillPoly(target, [points], float(value), cv2.LINE_8, _SUBPIXEL_BITS)
