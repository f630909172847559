"""A copy of a dataset with its pictures turned, for testing, as RoIC13 was made from ICDAR 2013."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from textspot.core.geometry import transform, turn_picture
from textspot.core.image import load_image
from textspot.data.convert import refuse_existing
from textspot.data.dataset import Dataset, LabelledImage, read_dataset, write_labels


def write_turned(dataset: Dataset, folder: Path, *, angle_deg: float | None = None, seed: int = 0) -> Dataset:
    """Clockwise by `angle_deg`, or each by a random angle. The canvas grows to hold it all, with black corners."""
    refuse_existing(folder)
    random = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True)

    def images() -> Iterator[LabelledImage]:
        for index, image in enumerate(dataset.images):
            pixels = load_image(dataset.path_of(image), page=image.page)
            dataset.check_size(image, pixels.shape[1], pixels.shape[0])
            pixels, matrix = turn_picture(pixels, random.uniform(0, 360) if angle_deg is None else angle_deg)
            name = f"images/{index:06}.jpg"
            Image.fromarray(pixels).save(folder / name, quality=95)
            polygons = (transform(np.array(word.polygon, float), matrix).round(2).tolist() for word in image.words)
            words = (replace(w, polygon=tuple(map(tuple, p))) for w, p in zip(image.words, polygons, strict=True))
            yield LabelledImage(name, tuple(words), pixels.shape[1], pixels.shape[0])

    write_labels(folder, images())
    return read_dataset(folder)
