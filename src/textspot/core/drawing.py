"""Results drawn over their pictures."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from textspot.core.arrays import Floats, Pixels
from textspot.core.geometry import lengths
from textspot.core.result import Word

FONT_FILE = Path(__file__).parent / "font" / "NotoSans-SemiBold-Latin.ttf"  # ours, so that no system font is needed
_OUTLINE = (0, 230, 118)
_START = (255, 64, 64)
_SMALLEST_LABEL = 11


@lru_cache(maxsize=64)
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT_FILE, size)


def draw_words(pixels: Pixels, words: Iterable[Word]) -> Image.Image:
    """A copy of the picture with each word's outline, a dot at its top left, and its text."""
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture, "RGBA")
    largest = max(round(np.sqrt(picture.width * picture.height) / 36), _SMALLEST_LABEL)
    labels = []
    for word in words:
        polygon = np.array(word.polygon)
        size = int(np.clip(0.6 * lengths(polygon[0] - polygon[-1]), _SMALLEST_LABEL, largest))
        thickness = max(size // 9, 1)
        pen.line([*word.polygon, word.polygon[0]], _OUTLINE, thickness, "curve")
        pen.circle(word.polygon[0], 1.6 * thickness, _START)
        labels.append((word, _font(size)))
    for word, font in labels:  # after every outline, so that none crosses a label
        _, _, width, height = font.getbbox(word.text)
        x = max(min(word.polygon[0][0], picture.width - width - 2), 2)
        y = max(word.polygon[0][1] - height - 4, 0)
        left, top, right, bottom = pen.textbbox((x, y), word.text, font)
        pen.rectangle((left - 2, top - 2, right + 2, bottom + 2), (0, 0, 0, 200))
        pen.text((x, y), word.text, "white", font)
    return picture


def heat_over(pixels: Pixels, values: Floats) -> Pixels:
    """The picture, coloured by a map of any size: dark where it is least, and yellow where it is greatest."""
    levels = (255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)
    levels = cv2.resize(levels, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return cv2.addWeighted(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)[..., ::-1], 0.7, pixels, 0.3, 0)


def draw_table(headings: Sequence[str], rows: Sequence[Sequence[Pixels]]) -> Image.Image:
    """Pictures of one size, in columns under their headings."""
    (height, width), gap, top = np.add(rows[0][0].shape[:2], 6).tolist(), 3, 24
    table = Image.new("RGB", (len(headings) * width, top + len(rows) * height), "white")
    for column, heading in enumerate(headings):
        ImageDraw.Draw(table).text((column * width + gap, gap), heading, "black", _font(14))
        for number, row in enumerate(rows):
            table.paste(Image.fromarray(row[column]), (column * width + gap, top + number * height))
    return table
