"""Drawn words as the reader gets them: straightened, in one channel, with the outline a little off."""

import cv2
import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core import strips
from textspot.core.arrays import Floats, Pixels, Random
from textspot.core.compact import STRIP_HEIGHT
from textspot.core.geometry import box_corners, upward
from textspot.synth import camera
from textspot.synth.backgrounds import Backgrounds, clouds
from textspot.synth.chance import log_uniform, pick, pick_weighted
from textspot.synth.languages import UNSPACED
from textspot.synth.paint import paint
from textspot.synth.typeset import Block, Voice, set_lines, set_stacked, underline_some
from textspot.synth.writing import Writing

_KINDS = {"alone": 52.0, "in a line": 33.0, "phrase": 10.0, "stacked": 3.0, "no text": 3.0}
_LINE_KINDS = _KINDS | {"in a line": 5.0, "phrase": 38.0}
_BOW = 1 - (2 * ribbons.STATIONS - 1) ** 2
_WAVE = np.sin(2 * np.pi * ribbons.STATIONS)
_SHAPES = np.stack([np.ones(ribbons.POINTS), 2 * ribbons.STATIONS - 1, _BOW - 0.6, _WAVE])  # shift, tilt, bow, wave
_TEXTURE_SIZE = (384, 192)
_TEXTURE_USES = 40
_LEAST_LIKENESS = 0.72  # a correlation


def jitter(random: Random, ribbon: Floats, amount: float = 1.0) -> Floats:
    """A word's ribbon with its margins, moved about as much as the detector's outlines are off."""
    height, length = float(ribbons.height(ribbon)), max(float(ribbons.length(ribbon)), 1e-6)
    errors = random.standard_normal(17) * (amount * random.uniform(0.4, 1.4))
    start, end = (strips.MARGIN_ALONG + np.maximum(0.11 * errors[:2], -0.22)) * height / length
    ribbon = ribbons.section(ribbon, (-start, 1 + end), (-strips.MARGIN_ACROSS, 1 + strips.MARGIN_ACROSS))
    up = ribbon[0] - ribbon[1]
    room = min(length / height / 3, 1)  # a short word's outline cannot bend or tilt as far
    both = (errors[2:6] * (0.035, 0.05 * room, 0.06 * room, 0.02 * room)) @ _SHAPES
    apart = (errors[6:8] * (0.055, 0.025)) @ _SHAPES[:2]
    lean = (errors[8:10] * (0.07, 0.04)) @ _SHAPES[:2]
    spread = apart[:, None] * up - lean[:, None] * upward(up)
    return ribbon + both[:, None] * up + np.stack([spread, -spread])


def jittered_width(random: Random, ribbon: Floats) -> int:
    return max(round(float(strips.natural_width(ribbon)) * random.lognormal(0, 0.14)), 16)


def unevenly(random: Random, ribbon: Floats) -> Floats:
    """Letters crowd to one end and lean under perspective, and fan and bow where an arc was straightened."""
    crowded = ribbons.STATIONS + random.normal(0, 0.04) * _BOW
    fan = random.normal(0, 0.12) * ribbons.height(ribbon) / ribbons.length(ribbon) * _WAVE
    ribbon = ribbons.interpolation(np.stack([crowded + fan, crowded - fan])) @ ribbon
    up = ribbon[0] - ribbon[1]
    lean = random.normal(0, 0.09) * upward(up)
    return ribbon + np.stack([lean, -lean]) + random.normal(0, 0.08) * (_BOW - 0.6)[:, None] * up


def cross(random: Random, strip: Pixels) -> None:
    """An underline, a sign's edge, or a wire in front."""
    width = strip.shape[1]
    shade, kind = float(pick(random, [strip.min(), strip.max(), random.uniform(0, 255)])), random.random()
    if kind < 0.6:
        y = int(pick(random, [0, 2, 26, 28, 29, 31]))
        cv2.line(strip, (0, y), (width, y + int(random.integers(-1, 2))), shade, pick(random, [1, 2]), cv2.LINE_AA)
    elif kind < 0.85:
        x, y, far_x, far_y = (random.random(4) * (width, STRIP_HEIGHT, width, STRIP_HEIGHT)).astype(int).tolist()
        cv2.line(strip, (x, y), (far_x, far_y), shade, 1, cv2.LINE_AA)
    else:  # worn paint
        strip[clouds(random, width, STRIP_HEIGHT, 3) > 1.1] = np.median(strip)


def still_legible(random: Random, strip: Pixels, softness: float) -> Pixels:
    """A worse copy, but not one that has lost the letters: a reader that must guess them learns to invent."""
    worse = camera.photograph(random, strip, softness)
    before, after = ((rows - rows.mean(axis=1, keepdims=True, dtype=np.float32)).ravel() for rows in (strip, worse))
    is_alike = before @ after >= _LEAST_LIKENESS * np.sqrt((before @ before) * (after @ after))
    return worse if is_alike else camera.photograph(random, strip, softness / 2)


