"""A copy of a dataset with its pictures turned, for testing, as RoIC13 was made from ICDAR 2013."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from textspot.core.geometry import transform, turn_picture
from textspot.data.convert import drafting, refuse_existing
from textspot.data.dataset import Dataset, LabelledImage, read_dataset, write_labels
from textspot.data.formats.base import as_polygon
from textspot.data.pictures import pixels_of


def write_turned(dataset: Dataset, folder: Path, *, angle_deg: float | None = None, seed: int = 0) -> Dataset:
    """Clockwise by `angle_deg`, or each by a random angle. The canvas grows to hold it all, with black corners."""
    refuse_existing(folder)
    random = np.random.default_rng(seed)

    def images(draft: Path) -> Iterator[LabelledImage]:
        for index, image in enumerate(dataset.images):
            angle = random.uniform(0, 360) if angle_deg is None else angle_deg
            pixels, matrix = turn_picture(pixels_of(dataset, image), angle)
            name = f"images/{index:06}.jpg"
            Image.fromarray(pixels).save(draft / name, quality=95)
            words = (replace(w, polygon=as_polygon(transform(np.array(w.polygon, float), matrix))) for w in image.words)
            yield LabelledImage(name, tuple(words), pixels.shape[1], pixels.shape[0])

    with drafting(folder) as draft:
        (draft / "images").mkdir(parents=True)
        write_labels(draft, images(draft))
    return read_dataset(folder)
