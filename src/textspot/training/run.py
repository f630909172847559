"""A whole training run: from a recipe to a model folder."""

import logging
import shutil
import signal
import warnings
from dataclasses import dataclass
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import cv2
import safetensors.torch
import torch
from torch import nn

from textspot.core.alphabet import Alphabet
from textspot.core.cores import core_count
from textspot.core.errors import TextspotError, TrainingError
from textspot.core.files import replacing
from textspot.core.model_folder import SHIPPED, Model, ModelInfo, read_model, refuse_to_overwrite, write_model
from textspot.core.progress import show_progress
from textspot.models.family import networks_of
from textspot.models.stored import tensors_file
from textspot.reading.runner import Device
from textspot.training.export import trained_files
from textspot.training.fit import fit
from textspot.training.lessons import lesson_for
from textspot.training.material import Material
from textspot.training.module import NetworkTraining
from textspot.training.recipe import Recipe
from textspot.training.start import describe, earlier_model, first_network

logger = logging.getLogger(__name__)

WORK_FOLDER = "training"
_CACHE = "decoded"
_START_FILE = "start.safetensors"


@dataclass(frozen=True)
class _Job:
    """One stage, as each of its processes gets it."""

    recipe: Recipe
    number: int
    info: ModelInfo
    work: Path
    device: Device
    verbose: bool

    @property
    def folder(self) -> Path:
        return self.work / f"stage-{self.number + 1}"

    @property
    def names(self) -> list[str]:
        return list(self.recipe.stages[self.number].schedules)

    def result_of(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"


def train(recipe: Recipe, output: Path, *, resume: bool = False, device: Device | None = None) -> Model:
    """Run the stages, with a process for each network, and write a model folder. Raises TextspotError.

    Checkpoints and TensorBoard curves go to `output/training`, which reading does not need. `device` is by default
    a CUDA GPU if there is one.
    """
    work = output / WORK_FOLDER
    refuse_to_overwrite(output)
    started = any(work.glob("*/*.ckpt"))
    if started and not resume:
        raise TrainingError(f"{output}: there is an unfinished run there. Add --resume, or choose another folder.")
    if resume and not started:
        raise TrainingError(f"{output}: there is no checkpoint to resume from. Leave out --resume to start.")
    if device == "cuda" and not torch.cuda.is_available():
        raise TrainingError("PyTorch finds no CUDA device here. Train on the CPU instead.")
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    info, network = _prepare(recipe, work, resume=resume)
    for number in range(len(recipe.stages)):
        _run_stage(_Job(recipe, number, info, work, device, logger.isEnabledFor(logging.INFO)), network)
    model = write_model(output, info, trained_files(network, info))
    shutil.rmtree(work / _CACHE, ignore_errors=True)
    for tensors in work.glob("*/*.safetensors"):
        tensors.unlink()
    return model


def _prepare(recipe: Recipe, work: Path, *, resume: bool) -> tuple[ModelInfo, nn.Module]:
    """Every stage's data is opened first, so that a fault in the last shows before days of training."""
    earlier = earlier_model(recipe)
    materials = [Material.gather(recipe, stage, work / _CACHE) for stage in recipe.stages]
    info = describe(recipe, earlier, materials)
    network = _blank_network(info) if resume else first_network(recipe, info, earlier, materials)
    components = networks_of(info.family).components(network)
    for stage in recipe.stages:
        if not set(stage.frozen) < components.keys():
            raise TrainingError(f"frozen must name some of {', '.join(components)}, got {', '.join(stage.frozen)}.")
    return info, network


def _blank_network(info: ModelInfo) -> nn.Module:
    return networks_of(info.family).build(info.settings, Alphabet(info.alphabet))


def _run_stage(job: _Job, network: nn.Module) -> None:
    """Leaves the stage's weights in `network`. Whatever an earlier attempt finished is kept."""
    if not any(job.folder.glob("*.ckpt")):
        _save(network, job.folder / _START_FILE)
    _load(network, job.folder / _START_FILE)
    if not all(job.result_of(name).exists() for name in job.names):
        errors = torch.multiprocessing.get_context("spawn").SimpleQueue()
        try:
            torch.multiprocessing.spawn(_work, (job, errors), len(job.names))
        except torch.multiprocessing.ProcessExitedException as error:
            stopped = f"Training stopped ({error}). Go on from its last checkpoint with --resume."
            raise TrainingError(stopped if errors.empty() else errors.get()) from error
    for name in job.names:
        _load(network if name == "network" else network.get_submodule(name), job.result_of(name))


def _save(network: nn.Module, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(tensors_file(network))


def _load(network: nn.Module, path: Path) -> None:
    try:
        network.load_state_dict(safetensors.torch.load_file(path))
    except RuntimeError as error:
        raise TrainingError(f"{path}: this run began with other settings or labels. Restore them to resume.") from error


def _work(index: int, job: _Job, errors: "SimpleQueue[str]") -> None:
    """The body of one network's process."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C and the parent's death both come as this: stop at once
    if job.verbose:
        show_progress()
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="lightning")
    cv2.setNumThreads(1)
    try:
        if not job.result_of(job.names[index]).exists():
            _train_network(job.names[index], job)
    except (TextspotError, OSError) as error:
        errors.put(str(error))
        raise SystemExit(1) from error


def _train_network(name: str, job: _Job) -> None:
    recipe, stage = job.recipe, job.recipe.stages[job.number]
    cores = max(core_count() // len(job.names), 1)
    threads = cores if job.device == "cpu" else 1  # a GPU leaves the other cores free to make batches
    torch.set_num_threads(threads)
    network = _blank_network(job.info)
    _load(network, job.folder / _START_FILE)
    # A compact model from scratch must not learn from another's readings.
    judge = earlier_model(recipe) if recipe.family == "compact" else read_model(SHIPPED)
    material = Material.gather(recipe, stage, job.work / _CACHE, judge)
    seed = recipe.seed + 1000 * job.number
    lesson = lesson_for(name, network, job.info, stage, material, seed=seed, workers=cores - threads)
    fit(NetworkTraining(lesson, stage.schedules[name], seed), job.folder / f"{name}.ckpt", job.device)
    _save(lesson.network, job.result_of(name))