class StripMaker:
    """Draws one grey strip after another from a random generator."""

    def __init__(self, random: Random, writing: Writing, backgrounds: Backgrounds) -> None:
        self._random, self._writing, self._backgrounds = random, writing, backgrounds
        self._textures: list[Pixels] = []

    def __call__(self) -> tuple[Pixels, str]:
        random = self._random
        kind = pick_weighted(random, _LINE_KINDS if self._writing.by_line else _KINDS)
        if kind == "no text":
            return camera.photograph(random, self._texture(int(log_uniform(random, 32, 160))), 2), ""
        voice = Voice.choose(random, self._writing, prose=kind != "stacked" and random.random() < 0.26)
        if voice.language in UNSPACED:  # a token is a line already
            kind = "stacked" if random.random() < 0.15 else "alone"
        block, box, text = self._set(voice, kind)
        if voice.prose and random.random() < 0.15:
            underline_some(random, block, voice.cap_height)
        ribbon = jitter(random, ribbons.from_quads(box_corners(*box)), 0.8 if voice.prose else 1.15)
        if not voice.prose and random.random() < 0.4:
            ribbon = unevenly(random, ribbon)
        squeeze = random.lognormal(-0.04, 0.22)  # seen from the side, or set narrow or wide
        width = max(round(jittered_width(random, ribbon) * squeeze), 7 * len(text) + 8)
        mask = strips.straighten(self._with_neighbours(block, box), ribbon, width)
        if not voice.prose and random.random() < 0.15:  # signs are bolder than most fonts
            mask = cv2.dilate(mask, np.ones((2, 2), np.uint8))
        strip = self._surface(width, plain=voice.prose)
        paint(random, strip, mask, 10 if voice.prose else STRIP_HEIGHT)
        if random.random() < 0.12:
            cross(random, strip)
        if not voice.prose and random.random() < 0.03:  # part of the sign is in other colours
            cut = int(random.integers(width))
            strip[:, cut:] = 255 - strip[:, cut:]
        if voice.prose and random.random() < 0.3:
            strip = camera.photocopy(random, strip, random.uniform(2, 4.2))
        # Narrow letters survive less blur.
        softness = min(pick(random, [1, 1.3, 1.6, 2.2, 2.8, 3.4, 4.4]), 0.26 * width / len(text))
        return still_legible(random, strip, softness), text

    def _set(self, voice: Voice, kind: str) -> tuple[Block, Floats, str]:
        random = self._random
        words = (voice.say(random) for _ in range(5))
        if kind == "stacked" and voice.stacking and (text := next((t for t in words if t.isalnum() and t[1:]), "")):
            block = set_stacked(
                random, voice, text.upper() if voice.font.draws(text.upper(), voice.cap_height) else text
            )
            return block, block.boxes[0], block.texts[0]
        line = [
            voice.say(random)
            for _ in range({"alone": 1, "stacked": 1, "in a line": 3}.get(kind, pick(random, [2, 2, 2, 3])))
        ]
        if kind == "in a line":
            block = set_lines(voice, [[line[0][-2:], line[1], line[2][:2]]])
            return block, block.boxes[1], block.texts[1]
        block = set_lines(voice, [line])
        box = np.concatenate([block.boxes[:, :2].min(axis=0), block.boxes[:, 2:].max(axis=0)])
        return block, box, " ".join(block.texts)

    def _with_neighbours(self, block: Block, box: Floats) -> Pixels:
        """The mask, with the edges of lines above and below. The word's own letters stand in for theirs."""
        random, mask = self._random, block.mask
        for direction in (-1, 1):
            if random.random() < 0.22:
                rows = int((box[3] - box[1]) * random.uniform(0.85, 1.1))
                other = np.roll(block.mask, int(random.integers(mask.shape[1])), axis=1)
                mask = mask.copy()
                target, source = (mask[rows:], other[:-rows]) if direction > 0 else (mask[:-rows], other[rows:])
                np.maximum(target, source, out=target)
        return mask

    def _texture(self, width: int) -> Pixels:
        random = self._random
        if not self._textures or random.random() < 1 / _TEXTURE_USES:
            self._textures.append(self._backgrounds.choose(random, *_TEXTURE_SIZE)[..., 1])
        texture = pick(random, self._textures)
        wide = min(width, _TEXTURE_SIZE[0])
        x, y = int(random.integers(_TEXTURE_SIZE[0] - wide + 1)), int(random.integers(_TEXTURE_SIZE[1] - STRIP_HEIGHT))
        return cv2.resize(texture[y : y + STRIP_HEIGHT, x : x + wide], (width, STRIP_HEIGHT))

    def _surface(self, width: int, *, plain: bool) -> Pixels:
        random = self._random
        level = random.uniform(0, 255)
        if random.random() < (0.85 if plain else 0.3):
            return np.full((STRIP_HEIGHT, width), level, np.uint8)
        texture, strength = self._texture(width), random.uniform(0.15, 1)
        return cv2.convertScaleAbs(texture, alpha=strength, beta=level * (1 - strength))
