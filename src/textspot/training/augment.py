"""The two papers' changes to a whole training picture: colour, a turn, a crop that cuts no word, and a size."""

from dataclasses import replace

import cv2
import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Pixels, Random
from textspot.core.geometry import scaling, translation, turn_picture
from textspot.core.paper_input import resized
from textspot.data.scene import Outlines, Scene
from textspot.synth.chance import pick
from textspot.training.recipe import Augmentation

_GREY = np.array([0.299, 0.587, 0.114])
_LEAST_CROP = 0.1  # of each side
_LEAST_SIDE = 32  # the backbones' coarsest stride


def augment(random: Random, scene: Scene, changes: Augmentation) -> Scene:
    if random.random() < changes.colour_share:
        scene = replace(scene, pixels=_recoloured(random, scene.pixels))
    is_cropped = random.random() < changes.crop_share
    if is_cropped and changes.crop_first:
        scene = crop_between_words(random, scene)
    if random.random() < changes.turn_share:
        pixels, matrix = turn_picture(scene.pixels, random.uniform(-1, 1) * changes.greatest_turn_deg)
        scene = Scene(pixels, scene.outlines.moved(matrix))
    if is_cropped and not changes.crop_first:
        scene = crop_between_words(random, scene)
    pixels = resized(scene.pixels, pick(random, changes.short_sides), changes.longest_side)
    size = np.array(pixels.shape[1::-1])
    return Scene(pixels, _inside(scene.outlines.moved(scaling(*size / scene.pixels.shape[1::-1])), size))


def _recoloured(random: Random, pixels: Pixels) -> Pixels:
    """Brightness, contrast and saturation, each times 0.5 to 2."""
    brightness, contrast, saturation = random.uniform(0.5, 2, 3)
    pixels = cv2.convertScaleAbs(pixels, alpha=brightness)
    pixels = cv2.addWeighted(pixels, contrast, pixels, 0, (1 - contrast) * float(pixels.mean()))
    return cv2.transform(pixels, saturation * np.eye(3) + (1 - saturation) * _GREY)


def crop_between_words(random: Random, scene: Scene) -> Scene:
    """A window over a random word's centre, grown until none of its four edge lines crosses a word's box."""
    if not scene.outlines.texts:
        return scene
    size = np.array(scene.pixels.shape[1::-1])
    points = np.clip(ribbons.boundary(scene.outlines.ribbons), 0, size)
    lows, highs = np.floor(points.min(axis=1)), np.ceil(points.max(axis=1))
    extent = np.minimum(np.maximum(np.round(random.uniform(_LEAST_CROP, 1, 2) * size), _LEAST_SIDE), size)
    centre = ((lows + highs) / 2)[random.integers(len(lows))]
    start = np.floor(random.uniform(np.maximum(centre - extent, 0), np.minimum(centre, size - extent)))
    end = start + extent
    while (cut := (lows < start) & (start < highs)).any():
        start = np.where(cut, lows, start).min(axis=0)
    while (cut := (lows < end) & (end < highs)).any():
        end = np.where(cut, highs, end).max(axis=0)
    (left, top), (right, bottom) = start.astype(int), end.astype(int)
    outlines = _inside(scene.outlines.moved(translation(-left, -top)), end - start)
    return Scene(scene.pixels[top:bottom, left:right], outlines)


def _inside(outlines: Outlines, size: Floats) -> Outlines:
    """Clipped to a picture, without what then has no area."""
    found = np.clip(outlines.ribbons, 0, size)
    kept = (np.ptp(found, axis=(1, 2)) > 0.5).all(axis=1)
    texts = tuple(text for text, keep in zip(outlines.texts, kept, strict=True) if keep)
    ignored = (np.clip(polygon, 0, size) for polygon in outlines.ignored)
    return Outlines(found[kept], texts, outlines.directed[kept], tuple(p for p in ignored if np.ptp(p, axis=0).all()))
