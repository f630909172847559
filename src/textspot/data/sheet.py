"""A contact sheet: labels drawn over their pictures, with each word's reading direction as training takes it."""

import logging
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from textspot.core import ribbon
from textspot.core.arrays import Floats, Pixels
from textspot.core.drawing import FONT_FILE, draw_words
from textspot.core.errors import ImageError
from textspot.core.geometry import box_corners, scaling, transform, translation, unit, upward, warp
from textspot.core.image import load_image
from textspot.core.result import Word
from textspot.data.dataset import Dataset, LabelledImage
from textspot.data.edges import edges_of
from textspot.data.formats.base import as_polygon

logger = logging.getLogger(__name__)

TILE = 600
SHOWN = (0, 190, 255)  # the label shows the direction
GUESSED = (255, 170, 0)
_DONT_CARE = (190, 190, 190)
_PAPER = (32, 32, 32)
_CAPTION_HEIGHT = 26
_MARGIN = 0.15  # round the words, as a share of their extent
_NARROWEST_VIEW = 150


def contact_sheet(dataset: Dataset, images: Sequence[LabelledImage]) -> Image.Image:
    """A tile for each of these images, close on its words. Labels without a picture are drawn on nothing."""
    columns = math.ceil(math.sqrt(len(images)))
    step = TILE + _CAPTION_HEIGHT
    sheet = Image.new("RGB", (columns * TILE, math.ceil(len(images) / columns) * step), _PAPER)
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT_FILE, 15)
    for index, image in enumerate(images):
        try:
            pixels = load_image(dataset.path_of(image), page=image.page)
        except ImageError as error:
            logger.warning("%s", error)
            pixels = None
        left, top = index % columns * TILE, index // columns * step
        sheet.paste(_tile(image, pixels), (left, top + _CAPTION_HEIGHT))
        caption = image.image[-48:] + (f", page {image.page}" if image.page > 1 else "")
        pen.text((left + 6, top + 3), caption + (" (no picture)" if pixels is None else ""), "white", font)
    return sheet


def _view(image: LabelledImage, pixels: Pixels | None) -> Floats:
    """The homography from the picture to its tile."""
    whole = box_corners(0, 0, *((1, 1) if pixels is None else pixels.shape[1::-1]))
    points = np.array([point for word in image.words for point in word.polygon] or whole, float)
    low, high = points.min(axis=0), points.max(axis=0)
    side = max((high - low).max() * (1 + 2 * _MARGIN), _NARROWEST_VIEW)
    return scaling(TILE / side, TILE / side) @ translation(*(side / 2 - (low + high) / 2))


def _tile(image: LabelledImage, pixels: Pixels | None) -> Image.Image:
    view = _view(image, pixels)
    backdrop = np.full((TILE, TILE, 3), _PAPER, np.uint8) if pixels is None else warp(pixels, view, TILE, TILE, _PAPER)
    tile, words = Image.fromarray(backdrop), []
    pen = ImageDraw.Draw(tile)
    for label in image.words:
        if label.ignore:
            outline = as_polygon(transform(np.array(label.polygon, float), view))
            pen.line([*outline, outline[0]], _DONT_CARE)
            continue
        edges, directed = edges_of(label)
        edges = transform(edges, view)
        _draw_arrow(pen, edges, SHOWN if directed else GUESSED)
        words.append(Word(" ".join(label.text.split())[:80], 1, as_polygon(ribbon.boundary(edges)), 0))
    return draw_words(np.asarray(tile), words)


def _draw_arrow(pen: ImageDraw.ImageDraw, edges: Floats, colour: tuple[int, int, int]) -> None:
    """Along the bottom edge, where it hides no letter."""
    line = edges[1]
    reach = float(np.clip(ribbon.height(edges) / 4, 4, 10))
    ahead = unit(line[-1] - line[-2]) * reach
    line = line - upward(unit(np.gradient(line, axis=0))) * 3
    pen.line(as_polygon(line), colour, 2, "curve")
    pen.polygon(as_polygon(line[-1] + np.array([1.8 * ahead, upward(ahead), -upward(ahead)])), colour)
