"""A whole training run: from a recipe to a model folder."""

import json
import logging
import shutil
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from torch import nn

from textspot.core.cores import Device
from textspot.core.errors import TrainingError
from textspot.core.files import replacing
from textspot.core.model_folder import SHIPPED, Model, ModelInfo, read_model, refuse_to_overwrite, write_model
from textspot.data.dataset import LABELS_FILE
from textspot.data.photos import Photos
from textspot.models.family import networks_of
from textspot.models.stored import write_tensors
from textspot.training.adaptation import label_by_model
from textspot.training.export import trained_files
from textspot.training.group import leader_first, process_group
from textspot.training.material import Material, prepare_dataset, prepare_photos
from textspot.training.recipe import Recipe, Stage
from textspot.training.stage import StageJob, run_stage
from textspot.training.start import blank_network, describe, earlier_model, first_network, new_rows

logger = logging.getLogger(__name__)

WORK_FOLDER = "training"
_CACHE = "photos"
_MARK = "run.json"  # says that the folder is ours, and what must not change while the run lasts


@dataclass(frozen=True)
class Run:
    """Checkpoints and TensorBoard curves go to `output/training`, which reading does not need."""

    output: Path
    resume: bool = False
    device: Device | None = None  # by default, a CUDA GPU if there is one
    shared_cache: Path | None = None  # for prepared photos, where several runs use the same
    asks_directions: bool = True  # a model settles which way the labels read

    @property
    def work(self) -> Path:
        return self.output / WORK_FOLDER

    @property
    def cache(self) -> Path:
        return self.shared_cache or self.work / _CACHE

    @property
    def has_begun(self) -> bool:
        return any(self.work.glob("*/*.ckpt"))

    @property
    def chosen_device(self) -> Device:
        if self.device == "cuda" and not torch.cuda.is_available():
            raise TrainingError("PyTorch finds no CUDA device here. Train on the CPU instead.")
        return self.device or ("cuda" if torch.cuda.is_available() else "cpu")

    def check_folder(self) -> None:
        refuse_to_overwrite(self.output)
        if self.has_begun and not self.resume:
            raise TrainingError(f"{self.output}: there is an unfinished run there. Add --resume, or choose another.")
        if self.resume and not (self.work / _MARK).exists():
            raise TrainingError(f"{self.output}: there is no run to resume. Leave out --resume to start one.")
        if not (self.work / _MARK).exists() and any(self.work.glob("*")):
            raise TrainingError(f"{self.work}: a run keeps its files here, but it holds others. Choose another output.")
        self.work.mkdir(parents=True, exist_ok=True)
        (self.work / _MARK).touch()

    def _check_same_run(self, recipe: Recipe, info: ModelInfo) -> None:
        """Rates and budgets may change at a resume. These may not."""
        stages = [(s.frozen, {name: n.optimiser for name, n in s.schedules.items()}) for s in recipe.stages]
        facts = json.loads(json.dumps(asdict(info) | {"optimisers or frozen parts": stages}))
        if not self.has_begun:
            with replacing(self.work / _MARK) as draft:
                draft.write_text(json.dumps(facts))
        elif changed := [key for key, was in json.loads((self.work / _MARK).read_text()).items() if facts[key] != was]:
            names = ", ".join(changed).replace("_", " ")
            raise TrainingError(f"{self.output}: this run began with other {names}. Restore them, or start anew.")

    def learn(self, recipe: Recipe) -> tuple[ModelInfo, nn.Module]:
        """After `check_folder`. All data is opened first, so that a fault in it shows before days of training."""
        earlier = earlier_model(recipe)
        # A compact model from scratch must not learn from another's readings.
        judge = (earlier if recipe.family == "compact" else read_model(SHIPPED)) if self.asks_directions else None
        with leader_first():
            photos = [prepare_photos(recipe, stage, self.cache, judge) for stage in recipe.stages]
            targets = [self._labelled_target(recipe, stage, judge) for stage in recipe.stages]
        materials = [Material.of(recipe, *pair) for pair in zip(recipe.stages, photos, strict=True)]
        info = describe(recipe, earlier, materials, list(filter(None, targets)))
        with leader_first():
            self._check_same_run(recipe, info)
        network = blank_network(info) if self.has_begun else first_network(recipe, info, earlier, materials)
        _check(recipe, network, materials)
        unlearnt = new_rows(earlier, info)
        for number, prepared in enumerate(photos):
            job = StageJob(recipe, number, info, prepared, self.work, self.chosen_device, unlearnt)
            with leader_first():
                job = replace(job, target=targets[number] or self._model_labelled(job, network, judge))
            run_stage(job, network)
            unlearnt = unlearnt if job.schedules.keys() == {"detector"} else {}
        return info, network

    def _labelled_target(self, recipe: Recipe, stage: Stage, judge: Model | None) -> Photos | None:
        if not (stage.adaptation and stage.adaptation.labelled):
            return None
        return prepare_dataset(stage.adaptation.path, recipe, stage, self.cache, judge)

    def _model_labelled(self, job: StageJob, network: nn.Module, judge: Model | None) -> Photos | None:
        stage = job.recipe.stages[job.number]
        if not (adaptation := stage.adaptation):
            return None
        labelled = job.folder / "model-labelled"
        if not (labelled / LABELS_FILE).exists():
            if any(job.folder.glob("*.ckpt")):
                raise TrainingError(f"{labelled}: the run began with these labels, and cannot go on without them.")
            with tempfile.TemporaryDirectory() as folder:
                label_by_model(adaptation, write_tensors(Path(folder), job.info, network), labelled, job.device)
        return prepare_dataset(labelled, job.recipe, stage, self.cache, judge)

    def finish(self, info: ModelInfo, files: dict[str, bytes]) -> Model:
        model = write_model(self.output, info, files)
        shutil.rmtree(self.work / _CACHE, ignore_errors=True)
        for tensors in self.work.glob("*/*.safetensors"):
            tensors.unlink()
        return model


def train(recipe: Recipe, run: Run) -> Model | None:
    """Run the stages and write a model folder. Under torchrun, only the first process writes it and returns it.

    Raises TextspotError.
    """
    run.check_folder()
    with process_group(run.chosen_device) as leads:
        info, network = run.learn(recipe)
    return run.finish(info, trained_files(network, info)) if leads else None


def _check(recipe: Recipe, network: nn.Module, materials: list[Material]) -> None:
    family = networks_of(recipe.family)
    pieces, everything = family.freezable(network).keys(), family.components(network).keys()
    for stage, material in zip(recipe.stages, materials, strict=True):
        if not pieces >= set(stage.frozen) or everything <= set(stage.frozen):
            raise TrainingError(f"frozen must name some of {', '.join(pieces)}, got {', '.join(stage.frozen)}.")
        if stage.adaptation and not stage.adaptation.path.exists():
            raise TrainingError(f"{stage.adaptation.path}: No such file or folder.")
        pictures = (outlines for photos in material.photos.values() for outlines in photos.outlines())
        if stage.datasets and not any(outlines.texts for outlines in pictures):
            names = ", ".join(str(data.path) for data in stage.datasets)
            raise TrainingError(f"{names}: there is no word to learn from. Each is empty or marked as `ignore`.")
