"""Whole labelled pictures of each kind."""

from typing import Literal

import numpy as np

from textspot.core.arrays import Random
from textspot.data.scene import Scene
from textspot.synth import camera
from textspot.synth.backgrounds import Backgrounds, random_colour
from textspot.synth.canvas import Canvas
from textspot.synth.chance import pick_weighted
from textspot.synth.pages import draw_page
from textspot.synth.signs import draw_signs
from textspot.synth.writing import Writing

Kind = Literal["signs", "page", "screen", "empty"]
MIX: dict[Kind, float] = {"signs": 60, "page": 19, "screen": 16, "empty": 5}


def draw_scene(
    random: Random, writing: Writing, backgrounds: Backgrounds, size_wh: tuple[int, int], kind: Kind | None = None
) -> Scene:
    """A picture of the given kind, or of a random one."""
    kind = kind or pick_weighted(random, MIX)
    width, height = size_wh
    if kind in ("signs", "empty"):
        canvas = Canvas(backgrounds.choose(random, width, height))
        smallest = draw_signs(random, canvas, writing) if kind == "signs" else 20
        return canvas.finish(camera.photograph(random, canvas.pixels, min(smallest / 11, 3)))
    light = kind == "page" or random.random() < 0.5
    paper = np.minimum(random.uniform(215, 280) + random.normal(0, 5, 3), 255) if light else random_colour(random)
    canvas = Canvas(np.tile(paper.astype(np.uint8), (height, width, 1)))
    cap_height = draw_page(random, canvas, writing, screen=kind == "screen")
    pixels = canvas.pixels
    if kind == "page":
        if cap_height > 8 and random.random() < 0.35:
            darkened = np.clip(1.7 * pixels.min(axis=2) - 0.7 * paper.min(), 0, 255).astype(np.uint8)  # keeps pale ink
            pixels = np.dstack([camera.photocopy(random, darkened, 1.2)] * 3)
        pixels = camera.photograph(random, pixels, cap_height / 8)
    return canvas.finish(pixels)
