"""Recipes: everything that decides a training run, as a TOML file."""

import tomllib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from textspot.core.alphabet import Alphabet
from textspot.core.compact import SIZE_MULTIPLE
from textspot.core.errors import TrainingError
from textspot.core.families import FAMILIES, Settings
from textspot.core.records import build
from textspot.synth.languages import LATIN_MIX

FRESH_STARTS = ("imagenet", "random")


@dataclass(frozen=True, kw_only=True)
class RealData:
    path: Path
    weight: float | None = None  # how often it is drawn from, against the stage's others; by default, its image count
    spelling: Literal["exact", "loose"] = "exact"  # "loose" where labels may omit case, accents or punctuation
    credit: str = ""  # recorded in the model folder; the folder's name by default

    def __post_init__(self) -> None:
        if self.weight is not None and self.weight <= 0:
            raise ValueError(f"a dataset's weight must be above 0, got {self.weight}")


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How one network is trained. It stops after `steps`, or after `minutes` if that comes first."""

    steps: int
    minutes: float | None = None
    batch_size: int  # pictures or crops; for the compact reader, as many columns as this many strips of 128
    accumulate: int = 1  # batches for each step
    real_share: float = 1.0  # the rest is drawn
    repeats: float = 0  # how often, at most, a batch is shown again while new ones are being made
    optimiser: Literal["muon", "adamw"] = "muon"
    learning_rate: float = 0.002
    weight_decay: float = 0.04
    warm_up_steps: int = 150
    drops: tuple[int, ...] | None = None  # steps at which the rate falls to a tenth; without them it falls linearly
    clip: float = 5.0  # on the gradient's norm
    precision: Literal["mixed", "full"] = "mixed"  # "mixed" is bfloat16 where the hardware has it
    fixed_statistics: bool = False  # batch normalisation keeps those that it has
    kept_share: float = 1.0  # of the change: with less, the stage ends on an average with the weights it began from
    checkpoint_seconds: float = 60

    def __post_init__(self) -> None:
        minutes = 1 if self.minutes is None else self.minutes
        if min(self.steps, self.batch_size, self.accumulate, self.learning_rate, self.clip, minutes) <= 0:
            raise ValueError("steps, minutes, batch_size, accumulate, learning_rate and clip must be above 0")
        if min(self.weight_decay, self.warm_up_steps, self.repeats) < 0:
            raise ValueError("weight_decay, warm_up_steps and repeats must be 0 or more")
        if not 0 <= self.real_share <= 1:
            raise ValueError(f"real_share must lie in [0, 1], got {self.real_share}")
        if not 0 < self.kept_share <= 1:
            raise ValueError(f"kept_share must lie in (0, 1], got {self.kept_share}")


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    """Each share is the chance that a picture gets that change."""

    crop_side: int = 256  # of the compact detector's crops; the rest is for the families that train on whole pictures
    short_sides: tuple[int, ...] = tuple(range(480, 897, 32))
    longest_side: int = 1600
    colour_share: float = 0.0
    turn_share: float = 0.0
    greatest_turn_deg: float = 90.0
    crop_share: float = 0.0
    crop_first: bool = False  # before the turn

    def __post_init__(self) -> None:
        if self.crop_side < 128 or self.crop_side % SIZE_MULTIPLE:
            raise ValueError(f"crop_side must be 128 or more, and a multiple of {SIZE_MULTIPLE}")
        if min(self.short_sides, default=0) < 32 or self.longest_side < 32:
            raise ValueError("short_sides and longest_side must be 32 or more")
        if not all(0 <= share <= 1 for share in (self.colour_share, self.turn_share, self.crop_share)):
            raise ValueError("colour_share, turn_share and crop_share must lie in [0, 1]")


@dataclass(frozen=True, kw_only=True)
class Adaptation:
    """A target domain, whose loss is added to the stage's own."""

    path: Path  # a dataset or, if it is not labelled, a folder of pictures
    weight: float = 1.0
    labelled: bool = True
    min_score: float = 0.9  # of the readings that stand in for labels

    def __post_init__(self) -> None:
        if self.weight <= 0 or not 0 < self.min_score <= 1:
            raise ValueError("an adaptation's weight must be above 0, and its min_score in (0, 1]")


