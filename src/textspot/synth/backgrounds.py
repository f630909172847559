"""What text is drawn on: word-free parts of photos where some are given, and made-up surfaces."""

from collections.abc import Sequence

import cv2
import numpy as np

from textspot.core.arrays import Floats, Pixels, Random
from textspot.core.geometry import resize
from textspot.data.photos import Photos
from textspot.synth.chance import log_uniform, pick

_ATTEMPTS = 8


def random_colour(random: Random) -> Floats:
    """RGB, with the whites, blacks and greys that real signs favour."""
    colour, kind = random.uniform(0, 255, 3), random.random()
    if kind < 0.45:
        return 0.12 * colour + (0, 222)[kind < 0.25]
    return colour if kind < 0.8 else 0.3 * colour + 0.7 * colour[0]


def clouds(random: Random, width: int, height: int, grain: float) -> Floats:
    """Smooth noise of about unit spread, (H, W), that changes every `grain` pixels."""
    coarse = random.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


def draw_clutter(random: Random, pixels: Pixels, count: int) -> None:
    """Lines, frames, discs and rows of marks: things that are not text, but have its edges."""
    height, width = pixels.shape[:2]
    for _ in range(count):
        colour, thickness = random_colour(random).tolist(), int(log_uniform(random, 1, 6))
        x, y, far_x, far_y = (random.random(4) * (width, height, width, height)).astype(int).tolist()
        size, kind = int(log_uniform(random, 3, 50)), random.random()
        if kind < 0.25:
            cv2.line(pixels, (x, y), (far_x, far_y), colour, thickness, cv2.LINE_AA)
        elif kind < 0.5:
            cv2.rectangle(pixels, (x, y), (far_x, far_y), colour, pick(random, [thickness, -1]))
        elif kind < 0.65:
            cv2.circle(pixels, (x, y), size, colour, -1, cv2.LINE_AA)
        elif kind < 0.85:
            corners = random.normal((x, y), size, (int(random.integers(3, 8)), 2)).astype(np.int32)
            cv2.fillPoly(pixels, [corners], colour, cv2.LINE_AA)
        else:
            step = int(log_uniform(random, 4, 24))
            for left in range(x, x + step * int(random.integers(5, 14)), step):
                cv2.rectangle(pixels, (left, y), (left + step // 2, y + size), colour, -1)


class Backgrounds:
    def __init__(self, photos: Sequence[Photos] = ()) -> None:
        self._photos = photos

    def choose(self, random: Random, width: int, height: int) -> Pixels:
        if self._photos and random.random() < 0.85 and (patch := self._patch(random, width, height)) is not None:
            return patch
        shades = clouds(random, width, height, log_uniform(random, 2, 150)) * log_uniform(random, 2, 40)
        pixels = cv2.convertScaleAbs(cv2.merge([shades + float(level) for level in random_colour(random)]))
        draw_clutter(random, pixels, int(random.integers(0, 10)))
        return pixels

    def _patch(self, random: Random, width: int, height: int) -> Pixels | None:
        photos = pick(random, self._photos)
        scene = photos[int(random.integers(len(photos)))]
        taken = [*map(np.concatenate, scene.outlines.ribbons), *scene.outlines.ignored]
        boxes = np.reshape([(*points.min(axis=0), *points.max(axis=0)) for points in taken], (-1, 4))
        full_height, full_width = scene.pixels.shape[:2]
        for _ in range(_ATTEMPTS):
            zoom = min(log_uniform(random, 0.4, 2.5), full_width / width, full_height / height)
            wide, tall = max(int(width * zoom), 1), max(int(height * zoom), 1)
            x, y = int(random.integers(full_width - wide + 1)), int(random.integers(full_height - tall + 1))
            if not ((boxes[:, :2] < (x + wide, y + tall)) & (boxes[:, 2:] > (x, y))).all(axis=1).any():
                return resize(scene.pixels[y : y + tall, x : x + wide], width, height)
        return None
