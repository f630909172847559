"""Study files: curricula made of named stages, and the targets that each is scored on."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from textspot.core.errors import TextspotError, TrainingError
from textspot.core.records import build
from textspot.scoring.protocols import protocol_named
from textspot.training.recipe import FRESH_STARTS, Recipe

Table = dict[str, Any]
_RECIPE_KEYS = {"settings", "alphabet", "grow_alphabet"}  # that a stage may have of its own


@dataclass(frozen=True, kw_only=True)
class Target:
    name: str
    path: Path
    protocol: str = "plain"
    lexicon: Path | None = None
    full_lexicon: bool = False
    settings: Table = field(default_factory=dict)  # changes for reading, such as the test size


@dataclass(frozen=True, kw_only=True)
class _Curriculum:
    name: str
    stages: tuple[str, ...]
    recipe: Table = field(default_factory=dict)  # changes to the study's


@dataclass(frozen=True, kw_only=True)
class _File:
    title: str = "Study"
    seeds: tuple[int, ...] = (0,)
    recipe: Table = field(default_factory=dict)
    each_stage: Table = field(default_factory=dict)
    stages: Table
    curricula: tuple[_Curriculum, ...]
    targets: tuple[Target, ...]


@dataclass(frozen=True)
class Step:
    """One stage of a curriculum, as a recipe of its own. All but the first start from the step before."""

    name: str
    recipe: Recipe


@dataclass(frozen=True)
class Study:
    title: str
    seeds: tuple[int, ...]
    curricula: dict[str, tuple[Step, ...]]
    targets: tuple[Target, ...]

    def paths(self) -> Iterator[Path]:
        """All that it reads, some more than once."""
        for first, *_ in self.curricula.values():
            if first.recipe.start not in (*FRESH_STARTS, "shipped"):
                yield Path(first.recipe.start)
        for step in (step for steps in self.curricula.values() for step in steps):
            (stage,) = step.recipe.stages
            yield from (*step.recipe.fonts, *(data.path for data in (*stage.datasets, stage.adaptation) if data))
        yield from (path for target in self.targets for path in (target.path, target.lexicon) if path)


def read_study(path: Path) -> Study:
    """Paths in it are relative to the working directory. Raises TrainingError."""
    try:
        file = build(_File, tomllib.loads(path.read_text(encoding="utf-8-sig")))
        for kind, names in (
            ("curricula", [c.name for c in file.curricula]),
            ("targets", [t.name for t in file.targets]),
        ):
            if not names or len(set(names)) < len(names):
                raise ValueError(f"it needs one or more {kind}, each with a name of its own")
        if not file.seeds or len(set(file.seeds)) < len(file.seeds) or min(file.seeds) < 0:
            raise ValueError("seeds must be one or more different numbers, from 0")
        for target in file.targets:
            protocol_named(target.protocol)
        curricula = {curriculum.name: tuple(_steps(file, curriculum)) for curriculum in file.curricula}
        for (*_, last), target in product(curricula.values(), file.targets):
            replace(last.recipe, settings=last.recipe.settings | target.settings)  # a recipe checks its settings
    except OSError as error:
        raise TrainingError(f"{path}: {error.strerror}.") from error
    except (ValueError, TextspotError) as error:
        raise TrainingError(f"{path}: {str(error).rstrip('.')}.") from error
    return Study(file.title, file.seeds, curricula, file.targets)


def _steps(file: _File, curriculum: _Curriculum) -> Iterator[Step]:
    if not curriculum.stages:
        raise ValueError(f"the curriculum {curriculum.name!r} has no stages")
    for name in curriculum.stages:
        if not isinstance(file.stages.get(name), dict):
            raise ValueError(f"{curriculum.name!r} names the stage {name!r}, but there is no [stages.{name}]")
        stage = _merged(file.each_stage, file.stages[name])
        recipe = _merged(
            _merged(file.recipe, curriculum.recipe), {key: stage.pop(key) for key in _RECIPE_KEYS & stage.keys()}
        )
        try:
            if recipe.keys() & {"seed", "stages"}:
                raise ValueError("a study's recipe takes no seed or stages: the study gives them")
            yield Step(name, build(Recipe, recipe | {"stages": [stage]}))
        except ValueError as error:
            raise ValueError(f"{curriculum.name}, stage {name}: {error}") from error


def _merged(base: Table, changes: Table) -> Table:
    both = (key for key in base.keys() & changes.keys() if type(base[key]) is type(changes[key]) is dict)
    return base | changes | {key: _merged(base[key], changes[key]) for key in both}
