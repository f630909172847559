"""Labelled pictures as training sees them, whether photographed or drawn."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from textspot.core import ribbon
from textspot.core.alphabet import spell
from textspot.core.arrays import Floats, Pixels
from textspot.core.errors import LabelError
from textspot.core.files import replacing
from textspot.core.geometry import transform
from textspot.core.image import load_image
from textspot.data.dataset import Dataset, LabelledImage


@dataclass(frozen=True)
class Outlines:
    """The words of one picture."""

    ribbons: Floats  # (N, 2, P, 2)
    texts: tuple[str, ...]
    directed: Floats  # (N,): True where the reading direction is known
    ignored: tuple[Floats, ...] = ()  # polygons that are neither words nor background

    @classmethod
    def of(cls, image: LabelledImage) -> "Outlines":
        found, texts, directed, ignored = [], [], [], []
        for word in image.words:
            polygon, text = np.array(word.polygon, float), spell(word.text).strip()
            if word.ignore or not text or (fit := ribbon.from_polygon(polygon, len(text))) is None:
                ignored.append(polygon)
            else:
                found.append(fit[0])
                directed.append(fit[1])
                texts.append(text)
        return cls(np.reshape(found, (-1, 2, ribbon.POINTS, 2)), tuple(texts), np.array(directed, bool), tuple(ignored))

    def moved(self, matrix: Floats) -> "Outlines":
        ignored = tuple(transform(polygon, matrix) for polygon in self.ignored)
        return replace(self, ribbons=transform(self.ribbons, matrix), ignored=ignored)


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    outlines: Outlines


class Photos:
    """A dataset's images. Given a `cache` folder, they are decoded once into a file there, and mapped from it."""

    def __init__(self, dataset: Dataset, cache: Path | None = None) -> None:
        if not dataset.images:
            raise LabelError(f"{dataset.folder}: the dataset has no images.")
        self.outlines = [Outlines.of(image) for image in dataset.images]
        self._dataset, self._bytes = dataset, None
        name = _fingerprint(dataset)  # this also finds missing images
        if cache:
            if not (shapes_file := cache / f"{name}.npy").exists():
                _decode(dataset, shapes_file)
            self._shapes = np.load(shapes_file)
            self._starts = np.concatenate([[0], self._shapes.prod(axis=1).cumsum()])
            self._bytes = np.asarray(np.memmap(shapes_file.with_suffix(".rgb"), np.uint8, "r"))
            for image, (height, width, _) in zip(dataset.images, self._shapes, strict=True):
                dataset.check_size(image, width, height)

    def __len__(self) -> int:
        return len(self.outlines)

    def __getitem__(self, index: int) -> Scene:
        if self._bytes is None:
            return Scene(_load(self._dataset, self._dataset.images[index]), self.outlines[index])
        pixels = self._bytes[self._starts[index] : self._starts[index + 1]].reshape(self._shapes[index])
        return Scene(pixels, self.outlines[index])


def _load(dataset: Dataset, image: LabelledImage) -> Pixels:
    pixels = load_image(dataset.path_of(image), page=image.page)
    dataset.check_size(image, pixels.shape[1], pixels.shape[0])
    return pixels


def _decode(dataset: Dataset, shapes_file: Path) -> None:
    shapes = []
    with replacing(shapes_file.with_suffix(".rgb")) as draft, draft.open("wb") as file:
        for image in dataset.images:
            pixels = _load(dataset, image)
            file.write(pixels.tobytes())
            shapes.append(pixels.shape)
    with replacing(shapes_file) as draft:
        np.save(draft, shapes)


def _fingerprint(dataset: Dataset) -> str:
    digest = hashlib.sha256(repr([image.page for image in dataset.images]).encode())
    for path in map(dataset.path_of, dataset.images):
        try:
            status = path.stat()
        except OSError as error:
            raise LabelError(f"{path}: {error.strerror}, but the labels name this image.") from error
        digest.update(os.fsencode(f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"))
    return digest.hexdigest()[:24]
