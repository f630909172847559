"""What a camera or scanner does to a picture: uneven light, blur, low resolution, noise and compression."""

from functools import cache

import cv2
import numpy as np

from textspot.core.arrays import Floats, Pixels, Random
from textspot.synth.backgrounds import clouds
from textspot.synth.chance import log_uniform, pick

_NOISE_SIZE = 1 << 20


@cache
def _noise_bank() -> Floats:
    return np.random.default_rng(0).standard_normal(_NOISE_SIZE, np.float32)


def _noise(random: Random, shape: tuple[int, ...]) -> Floats:
    """Slices of one bank of noise are many times cheaper than new noise."""
    size = int(np.prod(shape))
    if size >= _NOISE_SIZE:
        return random.standard_normal(shape, np.float32)
    start = int(random.integers(_NOISE_SIZE - size))
    return _noise_bank()[start : start + size].reshape(shape)


def photograph(random: Random, pixels: Pixels, softness: float) -> Pixels:
    """A worse copy of a grey or RGB picture. `softness` is the size in pixels of the finest detail that may be lost."""
    height, width = pixels.shape[:2]
    if random.random() < 0.3:
        light = 1 + random.uniform(0.05, 0.25) * clouds(random, width, height, log_uniform(random, 16, 200))
        pixels = cv2.multiply(pixels, cv2.merge([light] * 3) if pixels.ndim == 3 else light, dtype=cv2.CV_8U)
    if softness > 1:
        pixels = _blur(random, pixels, softness)
        if random.random() < 0.2:
            pixels = _clipped(random, pixels)
    shrink = random.uniform(1, softness) if softness > 1 and random.random() < 0.7 else 1
    if shrink > 1:
        pixels = cv2.resize(cv2.blur(pixels, (3, 3)) if shrink > 2.2 else pixels, None, fx=1 / shrink, fy=1 / shrink)
    contrast = float(np.mean(cv2.meanStdDev(pixels)[1]))
    if random.random() < 0.5:
        grain = _noise(random, pixels.shape) * (contrast * log_uniform(random, 0.03, 0.3))
        pixels = cv2.add(pixels, grain, dtype=cv2.CV_8U)
    if softness > 1 and random.random() < 0.2:  # cameras sharpen, which leaves a halo along each edge
        strength = random.uniform(0.5, 2)
        pixels = cv2.addWeighted(pixels, 1 + strength, cv2.GaussianBlur(pixels, (0, 0), 1.2), -strength, 0)
    if random.random() < 0.35:
        _, encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 90))])
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))
    return cv2.resize(pixels, (width, height)) if shrink > 1 else pixels


def _clipped(random: Random, pixels: Pixels) -> Pixels:
    """Too much light or too little: blurred strokes swell or thin."""
    gain = random.uniform(1.2, 1.9)
    low, high = float(pixels.min()), float(pixels.max())
    levels = np.clip((np.arange(256) - (fixed := pick(random, [low, high]))) * gain + fixed, low, high)
    return cv2.LUT(pixels, levels.astype(np.uint8))


def _blur(random: Random, pixels: Pixels, softness: float) -> Pixels:
    kind = random.random()
    if kind < 0.45:
        return cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.2, 0.55) * softness)
    if kind < 0.75:  # the camera moved
        reach = round(random.uniform(0.5, 1.1) * softness)
        dx, dy = pick(random, [(1, 0), (1, 0), (1, 0.5), (1, -0.5), (0.7, 0.7), (0.7, -0.7), (0, 0.8)])
        kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
        x, y = round(dx * reach), round(dy * reach)
        cv2.line(kernel, (reach - x, reach - y), (reach + x, reach + y), 1.0)
        return cv2.filter2D(pixels, -1, kernel / kernel.sum())
    return pixels


def photocopy(random: Random, pixels: Pixels, softness: float) -> Pixels:
    """Two tones with ragged edges, and strokes thickened or thinned, as from a fax."""
    soft = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.2, 0.4) * softness)
    low, high = int(soft.min()), int(soft.max())
    grain = (
        clouds(random, pixels.shape[1], pixels.shape[0], max(0.8 * softness, 1))
        * (high - low)
        * random.uniform(0.02, 0.11)
    )
    level = low + (high - low) * random.uniform(0.42, 0.62) + (grain[..., None] if pixels.ndim == 3 else grain)
    return np.clip(128 + (soft - level) * (1500 / max(high - low, 1)), 0, 255).astype(np.uint8)
