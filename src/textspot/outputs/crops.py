"""Words cut from their pictures and straightened."""

import math

from PIL import Image

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Pixels
from textspot.core.result import Word
from textspot.core.strips import aspect, straighten, with_margins
from textspot.outputs.shapes import ribbon_of

_LEAST_HEIGHT, _GREATEST_HEIGHT, _WIDEST = 32, 1024, 8192


def crop(pixels: Pixels, word: Word) -> Image.Image:
    """Level and with a small margin, at the word's own height."""
    ribbon = with_margins(ribbon_of(word))
    height = min(max(math.ceil(ribbons.height(ribbon)), _LEAST_HEIGHT), _GREATEST_HEIGHT)
    return Image.fromarray(straighten(pixels, ribbon, min(math.ceil(height * aspect(ribbon)), _WIDEST), height))
