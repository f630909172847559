"""A study's models. Each is named by a digest of all that decides it, so shared beginnings train once."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from textspot.core.cores import Device
from textspot.core.model_folder import INFO_FILE, Model, read_model
from textspot.data.photos import fingerprint
from textspot.data.sources import in_parts
from textspot.studies.plan import Step, Study
from textspot.training.recipe import Recipe
from textspot.training.run import Run, train
from textspot.training.start import earlier_model

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Node:
    name: str
    recipe: Recipe
    folder: Path

    @property
    def is_done(self) -> bool:
        return (self.folder / INFO_FILE).exists()


class Tree:
    def __init__(self, study: Study, folder: Path) -> None:
        self.cache, self._folder = folder / "photos", folder
        self.stamp_of = cache(self._stamp)
        self.branches = {
            (name, seed): list(self._nodes(steps, seed))
            for seed in study.seeds
            for name, steps in study.curricula.items()
        }

    @property
    def nodes(self) -> list[Node]:
        """Each once, and after the one that it starts from."""
        return list({node.folder: node for branch in self.branches.values() for node in branch}.values())

    def grow(self, node: Node, device: Device | None) -> Model:
        if not node.is_done:
            logger.info("Training %s", node.name)
            # Every curriculum must see the same labels, so no model settles which way they read.
            run = Run(node.folder, device=device, shared_cache=self.cache, asks_directions=False)
            train(node.recipe, replace(run, resume=run.has_begun))
        return read_model(node.folder)

    def _nodes(self, steps: tuple[Step, ...], seed: int) -> Iterator[Node]:
        parent = None
        for count, step in enumerate(steps, start=1):
            recipe = replace(step.recipe, seed=100 * seed + count)  # or a stage would repeat its parent's batches
            if parent:
                recipe = replace(recipe, start=str(parent.folder), backbone=None)
            (stage,) = recipe.stages
            data = [self.stamp_of(data.path) for data in stage.datasets]
            others = [*recipe.fonts, *([stage.adaptation.path] if stage.adaptation else [])]
            origin = parent.folder.name if parent else _origin(recipe)
            key = digest(origin, asdict(recipe) | {"start": None}, data, list(map(files_stamp, others)))
            name = f"{' → '.join(step.name for step in steps[:count])} (seed {seed})"
            yield (parent := Node(name, recipe, self._folder / "models" / key))

    def _stamp(self, dataset: Path) -> str:
        return fingerprint(in_parts(dataset, self.cache)()) if dataset.exists() else ""


def digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def files_stamp(path: Path) -> str:
    files = [file for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
    return digest([(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def _origin(recipe: Recipe) -> object:
    is_at_hand = recipe.start == "shipped" or Path(recipe.start).exists()
    earlier = earlier_model(recipe) if is_at_hand else None
    return earlier.info if earlier else (recipe.start, recipe.backbone and files_stamp(Path(recipe.backbone)))
