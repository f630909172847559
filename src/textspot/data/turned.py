"""A copy of a dataset with its pictures turned, for testing, as RoIC13 was made from ICDAR 2013."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from textspot.core.arrays import Pixels
from textspot.core.geometry import transform, turn_picture
from textspot.data.dataset import Dataset, Label, LabelledImage, read_dataset
from textspot.data.formats.base import as_polygon
from textspot.data.numbered import write_numbered
from textspot.data.pictures import pixels_of


def write_turned(dataset: Dataset, folder: Path, *, angle_deg: float | None = None, seed: int = 0) -> Dataset:
    """Clockwise by `angle_deg`, or each by a random angle. The canvas grows to hold it all, with black corners."""
    random = np.random.default_rng(seed)

    def turned(image: LabelledImage) -> tuple[Pixels, list[Label]]:
        angle = random.uniform(0, 360) if angle_deg is None else angle_deg
        pixels, matrix = turn_picture(pixels_of(dataset, image), angle)
        return pixels, [
            replace(w, polygon=as_polygon(transform(np.array(w.polygon, float), matrix))) for w in image.words
        ]

    write_numbered(folder, map(turned, dataset.images), ".jpg", quality=95)
    return read_dataset(folder)
