"""A copy of a dataset with each picture turned by a random angle."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from textspot.core.geometry import box_corners, rotation, transform, translation, warp
from textspot.core.image import load_image
from textspot.data.dataset import Dataset, LabelledImage


def turned(dataset: Dataset, folder: Path, seed: int = 0) -> Dataset:
    """Angles are uniform over the full circle. The canvas grows to hold the whole picture, with black corners."""
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    images = []
    for index, image in enumerate(dataset.images):
        pixels, matrix = load_image(dataset.path_of(image)), rotation(random.uniform(0, 360))
        corners = transform(box_corners(0, 0, pixels.shape[1], pixels.shape[0]), matrix)
        matrix = translation(*-corners.min(axis=0)) @ matrix
        width, height = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
        Image.fromarray(warp(pixels, matrix, width, height)).save(folder / f"{index}.jpg", quality=95)
        polygons = (transform(np.array(word.polygon, float), matrix).tolist() for word in image.words)
        words = (replace(w, polygon=tuple(map(tuple, p))) for w, p in zip(image.words, polygons, strict=True))
        images.append(LabelledImage(f"{index}.jpg", tuple(words), width, height))
    return Dataset(folder, tuple(images))
