"""Polygons and pictures in the plane.

Points are (x, y) with y downward. Pixel (i, j) covers the square from (i, j) to (i + 1, j + 1).
"""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from textspot.core.arrays import Floats, Pixels, Shapes


def lengths(vectors: Floats) -> Floats:
    """(..., 2) -> (...)."""
    return np.hypot(vectors[..., 0], vectors[..., 1])


def unit(vectors: Floats) -> Floats:
    """(..., 2) -> the same directions at length 1. A zero vector stays zero."""
    return vectors / np.maximum(lengths(vectors), 1e-9)[..., None]


def upward(directions: Floats) -> Floats:
    """(..., 2) -> the direction that is up for text that reads along each."""
    return directions[..., ::-1] * (1, -1)


def signed_area(polygon: Floats) -> float:
    """Positive where the polygon runs clockwise on the screen."""
    return cv2.contourArea(np.asarray(polygon, np.float32), oriented=True)


def shapes_of(polygons: Sequence[Floats]) -> Shapes:
    """Shapely shapes that are safe to intersect. One that crosses itself keeps all that it encloses."""
    rings = [np.resize(polygon, (max(len(polygon), 4), 2)) for polygon in polygons]  # a ring needs four points
    if not rings:
        return np.empty(0, object)
    owners = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
    shapes = shapely.polygons(shapely.linearrings(np.concatenate(rings), indices=owners))
    invalid = ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure", keep_collapsed=False)
    return shapes


def transform(points: Floats, matrix: Floats) -> Floats:
    """Points (..., 2) through a 3×3 homography."""
    moved = points @ matrix[:2, :2].T + matrix[:2, 2]
    return moved / (points @ matrix[2, :2] + matrix[2, 2])[..., None]


def translation(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def scaling(x: float, y: float) -> Floats:
    return np.diag([x, y, 1.0])


def rotation(angle_deg: float) -> Floats:
    """Clockwise on the screen, about the origin."""
    cosine, sine = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def box_corners(left: float, top: float, right: float, bottom: float) -> Floats:
    """(4, 2), clockwise from the top left."""
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def pixel_box(points: Floats, size_hw: tuple[int, ...], margin: float = 0) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the pixels round the points: inside the picture, and never empty."""
    flat = points.reshape(-1, 2)
    xs, ys = flat[:, 0], flat[:, 1]
    left = min(max(int(xs.min() - margin), 0), size_hw[1] - 1)
    top = min(max(int(ys.min() - margin), 0), size_hw[0] - 1)
    right = min(max(int(xs.max() + margin) + 1, left + 1), size_hw[1])
    bottom = min(max(int(ys.max() + margin) + 1, top + 1), size_hw[0])
    return left, top, right, bottom


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize with little aliasing. Exact halvings then one bilinear step are much faster than one area filter."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def shrunk_region(pixels: Pixels, points: Floats, scale: float) -> tuple[Pixels, Floats]:
    """The part of a picture round some points, small enough to sample at `scale` without aliasing.

    Returns it with the homography from the picture to it.
    """
    left, top, right, bottom = pixel_box(points, pixels.shape, margin=2)
    region, matrix = pixels[top:bottom, left:right], translation(-left, -top)
    if scale < 0.7:
        width, height = max(round((right - left) * scale * 1.2), 1), max(round((bottom - top) * scale * 1.2), 1)
        return resize(region, width, height), scaling(width / (right - left), height / (bottom - top)) @ matrix
    return region, matrix


def warp(pixels: Pixels, matrix: Floats, width: int, height: int, fill: tuple[int, int, int] = (0, 0, 0)) -> Pixels:
    """A picture through an affine 3×3 matrix."""
    seen = transform(box_corners(0, 0, width, height), np.linalg.inv(matrix))
    region, to_region = shrunk_region(pixels, seen, float(np.sqrt(width * height / abs(signed_area(seen)))))
    # OpenCV puts whole coordinates at pixel centres.
    centred = translation(-0.5, -0.5) @ matrix @ np.linalg.inv(to_region) @ translation(0.5, 0.5)
    return cv2.warpAffine(region, centred[:2], (width, height), borderValue=fill)


def turn_picture(pixels: Pixels, angle_deg: float) -> tuple[Pixels, Floats]:
    """A picture turned clockwise on a black canvas that holds all of it, and the matrix that moves its points."""
    matrix = rotation(angle_deg)
    corners = transform(box_corners(0, 0, pixels.shape[1], pixels.shape[0]), matrix)
    matrix = translation(*-corners.min(axis=0)) @ matrix
    width, height = np.ceil(np.ptp(corners, axis=0).round(6)).astype(int).tolist()
    return warp(pixels, matrix, width, height), matrix
