"""From an entry's box and soft mask to its outline in the picture."""

import math

import cv2
import numpy as np
import shapely

from textspot.core.arrays import Floats, Pixels
from textspot.core.geometry import shapes_of, signed_area

_FOREGROUND = 0.5
_GREATEST_SIDE = 2048  # a box that is longer is sampled at fewer points than it has pixels
_SAME_WORD_IOU = 0.5
_TOLERANCE = 0.75  # in samples; enough to take the steps out of a slanted edge


def paste(mask: Floats, box_xyxy: Floats) -> tuple[Pixels, Floats, int]:
    """The mask stretched over its box: 1 on the word, with its top left corner in the picture and its pixel size."""
    step = max(math.ceil((box_xyxy[2:] - box_xyxy[:2]).max() / _GREATEST_SIDE), 1)

    def weights(start: float, end: float, cells: int) -> Floats:
        centres = np.arange(math.floor(start), math.ceil(end), step) + step / 2
        positions = cells * (centres - start) / (end - start) - 0.5
        return np.maximum(1 - np.abs(positions[:, None] - np.arange(cells)), 0).astype(np.float32)

    left, top, right, bottom = box_xyxy.tolist()
    stretched = weights(top, bottom, mask.shape[0]) @ mask @ weights(left, right, mask.shape[1]).T
    return (stretched >= _FOREGROUND).astype(np.uint8), np.floor(box_xyxy[:2]), step


def trace(mask: Floats, box_xyxy: Floats) -> Floats | None:
    """Round the mask's largest piece, clockwise from the top left. None if it has no piece with an area."""
    if not (box_xyxy[2:] > box_xyxy[:2]).all():
        return None
    pixels, corner, step = paste(mask, box_xyxy)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or not cv2.contourArea(largest):
        return None
    # A contour joins the centres of pixels, and may touch itself.
    shape = shapes_of([largest[:, 0] + 0.5])[0].buffer(0.5, join_style="mitre")
    piece = max(shapely.get_parts(shape), key=shapely.area)
    ring = shapely.Polygon(piece.exterior).simplify(_TOLERANCE).exterior
    return _from_top_left(shapely.get_coordinates(ring)[:-1] * step + corner)


def rectangle(outline: Floats) -> Floats:
    """(4, 2): the least rectangle round an outline, clockwise from the top left."""
    return _from_top_left(cv2.boxPoints(cv2.minAreaRect(outline.astype(np.float32))).astype(float))


def _from_top_left(polygon: Floats) -> Floats:
    clockwise = polygon if signed_area(polygon) > 0 else polygon[::-1]
    return np.roll(clockwise, -clockwise.sum(axis=1).argmin(), axis=0)


def distinct(outlines: list[Floats]) -> list[int]:
    """Of outlines given best first, those that no better one mostly covers."""
    shapes = shapes_of(outlines)
    kept: list[int] = []
    for index, shape in enumerate(shapes):
        shared = shapely.area(shapely.intersection(shapes[kept], shape))
        if not (shared > _SAME_WORD_IOU * (shapely.area(shapes[kept]) + shape.area - shared)).any():
            kept.append(index)
    return kept
