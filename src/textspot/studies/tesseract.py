"""Tesseract's words, through its command."""

import csv
import io
import os
import subprocess

from PIL import Image

from textspot.core.arrays import Pixels
from textspot.core.errors import TextspotError
from textspot.data import fields
from textspot.data.dataset import Label

_LEAST_CONFIDENCE = 50  # of 100. With its unsure words too, its score on photos is about half


def tesseract_words(pixels: Pixels) -> tuple[Label, ...]:
    """As sparse text, on one thread. Raises TextspotError."""
    picture = io.BytesIO()
    Image.fromarray(pixels).save(picture, "PPM")
    command, env = ["tesseract", "-", "-", "--psm", "11", "tsv"], os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(command, input=picture.getvalue(), capture_output=True, env=env)
    if done.returncode:
        raise TextspotError(f"Tesseract failed: {done.stderr.decode(errors='replace').strip()}")
    words = []
    for row in csv.DictReader(done.stdout.decode().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        if (row["text"] or "").strip() and float(row["conf"]) >= _LEAST_CONFIDENCE:
            x, y, width, height = (int(row[key]) for key in ("left", "top", "width", "height"))
            words.append(Label(fields.box([x, y, x + width, y + height]), row["text"]))
    return tuple(words)
