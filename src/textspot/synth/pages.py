"""Flat text: dense pages, forms, tables and screen graphics."""

import itertools

import cv2
import numpy as np

from textspot.core.arrays import Random
from textspot.core.geometry import scaling, translation
from textspot.synth.backgrounds import draw_clutter, random_colour
from textspot.synth.canvas import Canvas, Placement
from textspot.synth.chance import log_uniform, pick, pick_weighted
from textspot.synth.paint import blend, contrasting_colour
from textspot.synth.typeset import Voice, set_lines, underline_some
from textspot.synth.writing import Writing

Box = tuple[int, int, int, int]  # left, top, right, bottom


def draw_page(random: Random, canvas: Canvas, writing: Writing, *, screen: bool) -> float:
    """Fill a blank canvas with panels of text. Returns the cap height of the body text."""
    height, width = canvas.pixels.shape[:2]
    body = log_uniform(random, 5.5, 17)
    columns = int(random.integers(1, 2 + width // (28 * body)))
    edges = np.linspace(0, width, columns + 1).astype(int).tolist()
    for left, right in itertools.pairwise(edges):
        top = int(random.uniform(0, 3) * body)
        while top < height - 2 * body:
            kind = pick_weighted(random, {"paragraph": 5, "heading": 2, "cells": 3, "picture": 1, "gap": 1})
            cap = body * (random.uniform(1.2, 3) if kind == "heading" else random.uniform(0.9, 1.1))
            bottom = min(top + int(cap * (random.uniform(4, 12) if kind in ("paragraph", "picture") else 2.4)), height)
            panel = canvas.pixels[top:bottom, left:right]
            if screen and random.random() < 0.3:
                panel[:] = random_colour(random)
            if kind == "picture":
                draw_clutter(random, panel, 5)
            elif kind != "gap":
                voice = Voice.choose(random, writing, prose=True)
                indent = int(random.uniform(0.3, 4) * body)
                draw = _draw_cells if kind == "cells" else _draw_text
                draw(random, canvas, voice, (left + indent, top, right - int(body), bottom), cap)
            top = bottom + int(random.uniform(0, 1.2) * body)
    return body


def _draw_cells(random: Random, canvas: Canvas, voice: Voice, box: Box, cap: float) -> None:
    """A row of a table or form, or of buttons."""
    left, top, right, bottom = box
    step = int(cap * log_uniform(random, 2.5, 16))
    rule, ruled = contrasting_colour(random, canvas.pixels[top, max(right, 0)], 50).tolist(), random.random()
    for x in range(left, right - step + 1, step):
        if ruled < 0.45:
            cv2.rectangle(canvas.pixels, (x, top), (x + step, bottom - 1), rule)
        elif ruled < 0.7:
            cv2.line(canvas.pixels, (x, top + int(1.8 * cap)), (x + step, top + int(1.8 * cap)), rule)
        if random.random() < 0.8:
            _draw_text(random, canvas, voice, (x, top, x + step, bottom), cap)


def _draw_text(random: Random, canvas: Canvas, voice: Voice, box: Box, cap: float) -> None:
    left, top, right, bottom = box
    scale = cap / voice.cap_height
    leading = random.uniform(*pick_weighted(random, {(1.55, 2.3): 9, (1.25, 1.55): 1}))  # a few lines touch
    room = (right - left - cap) / scale
    lines = []
    for _ in range(int((bottom - top - 2.2 * cap) / (leading * cap) + 1)):
        line, used = [], 0.0
        while (used := used + voice.width_of(text := voice.say(random))) < room:
            line.append(text)
        if not line and room > voice.width_of(text[0]):
            line = [digit if voice.font.draws(digit := pick(random, "0123456789"), voice.cap_height) else text[0]]
        lines.append(line)
    if not any(lines):
        return
    block = set_lines(voice, lines, leading=leading, align=pick(random, [0, 0, 0, 0, 0.5]), by_line=voice.by_line)
    if random.random() < 0.15:
        underline_some(random, block, voice.cap_height)
    tall, wide = np.multiply(block.mask.shape, scale)
    surface, mask = canvas.add(Placement(block, translation(left + wide / 2, top + tall / 2) @ scaling(scale, scale)))
    paper = np.array(cv2.mean(surface)[:3])
    blend(surface, mask, contrasting_colour(random, paper, pick(random, [110, 170, 190, 190])))
