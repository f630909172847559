"""Scene text: a few signs on a background, straight, slanted, curved, circular or wavy, at any angle."""

import string

import cv2
import numpy as np

from textspot.core.arrays import Floats, Random
from textspot.core.geometry import pixel_box, rotation, scaling, translation
from textspot.synth.backgrounds import random_colour
from textspot.synth.bends import STRAIGHT, Arc, Bend, Wave
from textspot.synth.canvas import Canvas, Placement
from textspot.synth.chance import log_uniform, pick, pick_weighted
from textspot.synth.languages import SHAPED, UNSPACED
from textspot.synth.paint import blend, paint
from textspot.synth.typeset import CAP_HEIGHT, LARGE_CAP_HEIGHT, Block, Voice, set_lines, set_stacked
from textspot.synth.writing import Writing

_SHAPES = {"straight": 50.0, "curved": 24.0, "circular": 12.0, "wavy": 7.0, "stacked": 6.0, "lone": 7.0}
_WORD_HEIGHT_PER_CAP = 1.4
_ATTEMPTS = 4
_TALL = ("vi", "ko", *UNSPACED, *SHAPED)  # their letters need more room between lines


def draw_signs(random: Random, canvas: Canvas, writing: Writing) -> float:
    """Returns the height of the smallest text drawn."""
    side = float(np.sqrt(canvas.pixels[..., 0].size))
    wanted = int(random.integers(2, 4 + int(side) // 100))
    heights = np.clip(random.lognormal(np.log(25 * (side / 256) ** 0.3), 0.6, wanted), 9, 0.55 * side)
    drawn = [height for height in sorted(heights.tolist(), reverse=True) if _draw_sign(random, canvas, writing, height)]
    return min(drawn, default=side)


def _draw_sign(random: Random, canvas: Canvas, writing: Writing, height: float) -> bool:
    voice = Voice.choose(random, writing, cap_height=LARGE_CAP_HEIGHT if height > 48 else CAP_HEIGHT)
    scale = height / _WORD_HEIGHT_PER_CAP / voice.cap_height
    shape = pick_weighted(random, _SHAPES | {"stacked": voice.stacking * _SHAPES["stacked"]})
    size = np.array(canvas.pixels.shape[1::-1])
    block = _compose(random, voice, shape, size.min() / scale * (1.6 if shape == "circular" else 0.9))
    bend = _bend(random, block, shape, voice.cap_height)
    view = _view(random, block, shape, scale)
    extent = Placement(block, view, bend).footprint()
    for _ in range(_ATTEMPTS):
        corner = random.random(2) * (size - np.ptp(extent, axis=0)) - extent.min(axis=0)
        placement = Placement(block, translation(*corner) @ view, bend)
        if canvas.reserve(placement.footprint(inset=0.25 * voice.cap_height)):
            break
    else:
        return False
    surface, mask = canvas.add(placement)
    if random.random() < 0.45 or cv2.meanStdDev(surface, mask=mask)[1].mean() > 42:
        _draw_plate(random, canvas, placement.footprint(inset=0.25 * voice.cap_height))
    paint(random, surface, mask, height)
    return True


def _compose(random: Random, voice: Voice, shape: str, room: float) -> Block:
    def fitting_word() -> str:
        return next(
            (t for t in (voice.say(random) for _ in range(6)) if voice.width_of(t) < room), voice.say(random)[:3]
        )

    if shape == "stacked" and len(text := fitting_word()) > 1:
        return set_stacked(random, voice, text)
    if shape in ("lone", "stacked"):
        digit = pick(random, "0123456789" if random.random() < 0.7 else string.ascii_uppercase)
        return set_lines(voice, [[digit if voice.font.draws(digit, voice.cap_height) else fitting_word()[0]]])
    mark = pick(random, "••·*-")
    spacer = (
        [mark] if shape != "straight" and random.random() < 0.2 and voice.font.draws(mark, voice.cap_height) else []
    )
    lines = []
    for _ in range(pick(random, [1, 1, 2, 2, 3, 4] if shape == "straight" else [1, 1, 1, 2])):
        line = [fitting_word()]
        for _ in range(pick(random, [2, 3, 4] if shape == "circular" else [0, 1, 1, 2, 3])):
            if sum(map(voice.width_of, longer := [*line, *spacer, voice.say(random)])) < room:
                line = longer
        lines.append(line)
    leading = random.uniform(1.2 if voice.case is str.upper else 1.45, 2.0) + 0.3 * (voice.language in _TALL)
    return set_lines(voice, lines, leading=leading, align=pick(random, [0, 0.5, 0.5]), by_line=voice.by_line)


def _bend(random: Random, block: Block, shape: str, cap_height: int) -> Bend:
    height, width = block.mask.shape
    if shape in ("curved", "circular"):
        sweep = random.uniform(0.4, 2.2) if shape == "curved" else random.uniform(2.2, 5.8)
        return Arc(max(width / sweep, height / 2 + 1.2 * cap_height) * pick(random, [1, 1, -1]))
    if shape == "wavy":
        wavelength = max(width * random.uniform(0.8, 2.2), 6 * cap_height)
        return Wave(wavelength * random.uniform(0.03, 0.09), 2 * np.pi / wavelength, random.uniform(0, 2 * np.pi))
    return STRAIGHT


def _view(random: Random, block: Block, shape: str, scale: float) -> Floats:
    angle = random.uniform(-180, 180) if random.random() < 0.3 else random.normal(0, 8)
    lean = np.eye(3)
    if random.random() < 0.5:
        lean[0, 1], lean[1, 0] = random.normal(0, 0.12), random.normal(0, 0.18)
        lean[2, :2] = random.uniform(-0.35, 0.35, 2) / max(block.mask.shape)
    stretch = scaling(scale * log_uniform(random, 0.65, 1.25), scale)
    return rotation(angle + 90 * (shape == "stacked")) @ stretch @ lean


def _draw_plate(random: Random, canvas: Canvas, polygon: Floats) -> None:
    left, top, right, bottom = pixel_box(polygon, canvas.pixels.shape)
    mask = np.zeros((bottom - top, right - left), np.uint8)
    cv2.fillPoly(mask, [np.round(polygon - (left, top)).astype(np.int32)], int(random.uniform(200, 256)), cv2.LINE_AA)
    blend(canvas.pixels[top:bottom, left:right], mask, random_colour(random))
