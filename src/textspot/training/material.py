"""What a run learns from: its datasets, fonts and backgrounds."""

from dataclasses import dataclass
from pathlib import Path

from textspot.core.model_folder import Model
from textspot.data.scene import Photos
from textspot.data.sources import open_dataset
from textspot.synth.backgrounds import Backgrounds
from textspot.synth.fonts import Fonts
from textspot.training.directions import settle_directions
from textspot.training.recipe import RealData, Recipe


@dataclass(frozen=True)
class Material:
    photos: dict[RealData, Photos]
    fonts: Fonts
    backgrounds: Backgrounds

    @classmethod
    def gather(cls, recipe: Recipe, cache: Path, start: Model | None = None) -> "Material":
        photos = {data: Photos(open_dataset(data.path, cache=cache), cache) for data in recipe.datasets}
        for collection in photos.values():
            settle_directions(collection, start)
        return cls(photos, Fonts(recipe.fonts), Backgrounds(list(photos.values())))
