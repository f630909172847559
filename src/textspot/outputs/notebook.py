"""A result as a notebook shows it."""

from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from textspot.core.arrays import Pixels
from textspot.core.drawing import draw_words
from textspot.core.geometry import resize
from textspot.core.result import Result
from textspot.outputs.html import LONGEST_SIDE, embedded


def with_preview(result: Result, pixels: Pixels) -> Result:
    """The result with a small drawing of itself over the picture."""
    return replace(result, preview=_drawn(result, pixels))


def as_html(result: Result) -> str:
    """Its outlines, over the picture if it kept a preview, and its text."""
    frame = Element("div")
    SubElement(frame, "img", src=result.preview or _drawn(result, np.full((1, 1, 3), 235, np.uint8)), alt="Outlines")
    SubElement(frame, "pre").text = result.text or "No text was found."
    return tostring(frame, "unicode", method="html")


def _drawn(result: Result, pixels: Pixels) -> str:
    scale = min(LONGEST_SIDE / max(result.width, result.height), 1)
    small = resize(pixels, max(round(result.width * scale), 1), max(round(result.height * scale), 1))
    words = (replace(word, polygon=tuple((x * scale, y * scale) for x, y in word.polygon)) for word in result.words)
    return embedded(np.asarray(draw_words(small, words)))
