"""Converts 100,000 made-up labels to each format and back, and prints the CPU time and peak memory of each command."""

import argparse
import math
import os
import random
import string
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from textspot.data.dataset import Label, LabelledImage, write_labels

FORMATS = ("textspot", "icdar2015", "paddleocr", "coco-polygons", "coco-bezier", "labelstudio")
WORDS_AN_IMAGE = 20


def made_up_word(chance: random.Random) -> Label:
    """Half are quadrilaterals in whole pixels, and half are arcs of 14 points with decimals."""
    x, y, length, height = (
        chance.randint(0, 900),
        chance.randint(60, 600),
        chance.randint(80, 300),
        chance.randint(12, 40),
    )
    text = "".join(chance.choices(string.ascii_letters + "é,", k=chance.randint(3, 10)))
    if chance.random() < 0.5:
        return Label(((x, y), (x + length, y), (x + length, y + height), (x, y + height)), text)
    top = [(round(x + length * n / 6, 1), round(y - length / 6 * math.sin(math.pi * n / 6), 1)) for n in range(7)]
    return Label((*top, *((x, round(y + height, 1)) for x, y in reversed(top))), text)


def made_up_images(words: int) -> Iterator[LabelledImage]:
    chance = random.Random(0)
    for number in range(words // WORDS_AN_IMAGE):
        yield LabelledImage(
            f"images/{number}.jpg", tuple(made_up_word(chance) for _ in range(WORDS_AN_IMAGE)), 1280, 720
        )


def measured(*arguments: Path | str) -> str:
    command = [sys.executable, "-m", "textspot", "data", "convert", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{usage.ru_utime + usage.ru_stime:.1f} s | {peak_bytes / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=100_000)
    words = parser.parse_args().words
    print("| Format | Writing: CPU | Memory | Reading: CPU | Memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        write_labels(source := Path(scratch, "source"), made_up_images(words))
        for form in FORMATS:
            there = measured(source, Path(scratch, form), "--to", form)
            print(
                f"| `{form}` | {there} | {measured(Path(scratch, form), Path(scratch, f'{form}-back'))} |", flush=True
            )


if __name__ == "__main__":
    main()
