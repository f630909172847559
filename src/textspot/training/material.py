"""What a stage learns from: its datasets, fonts and backgrounds."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from textspot.core.arrays import Random
from textspot.core.model_folder import Model
from textspot.data.dataset import Dataset
from textspot.data.scene import Photos, Scene
from textspot.data.sources import open_dataset
from textspot.synth.backgrounds import Backgrounds
from textspot.synth.chance import pick_weighted
from textspot.synth.fonts import Fonts
from textspot.training.directions import settle_directions
from textspot.training.recipe import RealData, Recipe, Stage


@dataclass(frozen=True)
class Material:
    photos: dict[RealData, Photos]
    fonts: Fonts
    backgrounds: Backgrounds

    @classmethod
    def gather(cls, recipe: Recipe, stage: Stage, cache: Path, judge: Model | None = None) -> "Material":
        """`judge` is a compact model, to settle which way words read."""
        # The compact family learns from small crops, which take less time than decoding their photos would.
        decoded = cache if recipe.family == "compact" else None
        photos = {
            data: Photos(part_of(open_dataset(data.path, cache=cache), stage.label_fraction, recipe.seed), decoded)
            for data in stage.datasets
        }
        for collection in photos.values():
            settle_directions(collection, judge)
        return cls(photos, Fonts(recipe.fonts), Backgrounds(list(photos.values())))

    def weight_of(self, data: RealData) -> float:
        return data.weight or len(self.photos[data])

    def photo(self, random: Random) -> Scene:
        photos = self.photos[pick_weighted(random, {data: self.weight_of(data) for data in self.photos})]
        return photos[int(random.integers(len(photos)))]


def part_of(dataset: Dataset, fraction: float, seed: int) -> Dataset:
    order = np.random.default_rng(seed).permutation(len(dataset.images))
    kept = sorted(order[: math.ceil(fraction * len(order))])
    return replace(dataset, images=tuple(dataset.images[index] for index in kept))
