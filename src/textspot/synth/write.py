"""Drawn pictures, saved as a dataset folder."""

from pathlib import Path
from typing import Literal

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Pixels, Random
from textspot.core.geometry import box_corners
from textspot.data.dataset import Label
from textspot.data.numbered import write_numbered
from textspot.synth.backgrounds import Backgrounds
from textspot.synth.scenes import draw_scene
from textspot.synth.strips import StripMaker
from textspot.synth.writing import Writing

Content = Literal["mixed", "signs", "page", "screen", "empty", "strips"]


def write_dataset(
    folder: Path,
    writing: Writing,
    backgrounds: Backgrounds,
    *,
    count: int,
    content: Content = "mixed",
    size_wh: tuple[int, int] = (640, 480),
    seed: int = 0,
) -> None:
    """Write labelled pictures into a new or empty folder. A seed fixes the result, given the fonts."""
    drawn = (_draw(np.random.default_rng([seed, n]), writing, backgrounds, content, size_wh) for n in range(count))
    write_numbered(folder, drawn, ".png", compress_level=1)


def _draw(
    random: Random, writing: Writing, backgrounds: Backgrounds, content: Content, size_wh: tuple[int, int]
) -> tuple[Pixels, list[Label]]:
    if content == "strips":
        strip, text = StripMaker(random, writing, backgrounds)()
        size = strip.shape[1], strip.shape[0]
        return strip, [_label(box_corners(0, 0, *size), text, size)] if text else []
    scene = draw_scene(random, writing, backgrounds, size_wh, None if content == "mixed" else content)
    outlines = scene.outlines
    words = zip(map(ribbons.to_polygon, outlines.ribbons), outlines.texts, strict=True)
    return scene.pixels, [_label(*word, size_wh) for word in [*words, *((cut, "") for cut in outlines.ignored)]]


def _label(polygon: Floats, text: str, size_wh: tuple[int, int]) -> Label:
    return Label(tuple(map(tuple, np.clip(polygon, 0, size_wh).round(1).tolist())), text, ignore=not text)
