"""Ink masks painted onto a surface, with the outlines, shadows and shading that signs have."""

import cv2
import numpy as np

from textspot.core.arrays import Floats, Pixels, Random
from textspot.synth.backgrounds import clouds, random_colour
from textspot.synth.chance import log_uniform, pick_weighted

_EFFECTS = {
    "none": 61,
    "outline": 12,
    "shadow": 8,
    "relief": 7,
    "carved": 3,
    "glow": 3,
    "hollow": 2,
    "inline": 2,
    "dots": 2,
}
_BRIGHTNESS = np.array([0.3, 0.55, 0.15])


def contrasting_colour(random: Random, surface: Floats, least: float) -> Floats:
    """A colour, of as many channels as `surface`, that differs from it by at least `least` in brightness."""
    grey = len(surface) == 1
    brightness = float(surface[0] if grey else surface @ _BRIGHTNESS)
    for _ in range(20):
        colour = np.array([255 * random.random()]) if grey else random_colour(random)
        if abs((colour[0] if grey else colour @ _BRIGHTNESS) - brightness) >= least:
            return colour
    return np.full(len(surface), 255.0 * (brightness < 128))


def blend(surface: Pixels, mask: Pixels, colour: Floats, shading: Floats | None = None) -> None:
    """Cover `surface`, (H, W) or (H, W, 3), with a colour as far as the mask says."""
    if shading is None:
        layer = cv2.add(np.zeros_like(surface), (*colour, 0, 0, 0)[:4])
    else:
        layer = cv2.convertScaleAbs(cv2.merge([shading + float(level) for level in colour]))
    cover = mask * np.float32(1 / 255)
    surface[:] = cv2.blendLinear(layer, surface, cover, 1 - cover)


def paint(random: Random, surface: Pixels, mask: Pixels, text_height: float) -> None:
    """Paint text onto `surface` in a random style that stays legible."""
    mean, spread = cv2.meanStdDev(surface, mask=mask)
    behind = mean[:, 0]
    least = min(35 + 1.8 * float(spread.mean()), 120)
    ink = contrasting_colour(random, behind, least)
    effect = pick_weighted(random, _EFFECTS) if text_height > 14 else "none"
    reach = max(round(text_height * random.uniform(0.02, 0.075)), 1)
    if effect in ("outline", "hollow", "glow"):
        wider = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1)))
        if effect == "glow":
            blend(surface, cv2.GaussianBlur(wider, (0, 0), 1.5 * reach), (ink + behind) / 2)
        elif effect == "hollow":
            mask = cv2.subtract(wider, mask)
        else:
            ink = ink if random.random() < 0.7 else contrasting_colour(random, behind, 0)
            blend(surface, wider, contrasting_colour(random, ink, 80))
    elif effect in ("shadow", "relief"):
        offset = random.uniform(-1.8, 1.8, 2) * reach
        shadow = _shifted(mask, offset)
        if effect == "relief":
            shadow = np.maximum(shadow, _shifted(mask, offset / 2))
        elif random.random() < 0.6:
            shadow = cv2.GaussianBlur(shadow, (0, 0), reach * random.uniform(0.4, 1.2))
        blend(surface, shadow, contrasting_colour(random, ink, 70))
    elif effect == "carved":  # the letters are nearly of the surface's own colour, and show by their lit edges
        offset = reach * np.sign(random.uniform(-1, 1, 2))
        blend(surface, _shifted(mask, offset), np.minimum(behind + random.uniform(30, 110), 255))
        blend(surface, _shifted(mask, -offset), behind * random.uniform(0.1, 0.6))
        ink = behind + random.uniform(0.1, 0.6) * (ink - behind)
    elif effect == "inline":  # a stroke within the stroke, as on a neon sign
        blend(surface, cv2.dilate(mask, np.ones((reach + 1, reach + 1), np.uint8)), ink)
        mask, ink = cv2.erode(mask, np.ones((reach + 1, reach + 1), np.uint8)), contrasting_colour(random, ink, 60)
    elif effect == "dots":  # lamps, or a printer's pins
        pitch = max(round(text_height / random.uniform(8, 13)), 2)
        mask = cv2.dilate(mask, np.ones((2, 2), np.uint8))
        for lines in (mask[::pitch], mask[:, ::pitch]):
            lines[:] = lines // 4
    shading = None
    if random.random() < 0.3:
        grain = max(text_height * log_uniform(random, 0.06, 2), 1.5)
        shading = clouds(random, mask.shape[1], mask.shape[0], grain) * float(0.3 * np.abs(ink - behind).mean())
    blend(surface, mask, ink, shading)


def _shifted(mask: Pixels, offset: Floats) -> Pixels:
    return cv2.warpAffine(mask, np.array([[1, 0, offset[0]], [0, 1, offset[1]]]), (mask.shape[1], mask.shape[0]))
