"""What a stage learns from: its datasets, and what text is drawn in and on."""

from dataclasses import dataclass
from pathlib import Path

from textspot.core.arrays import Random
from textspot.core.model_folder import Model
from textspot.data.photos import Photos
from textspot.data.scene import Scene
from textspot.data.sources import in_parts
from textspot.synth.backgrounds import Backgrounds
from textspot.synth.chance import pick_weighted
from textspot.synth.fonts import Fonts
from textspot.synth.writing import Writing
from textspot.training.directions import direction_settler
from textspot.training.recipe import RealData, Recipe, Stage


@dataclass(frozen=True)
class Material:
    photos: dict[RealData, Photos]
    writing: Writing
    backgrounds: Backgrounds

    @classmethod
    def of(cls, recipe: Recipe, stage: Stage, photos: dict[RealData, Photos], *, by_line: bool = False) -> "Material":
        writing = Writing(Fonts(recipe.fonts), stage.languages, by_line)
        return cls(photos, writing, Backgrounds(list(photos.values())))

    def weight_of(self, data: RealData) -> float:
        return data.weight or len(self.photos[data])

    def photo(self, random: Random) -> Scene:
        photos = self.photos[pick_weighted(random, {data: self.weight_of(data) for data in self.photos})]
        return photos[int(random.integers(len(photos)))]


def prepare_photos(recipe: Recipe, stage: Stage, cache: Path, judge: Model | None = None) -> dict[RealData, Photos]:
    return {data: prepare_dataset(data.path, recipe, stage, cache, judge) for data in stage.datasets}


def prepare_dataset(path: Path, recipe: Recipe, stage: Stage, cache: Path, judge: Model | None) -> Photos:
    """`judge` is a compact model, to settle which way words read."""
    return Photos.prepare(
        in_parts(path, cache),
        cache,
        decoded=recipe.family == "compact",  # its small crops take less time than decoding their photos would
        amend=direction_settler(judge),
        amender=str(judge and judge.info.sha256),
    ).part(stage.label_fraction, recipe.seed)
