"""t-SNE and UMAP maps of pictures by dataset, and of words by shape."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Pixels
from textspot.core.errors import LabelError
from textspot.core.geometry import pixel_box, unit, upward
from textspot.data.dataset import Dataset, LabelledImage
from textspot.data.scene import Outlines
from textspot.studies.features import Features, over_pictures, sample_of

_LEAST_BULGE, _LEAST_WAVE = 0.25, 0.1  # of the centre line from its chord, in heights
_CIRCULAR_TURN_DEG, _VERTICAL_COSINE = 120, 0.5
_WORDS_OF_A_SHAPE = 60  # for each dataset: straight words would swamp the rest
_FEWEST_POINTS = 6


@dataclass(frozen=True)
class Map:
    groups: list[str]
    places: dict[str, Floats]  # by method, (N, 2)


def shape_of(ribbon: Floats) -> str:
    centre, direction = ribbons.centre_line(ribbon), unit(ribbons.chord(ribbon))
    aside = (centre - centre[0]) @ upward(direction) / max(float(ribbons.height(ribbon)), 1e-6)
    if np.ptp(aside) <= _LEAST_BULGE:
        return "vertical" if abs(direction[0]) < _VERTICAL_COSINE else "straight"
    if min(aside.max(), -aside.min()) > _LEAST_WAVE:
        return "wavy"
    headings = np.unwrap(np.arctan2(*np.diff(centre, axis=0).T[::-1]))
    return "circular" if np.degrees(np.ptp(headings)) > _CIRCULAR_TURN_DEG else "curved"


def embed(datasets: Mapping[str, Dataset], features: Features, most_images: int) -> dict[str, Map]:
    """A map of the pictures, and one of the words if there are enough. Raises TextspotError."""
    pictures, words = [], []
    for name, dataset in datasets.items():
        images = sample_of(dataset, most_images)
        chosen = _balanced_words(images)

        def described(image: LabelledImage, pixels: Pixels, chosen: dict = chosen) -> tuple[Floats, list]:
            return features(pixels), [(shape, features(_around(pixels, ribbon))) for shape, ribbon in chosen[id(image)]]

        for picture, its_words in over_pictures(described, dataset, images):
            pictures.append((name, picture))
            words += its_words
    if len(pictures) < _FEWEST_POINTS:
        raise LabelError(f"A map needs {_FEWEST_POINTS} images or more, not {len(pictures)}.")
    kinds = {"Pictures, by dataset": pictures, "Words, by shape": words}
    return {title: _mapped(points) for title, points in kinds.items() if len(points) >= _FEWEST_POINTS}


def _balanced_words(images: list[LabelledImage]) -> dict[int, list[tuple[str, Floats]]]:
    counts: Counter[str] = Counter()
    chosen: dict[int, list[tuple[str, Floats]]] = {id(image): [] for image in images}
    for image in images:
        for shape, ribbon in {shape_of(ribbon): ribbon for ribbon in Outlines.of(image).ribbons}.items():
            counts[shape] += 1
            chosen[id(image)] += [(shape, ribbon)] * (counts[shape] <= _WORDS_OF_A_SHAPE)
    return chosen


def _around(pixels: Pixels, ribbon: Floats) -> Pixels:
    points = ribbons.boundary(ribbon)
    middle, reach = (points.min(axis=0) + points.max(axis=0)) / 2, 0.55 * np.ptp(points, axis=0).max()
    left, top, right, bottom = pixel_box(np.stack([middle - reach, middle + reach]), pixels.shape)
    return pixels[top:bottom, left:right]


def _mapped(points: list[tuple[str, Floats]]) -> Map:
    features, neighbours = np.stack([row for _, row in points]), min(len(points) // 3, 30)
    with warnings.catch_warnings(action="ignore"):
        from umap import UMAP  # it takes seconds to import

        places = {
            "t-SNE": TSNE(perplexity=neighbours, metric="cosine", random_state=0).fit_transform(features),
            "UMAP": UMAP(neighbours, metric="cosine", random_state=0).fit_transform(features),
        }
    return Map([group for group, _ in points], places)


def plot(maps: Mapping[str, Map]) -> Figure:
    figure = Figure(figsize=(11, 4.5 * len(maps)), layout="constrained")
    for row, (title, drawn) in zip(figure.subplots(len(maps), 2, squeeze=False), maps.items(), strict=True):
        for axes, (method, places) in zip(row, drawn.places.items(), strict=True):
            groups = sorted(set(drawn.groups))
            dots = [axes.scatter(*places[np.equal(drawn.groups, group)].T, s=9) for group in groups]
            axes.set(title=f"{title}: {method}", xticks=[], yticks=[])
        for text in row[0].legend(dots, groups, fontsize="small").texts:
            text.set_parse_math(False)
    return figure
