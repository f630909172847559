"""Words cut from their pictures and straightened."""

import math

import numpy as np
from PIL import Image

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Pixels
from textspot.core.compact import STRIP_HEIGHT
from textspot.core.result import Word
from textspot.core.strips import straighten, with_margins
from textspot.outputs.shapes import ribbon_of

_MOST_BANDS, _WIDEST = 32, 8192


def crop(pixels: Pixels, word: Word) -> Image.Image:
    """Level and with a small margin. The height is the word's own, rounded up to a multiple of 32, and 1024 at most."""
    ribbon = with_margins(ribbon_of(word))
    height = float(ribbons.height(ribbon))
    count = min(math.ceil(height / STRIP_HEIGHT), _MOST_BANDS)
    width = min(math.ceil(count * STRIP_HEIGHT * float(ribbons.length(ribbon)) / height), _WIDEST)
    bands = (ribbons.section(ribbon, (0, 1), (band / count, (band + 1) / count)) for band in range(count))
    return Image.fromarray(np.concatenate([straighten(pixels, band, width) for band in bands]))
