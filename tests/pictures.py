"""Pictures that the tests draw. They use Pillow alone, so that they share no code with what the model learnt from."""

import io
import math

from PIL import Image, ImageDraw, ImageFont

from textspot.core.drawing import FONT_FILE


def font(size):
    return ImageFont.truetype(FONT_FILE, size)


def sign(text, size=(480, 240), *, text_size=48, ink="navy", paper="white", mode="RGB"):
    picture = Image.new(mode, size, paper)
    middle = (size[0] / 2, size[1] / 2)
    ImageDraw.Draw(picture).text(middle, text, ink, font(text_size), "mm", spacing=text_size // 2, align="center")
    return picture


def arc(text, radius=150, size=440, text_size=44):
    """A word over the top of a circle."""
    picture, face = Image.new("RGB", (size, size), "gold"), font(text_size)
    angle = -face.getlength(text) / radius / 2
    for letter in text:
        sweep = face.getlength(letter) / radius
        layer = Image.new("L", picture.size)
        ImageDraw.Draw(layer).text((size / 2, size / 2 - radius), letter, 255, face, "ms")
        picture.paste("darkred", mask=layer.rotate(-math.degrees(angle + sweep / 2), Image.Resampling.BICUBIC))
        angle += sweep
    return picture


def encoded(picture, form="PNG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, form, **options)
    return buffer.getvalue()
