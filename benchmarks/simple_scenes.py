"""Writes simple scenes as a dataset folder: the easiest real task, to show that a `tiny` preset learns on a CPU.

Each is 256×256: a plain background of any colour, and one to three numbers of two to four digits in DejaVu Sans Bold,
24 to 48 pixels tall and tilted up to 20°.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from textspot.core.geometry import box_corners, transform, turn_picture
from textspot.data.dataset import Label, LabelledImage, write_labels

SIDE = 256
DIGIT_HEIGHT_PER_EM = 0.74
LEAST_CONTRAST = 70  # in grey levels


def number(random: np.random.Generator, font: str) -> tuple[str, np.ndarray, np.ndarray]:
    """Its text, its tilted ink mask, and its outline on that mask."""
    text = "".join(map(str, random.integers(10, size=random.integers(2, 5))))
    face = ImageFont.truetype(font, round(random.uniform(24, 48) / DIGIT_HEIGHT_PER_EM))
    left, top, right, bottom = face.getbbox(text)
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, face)
    tilted, matrix = turn_picture(np.array(mask), random.uniform(-20, 20))
    return text, tilted, transform(box_corners(0, 0, *mask.size), matrix)


def scene(random: np.random.Generator, font: str) -> tuple[Image.Image, list[Label]]:
    ground = random.integers(256, size=3)
    picture, labels = Image.new("RGB", (SIDE, SIDE), tuple(ground)), []
    for _ in range(random.integers(1, 4)):
        text, mask, outline = number(random, font)
        ink = ground
        while abs((ink - ground) @ (0.299, 0.587, 0.114)) < LEAST_CONTRAST:
            ink = random.integers(256, size=3)
        for corner in random.integers(SIDE - np.array(mask.shape[::-1]), size=(20, 2)):
            if all(shapely.Polygon(outline + corner).distance(shapely.Polygon(w.polygon)) > 6 for w in labels):
                picture.paste(tuple(ink), tuple(corner), Image.fromarray(mask))
                labels.append(Label(tuple(map(tuple, (outline + corner).round(1).tolist())), text))
                break
    return picture, labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--font", default="DejaVuSans-Bold.ttf", help="Debian has it in fonts-dejavu-core")
    options = parser.parse_args()
    (options.output / "images").mkdir(parents=True)

    def images() -> Iterator[LabelledImage]:
        for index in range(options.count):
            picture, labels = scene(np.random.default_rng([options.seed, index]), options.font)
            picture.save(options.output / f"images/{index:06}.png", compress_level=1)
            yield LabelledImage(f"images/{index:06}.png", tuple(labels), SIDE, SIDE)

    write_labels(options.output, images())


if __name__ == "__main__":
    main()
