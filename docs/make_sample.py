"""Draws sample.jpg, and sample.words.jpg from what the shipped model reads in it. Run it from anywhere."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from textspot import Spotter
from textspot.core.drawing import draw_words
from textspot.core.geometry import rotation, scaling, translation
from textspot.core.image import load_image
from textspot.synth.backgrounds import clouds
from textspot.synth.bends import STRAIGHT, Arc, Wave
from textspot.synth.canvas import Canvas, Placement
from textspot.synth.fonts import Fonts
from textspot.synth.paint import blend
from textspot.synth.typeset import Voice, set_lines

WIDTH, HEIGHT = 960, 480
CREAM, GREEN, RED, SLATE, SHADOW = (246, 236, 208), (22, 78, 64), (178, 44, 38), (40, 44, 54), (70, 48, 40)
FONTS = {font.path.stem: font for family in Fonts().families.values() for font in family}
random = np.random.default_rng(3)


def brick_wall():
    wall = np.full((HEIGHT, WIDTH, 3), (176, 166, 152), np.uint8)
    for row, y in enumerate(range(0, HEIGHT, 34)):
        for x in range(-46 * (row % 2), WIDTH, 92):
            colour = np.multiply((160, 104, 82), random.uniform(0.85, 1.1))
            cv2.rectangle(wall, (x, y), (x + 87, y + 29), colour.tolist(), -1)
    return wall


def board(centre, size, angle, colour):
    corners = cv2.boxPoints((centre, size, angle)).astype(np.int32)
    cv2.fillPoly(canvas.pixels, [corners + 5], SHADOW, cv2.LINE_AA)
    cv2.fillPoly(canvas.pixels, [corners], colour, cv2.LINE_AA)


def write(text, font, centre, scale, colour, *, angle=0, bend=STRAIGHT, tracking=0.03):
    block = set_lines(Voice(FONTS[font], "en", str, 56, tracking, 0.6, False), [text.split()])
    matrix = translation(*centre) @ rotation(angle) @ scaling(scale, scale)
    blend(*canvas.add(Placement(block, matrix, bend)), np.array(colour, float))


canvas = Canvas(brick_wall())
cv2.circle(canvas.pixels, (251, 246), 205, SHADOW, -1, cv2.LINE_AA)
cv2.circle(canvas.pixels, (245, 240), 205, GREEN, -1, cv2.LINE_AA)
for radius in (195, 112):
    cv2.circle(canvas.pixels, (245, 240), radius, CREAM, 3, cv2.LINE_AA)
write("HARBOUR", "Caladea-Bold", (245, 88), 0.75, CREAM, bend=Arc(203), tracking=0.14)
write("BAKERY", "Caladea-Bold", (245, 392), 0.75, CREAM, bend=Arc(-203), tracking=0.14)
write("1987", "Caladea-Bold", (245, 240), 0.8, (236, 184, 76))
board((660, 125), (330, 130), -7, CREAM)
write("Café crème", "FredokaOne-Regular", (660, 125), 0.68, RED, angle=-7, bend=Wave(13, 0.016))
board((655, 335), (300, 160), 9, SLATE)
write("Bánh mì", "Roboto-Medium", (660, 305), 0.66, CREAM, angle=9)
write("€4.50", "Roboto-Medium", (650, 372), 0.6, (236, 184, 76), angle=9)
board((895, 250), (76, 270), 0, RED)
write("OPEN", "Roboto-Black", (895, 250), 0.8, CREAM, angle=90, tracking=0.15)

light = 1 + 0.06 * clouds(random, WIDTH, HEIGHT, 300) + 0.02 * clouds(random, WIDTH, HEIGHT, 2)
photo = cv2.GaussianBlur(np.clip(canvas.pixels * light[..., None], 0, 255).astype(np.uint8), (0, 0), 0.7)
sample = Path(__file__).with_name("sample.jpg")
Image.fromarray(photo).save(sample, quality=85)
draw_words(load_image(sample), Spotter()(sample).words).save(sample.with_suffix(".words.jpg"), quality=88)
