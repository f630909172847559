"""What a study needs, and about how long it would train."""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import mean

import torch

from textspot.core.alphabet import Alphabet
from textspot.core.families import FAMILIES, Settings
from textspot.models.size import measure
from textspot.outputs.table import Table
from textspot.studies.plan import Study
from textspot.studies.tree import Tree
from textspot.training.recipe import Recipe

_PASSES = 3  # the backward pass takes two forward ones
_EFFICIENCY = 0.5  # of the rate of one large matrix product
_WORDS = 8  # in a picture
_ASPECT = 4 / 3


def dry_run(study: Study, folder: Path) -> Iterator[str]:
    paths = [[str(path), "found" if path.exists() else "MISSING"] for path in dict.fromkeys(study.paths())]
    yield Table(["Data", ""], paths, 2).as_text()
    rate, rows, hours_left = _rate(), [], 0.0
    for node in Tree(study, folder).nodes:
        operations, hours = _cost(node.recipe, rate)
        hours_left += 0 if node.is_done else hours
        rows.append([node.name, "done" if node.is_done else "to train", f"{operations / 1e12:,.0f}", f"{hours:,.2f}"])
    yield Table(["Model", "", "TFLOP", "Hours"], rows, 2).as_text()
    yield f"About {hours_left:,.1f} hours of training on these cores, at {rate / 1e9:.0f} GFLOPS; scoring is extra."


def _rate() -> float:
    matrix = torch.ones(1500, 1500)
    matrix @ matrix
    start = time.perf_counter()
    matrix @ matrix
    return _EFFICIENCY * 2 * len(matrix) ** 3 / (time.perf_counter() - start)


def _cost(recipe: Recipe, rate: float) -> tuple[float, float]:
    (stage,), operations, seconds = recipe.stages, 0.0, 0.0
    side = stage.augmentation.crop_side if recipe.family == "compact" else round(mean(stage.augmentation.short_sides))
    flops = _flops(recipe.family, recipe.settings_from(None), side)
    each = {"detector": flops.get("detector", 0), "reader": flops.get("reader", 0) / 2}
    each["network"] = flops.get("network", 0) + each["detector"] + flops.get("recogniser", 0) * _WORDS / 2
    for name, schedule in stage.schedules.items():
        count = schedule.steps * schedule.batch_size * schedule.accumulate * (2 if stage.adaptation else 1)
        limit = 60 * (schedule.minutes or float("inf")) / len(stage.schedules)  # they train side by side
        operations += (done := min(_PASSES * each[name] * count, limit * rate))
        seconds += done / rate
    return operations, seconds / 3600


@cache
def _flops(family: str, settings: Settings, side: int) -> dict[str, int]:
    size_hw = side, side if family == "compact" else round(side * _ASPECT)
    return measure(family, settings, Alphabet(FAMILIES[family].alphabet), size_hw).flops