@dataclass(frozen=True, kw_only=True)
class Stage:
    """Starts from the weights that the stage before it left, with a new optimiser."""

    datasets: tuple[RealData, ...] = ()
    label_fraction: float = 1.0  # of each dataset's images; with one seed, a smaller part lies within a larger
    frozen: tuple[str, ...] = ()
    languages: dict[str, float] = field(default_factory=lambda: {LATIN_MIX: 1.0})  # of drawn text, with weights
    augmentation: Augmentation = field(default_factory=Augmentation)
    adaptation: Adaptation | None = None
    detector: Schedule | None = None  # the compact family has these two
    reader: Schedule | None = None
    network: Schedule | None = None  # and the others this one

    def __post_init__(self) -> None:
        if not 0 < self.label_fraction <= 1:
            raise ValueError(f"label_fraction must lie in (0, 1], got {self.label_fraction}")
        if not self.languages or not all(type(w) in (int, float) and w > 0 for w in self.languages.values()):
            raise ValueError("languages must be a table of codes and weights above 0, like { zh = 3, latin = 1 }")
        if len({data.weight is None for data in self.datasets}) > 1:
            raise ValueError("give every dataset of a stage a weight, or none")

    @property
    def schedules(self) -> dict[str, Schedule]:
        """For each network that this stage trains."""
        given = {"detector": self.detector, "reader": self.reader, "network": self.network}
        return {name: schedule for name, schedule in given.items() if schedule and name not in self.frozen}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    stages: tuple[Stage, ...]
    family: str = "compact"
    start: str = "imagenet"  # "random", "imagenet", "shipped", or the path of a model folder
    backbone: str | None = None  # a file or model hub name, in place of the usual ImageNet weights
    preset: str | None = None  # for a fresh start; a model folder brings its own settings
    settings: dict[str, Any] = field(default_factory=dict)  # changes to those
    alphabet: str | None = None
    grow_alphabet: bool = False  # by the characters in the labels, and of the languages that are drawn
    seed: int = 0
    licence: str | None = None  # by default, the folder says which it derives from
    fonts: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            raise ValueError(f"family must be one of {', '.join(FAMILIES)}, got {self.family!r}")
        if self.preset not in (None, *(presets := FAMILIES[self.family].presets)):
            raise ValueError(f"preset must be one of {', '.join(presets)}, got {self.preset!r}")
        if self.backbone and self.start != "imagenet":
            raise ValueError('a backbone is used only with start = "imagenet"')
        self.settings_from(None)
        if self.alphabet is not None:
            Alphabet(self.alphabet)
        if self.seed < 0:
            raise ValueError(f"seed must be 0 or more, got {self.seed}")
        allowed = ("detector", "reader") if self.family == "compact" else ("network",)
        if not self.stages or not all(s.schedules and s.schedules.keys() <= set(allowed) for s in self.stages):
            wanted = " or ".join(f"[stages.{name}]" for name in allowed)
            raise ValueError(f"each of the {self.family} family's stages needs {wanted}, and no other schedule")

    def settings_from(self, start: Settings | None) -> Settings:
        family = FAMILIES[self.family]
        base = start or (family.presets[self.preset] if self.preset else family.default_settings)
        return build(type(base), asdict(base) | self.settings, "settings.")

    def within(self, minutes: float) -> "Recipe":
        """With the time shared equally among the stages."""

        def limited(stage: Stage) -> Stage:
            share = minutes / len(self.stages)
            schedules: dict[str, Any] = {name: replace(s, minutes=share) for name, s in stage.schedules.items()}
            return replace(stage, **schedules)

        return replace(self, stages=tuple(map(limited, self.stages)))

    def on(self, dataset: Path) -> "Recipe":
        """With this dataset in place of the last stage's own."""
        return replace(self, stages=(*self.stages[:-1], replace(self.stages[-1], datasets=(RealData(path=dataset),))))


def credit_for(dataset: Path) -> str:
    """Enough to know it by, without telling where it lies."""
    return "/".join(dataset.resolve().parts[-2:])


def read_recipe(path: Path) -> Recipe:
    """Paths in a recipe are relative to the working directory. Raises TrainingError."""
    try:
        return build(Recipe, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise TrainingError(f"{path}: {error.strerror}.") from error
    except ValueError as error:
        raise TrainingError(f"{path}: {error}.") from error
