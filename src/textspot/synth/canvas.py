"""A picture being drawn, which keeps the labels of what is put on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Pixels
from textspot.core.geometry import pixel_box, resize, signed_area, transform
from textspot.data.scene import Outlines, Scene
from textspot.synth.bends import STRAIGHT, Bend
from textspot.synth.typeset import Block


@dataclass(frozen=True)
class Placement:
    """A block, moved so that its middle is the origin, then bent, then taken through a homography."""

    block: Block
    matrix: Floats
    bend: Bend = STRAIGHT

    def ribbons_of(self, boxes: Floats) -> Floats:
        """Boxes (N, 4) in the block -> (N, 2, P, 2) in the picture."""
        flat = ribbons.from_quads(boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]) - np.divide(
            self.block.mask.shape[::-1], 2
        )
        return transform(np.stack(self.bend.forward(flat[..., 0], flat[..., 1]), axis=-1), self.matrix)

    def footprint(self, inset: float = 0) -> Floats:
        """The polygon that the whole block covers."""
        height, width = self.block.mask.shape
        return ribbons.boundary(self.ribbons_of(np.array([[inset, inset, width - inset, height - inset]]))[0])

    def mask_in(self, left: int, top: int, right: int, bottom: int) -> Pixels:
        mask = self.block.mask
        height, width = mask.shape
        scale = np.sqrt(abs(signed_area(self.footprint())) / mask.size)
        if scale < 0.75:
            mask = resize(mask, max(round(width * scale * 1.3), 1), max(round(height * scale * 1.3), 1))
        x, y = np.arange(left, right, dtype=np.float32) + 0.5, np.arange(top, bottom, dtype=np.float32)[:, None] + 0.5
        u, v, w = (a * x + (b * y + c) for a, b, c in np.linalg.inv(self.matrix).tolist())
        u, v = self.bend.back(u / w, v / w)
        u, v = (u / width + 0.5) * mask.shape[1] - 0.5, (v / height + 0.5) * mask.shape[0] - 0.5
        return cv2.remap(mask, u.astype(np.float32), v.astype(np.float32), cv2.INTER_LINEAR)


class Canvas:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self._taken = np.zeros(pixels.shape[:2], np.uint8)
        self._ribbons: list[Floats] = []
        self._texts: list[str] = []

    def reserve(self, polygon: Floats) -> bool:
        """Claim an area, unless other text already has some of it."""
        left, top, right, bottom = pixel_box(polygon, self.pixels.shape)
        taken = self._taken[top:bottom, left:right]
        wanted: Pixels = cv2.fillPoly(np.zeros_like(taken), [np.round(polygon - (left, top)).astype(np.int32)], 1)
        if (taken & wanted).any():
            return False
        taken |= wanted
        return True

    def add(self, placement: Placement) -> tuple[Pixels, Pixels]:
        """Record a block's words. Returns the part of the picture to paint, and the ink mask for it."""
        self._ribbons.extend(placement.ribbons_of(placement.block.boxes))
        self._texts.extend(placement.block.texts)
        left, top, right, bottom = pixel_box(placement.footprint(), self.pixels.shape, margin=2)
        return self.pixels[top:bottom, left:right], placement.mask_in(left, top, right, bottom)

    def finish(self, pixels: Pixels) -> Scene:
        """The labels so far, on the final pixels. A word that the frame cuts is marked as ignored."""
        found = np.reshape(self._ribbons, (-1, 2, ribbons.POINTS, 2))
        inner = ribbons.middle(found, 0.6)
        size = pixels.shape[1::-1]
        whole: Floats = np.asarray(((inner >= -1) & (inner <= np.add(size, 1))).all(axis=(1, 2, 3)))
        seen = ((found.max(axis=(1, 2)) > 0) & (found.min(axis=(1, 2)) < size)).all(axis=1)
        texts = tuple(text for text, keep in zip(self._texts, whole, strict=True) if keep)
        cut = tuple(np.clip(ribbons.to_polygon(ribbon), 0, size) for ribbon in found[seen & ~whole])
        return Scene(pixels, Outlines(found[whole], texts, np.ones(len(texts), bool), cut))
