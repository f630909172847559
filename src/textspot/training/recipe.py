"""Recipes: everything that decides a training run, as a TOML file."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from textspot.core.alphabet import LATIN, Alphabet
from textspot.core.compact import CompactSettings
from textspot.core.errors import TrainingError
from textspot.core.records import build


@dataclass(frozen=True, kw_only=True)
class RealData:
    path: Path
    weight: float = 1.0  # how often it is drawn from, against the other datasets
    spelling: Literal["exact", "loose"] = "exact"  # "loose" where labels may omit case, accents or punctuation
    credit: str = ""  # recorded in the model folder; the folder's name by default

    def __post_init__(self) -> None:
        if self.weight <= 0:
            raise ValueError(f"a dataset's weight must be above 0, got {self.weight}")


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How one network is trained. It stops after `steps`, or after `minutes` if that comes first."""

    steps: int
    minutes: float | None = None
    batch_size: int  # crops for the detector; for the reader, as many columns as this many strips of 128
    real_share: float  # the rest is synthetic
    learning_rate: float = 0.002
    weight_decay: float = 0.04

    def __post_init__(self) -> None:
        if min(self.steps, self.batch_size, self.learning_rate, 1 if self.minutes is None else self.minutes) <= 0:
            raise ValueError("steps, minutes, batch_size and learning_rate must be above 0")
        if not 0 <= self.real_share <= 1:
            raise ValueError(f"real_share must lie in [0, 1], got {self.real_share}")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    detector: Schedule
    reader: Schedule
    start: str = "imagenet"  # "random", "imagenet", "shipped", or the path of a model folder
    seed: int = 0
    licence: str = "unspecified"
    datasets: tuple[RealData, ...] = ()
    fonts: tuple[Path, ...] = ()
    # A run that starts from a model takes these two from it instead.
    settings: CompactSettings = field(default_factory=CompactSettings)
    alphabet: str = LATIN

    def __post_init__(self) -> None:
        Alphabet(self.alphabet)
        if self.seed < 0:
            raise ValueError(f"seed must be 0 or more, got {self.seed}")

    def within(self, minutes: float) -> "Recipe":
        return replace(
            self, detector=replace(self.detector, minutes=minutes), reader=replace(self.reader, minutes=minutes)
        )


def read_recipe(path: Path) -> Recipe:
    """Paths in a recipe are relative to the working directory. Raises TrainingError."""
    try:
        return build(Recipe, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise TrainingError(f"{path}: {error.strerror}.") from error
    except ValueError as error:
        raise TrainingError(f"{path}: {error}.") from error


def fine_tuning(dataset: Path) -> Recipe:
    """Go on from the shipped model, gently, with drawn text beside the dataset so that less is forgotten."""
    return Recipe(
        start="shipped",
        datasets=(RealData(path=dataset),),
        detector=Schedule(steps=10**6, minutes=10, batch_size=12, real_share=0.5, learning_rate=2e-4),
        reader=Schedule(steps=10**6, minutes=10, batch_size=48, real_share=0.3, learning_rate=2e-4),
    )
