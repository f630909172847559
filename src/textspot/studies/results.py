"""Trains a study's tree, and scores the end of each curriculum on every target."""

import logging
import re
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any

from textspot import scoring
from textspot.core.alphabet import Alphabet, spell
from textspot.core.cores import Device
from textspot.core.errors import TrainingError
from textspot.core.files import replacing
from textspot.core.model_folder import Model, stored_files, write_model
from textspot.core.records import build
from textspot.data.dataset import Dataset, LabelledImage, read_dataset, write_lines
from textspot.data.photos import chosen_part
from textspot.data.sources import open_dataset
from textspot.scoring.predictions import predict
from textspot.studies.plan import Study, Target
from textspot.studies.tree import Node, Tree, digest
from textspot.training.samples import spotter_for
from textspot.training.start import earlier_model

logger = logging.getLogger(__name__)

Results = dict[str, Any]
_SPLIT = re.compile("train|val|test|dev", re.IGNORECASE)


def run_study(study: Study, folder: Path, device: Device | None = None) -> Results:
    """What an earlier run finished in this folder is kept. Raises TextspotError."""
    if missing := [str(path) for path in dict.fromkeys(study.paths()) if not path.exists()]:
        raise TrainingError(f"The study needs {', '.join(missing)}: No such file or folder.")
    tree = Tree(study, folder)
    opened = cache(lambda path: open_dataset(path, cache=tree.cache))
    runs: dict[tuple[str, str], list[Results]] = {(name, t.name): [] for name in study.curricula for t in study.targets}
    for (name, seed), branch in tree.branches.items():
        model = [tree.grow(node, device) for node in branch][-1]
        taught = [image for node in branch for image in _taught(node, opened)]
        for target in study.targets:
            file = folder / "predictions" / f"{digest(model.info, target.settings, tree.stamp_of(target.path))}.jsonl"
            if not file.exists():
                logger.info("Reading %s with %s", target.name, branch[-1].name)
                _save_predictions(model, target, opened(target.path), file, device)
            figures = _figures(target, opened(target.path), file, taught, Alphabet(model.info.alphabet))
            runs[name, target.name].append(
                {"seed": seed, "model": str(model.folder), "predictions": str(file)} | figures
            )
    return {
        "title": study.title,
        "seeds": study.seeds,
        "targets": [{"name": t.name, "path": str(t.path), "protocol": t.protocol} for t in study.targets],
        "curricula": [_curriculum(study, name, runs) for name in study.curricula],
    }


def _taught(node: Node, opened: Callable[[Path], Dataset]) -> list[LabelledImage]:
    (stage,) = node.recipe.stages
    paths = [data.path for data in stage.datasets]
    paths += [stage.adaptation.path] if stage.adaptation and stage.adaptation.labelled else []
    return [
        opened(path).images[index]
        for path in paths
        for index in chosen_part(len(opened(path).images), stage.label_fraction, node.recipe.seed).tolist()
    ]


def _save_predictions(model: Model, target: Target, dataset: Dataset, file: Path, device: Device | None) -> None:
    with tempfile.TemporaryDirectory() as scratch, replacing(file) as draft:
        if target.settings:
            try:
                settings = build(type(model.info.settings), asdict(model.info.settings) | target.settings, "settings.")
            except ValueError as error:
                raise TrainingError(f"The target {target.name}: {error}.") from error
            model = write_model(Path(scratch), replace(model.info, settings=settings), stored_files(model))
        write_lines(draft, predict(dataset, spotter_for(model, device).read_many))


def _figures(target: Target, dataset: Dataset, file: Path, taught: list[LabelledImage], alphabet: Alphabet) -> Results:
    options = scoring.Options()
    if target.full_lexicon:
        options = scoring.Options(lexicon=scoring.full_lexicon(dataset.images, target.protocol))
    elif target.lexicon:
        options = scoring.Options(lexicon=scoring.read_lexicon(target.lexicon, dataset.images))
    summary = scoring.evaluate(dataset.images, read_dataset(file).images, target.protocol, options).to_dict(
        training=taught
    )
    characters = "".join(spell(word.text) for image in dataset.images for word in image.words if not word.ignore)
    vocabulary = summary["breakdowns"]["vocabulary"]
    return {
        "detection": summary["detection"],
        "end_to_end": summary["end_to_end"],
        "in_vocabulary": vocabulary["in vocabulary"]["end_to_end"],
        "out_of_vocabulary": vocabulary["out of vocabulary"]["end_to_end"],
        "one_minus_ned": summary.get("one_minus_ned", {}).get("value"),
        "expressible": sum(map(alphabet.covers, characters)) / max(len(characters), 1),
    }


def _curriculum(study: Study, name: str, runs: dict[tuple[str, str], list[Results]]) -> Results:
    steps = study.curricula[name]
    stages = [stage for step in steps for stage in step.recipe.stages]
    kinds = {_kind(data.path) for stage in stages for data in (*stage.datasets, stage.adaptation) if data}
    earlier = earlier_model(steps[0].recipe)
    credits = _letters(" ".join(earlier.info.training_data)) if earlier else ""

    def is_seen(target: Target) -> bool:
        kind = _kind(target.path)
        return kind in kinds or (len(name := _letters(kind.name)) > 3 and name in credits)

    return {
        "name": name,
        "stages": [step.name for step in steps],
        "last_datasets": [str(data.path) for data in stages[-1].datasets],
        "targets": {
            target.name: {"seen": is_seen(target)} | _over_seeds(runs[name, target.name]) for target in study.targets
        },
    }


def _kind(dataset: Path) -> Path:
    """What the splits of one dataset share."""
    path = dataset.resolve()
    return path.parent if _SPLIT.match(path.name) else path


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _over_seeds(runs: list[Results]) -> Results:
    """`interval` is the bootstrap over images, averaged over the seeds; `range` is from the worst seed to the best."""
    plain = [key for key in ("expressible", "one_minus_ned") if runs[0][key] is not None]
    figures: Results = {key: mean(run[key] for run in runs) for key in plain}
    for key in ("detection", "end_to_end", "in_vocabulary", "out_of_vocabulary"):
        values, intervals = [run[key]["f"] for run in runs], [run[key]["intervals"]["f"] for run in runs]
        interval = list(map(mean, zip(*intervals, strict=True)))
        figures[key] = {"f": mean(values), "interval": interval, "range": [min(values), max(values)]}
    return figures | {"runs": runs}
