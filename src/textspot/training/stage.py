"""One stage of a recipe. Its networks train side by side in a process each or, under torchrun, in turn."""

import logging
import multiprocessing
import os
import signal
import threading
import warnings
from dataclasses import dataclass, field, replace
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import cv2
import safetensors.torch
import torch
from torch import nn

from textspot.core.cores import Device, core_count
from textspot.core.errors import TextspotError, TrainingError
from textspot.core.files import replacing
from textspot.core.model_folder import ModelInfo
from textspot.core.progress import show_progress
from textspot.data.photos import Photos
from textspot.models.layers.processes import rank_and_count
from textspot.models.stored import tensors_file
from textspot.training.adaptation import with_target
from textspot.training.averaging import between
from textspot.training.fit import fit
from textspot.training.group import is_leader, wait_for_all
from textspot.training.lessons import lesson_for
from textspot.training.material import Material
from textspot.training.module import NetworkTraining
from textspot.training.recipe import RealData, Recipe, Schedule
from textspot.training.start import blank_network

logger = logging.getLogger(__name__)

START_FILE = "start.safetensors"
# A server imports PyTorch once for every stage's processes.
_START_METHOD = "forkserver" if os.name == "posix" else "spawn"
# For the training processes. Each step frees and takes back hundreds of megabytes, which glibc would otherwise return
# to the system and fault in again; and strips come in more shapes than oneDNN keeps kernels for by default.
_TUNING = {
    "MALLOC_TRIM_THRESHOLD_": str(1 << 31),
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "8192",
    "LRU_CACHE_CAPACITY": "8192",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class StageJob:
    """All that each of a stage's processes needs."""

    recipe: Recipe
    number: int
    info: ModelInfo
    photos: dict[RealData, Photos]
    work: Path
    device: Device
    new_rows: dict[str, list[int]]
    target: Photos | None = None  # of the stage's adaptation
    verbose: bool = field(default_factory=lambda: logger.isEnabledFor(logging.INFO))

    @property
    def folder(self) -> Path:
        return self.work / f"stage-{self.number + 1}"

    @property
    def schedules(self) -> dict[str, Schedule]:
        return self.recipe.stages[self.number].schedules

    def kept_share_of(self, tensor_name: str) -> float:
        schedule = self.schedules.get("network") or self.schedules.get(tensor_name.partition(".")[0])
        return schedule.kept_share if schedule else 1

    def result_of(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"


def run_stage(job: StageJob, network: nn.Module) -> None:
    """Leaves the stage's weights in `network`. Whatever an earlier attempt finished is kept."""
    wait_for_all()
    if not any(job.folder.glob("*.ckpt")):
        _save(network, job.folder / START_FILE)
    _load(network, job.folder / START_FILE)
    unfinished = [name for name in job.schedules if not job.result_of(name).exists()]
    if rank_and_count()[1] > 1:
        for name in unfinished:
            _train_network(name, job, int(os.environ["LOCAL_WORLD_SIZE"]))
    elif unfinished:
        _side_by_side(job, unfinished)
    for name in job.schedules:
        _load(network if name == "network" else network.get_submodule(name), job.result_of(name))
    if any(schedule.kept_share < 1 for schedule in job.schedules.values()):
        first = safetensors.torch.load_file(job.folder / START_FILE)
        network.load_state_dict(between(first, network.state_dict(), job.kept_share_of, job.new_rows))


def _side_by_side(job: StageJob, names: list[str]) -> None:
    added = {name: value for name, value in _TUNING.items() if name not in os.environ}
    os.environ.update(added)
    context = multiprocessing.get_context(_START_METHOD)
    context.set_forkserver_preload([__name__])
    errors = context.SimpleQueue()
    try:
        torch.multiprocessing.start_processes(_work, (names, job, errors), len(names), start_method=_START_METHOD)
    except torch.multiprocessing.ProcessExitedException as error:
        stopped = f"Training stopped ({error}). Go on from its last checkpoint with --resume."
        raise TrainingError(stopped if errors.empty() else errors.get()) from error
    finally:
        for name in added:
            del os.environ[name]


def _save(network: nn.Module, path: Path) -> None:
    if is_leader():
        with replacing(path) as draft:
            draft.write_bytes(tensors_file(network))
    wait_for_all()


def _load(network: nn.Module, path: Path) -> None:
    if not path.exists():
        raise TrainingError(f"{path}: No such file. Every process must see the one output folder, as it was left.")
    try:
        network.load_state_dict(safetensors.torch.load_file(path))
    except RuntimeError as error:
        raise TrainingError(f"{path}: this run began with other settings or labels. Restore them to resume.") from error


def _work(index: int, names: list[str], job: StageJob, errors: "SimpleQueue[str]") -> None:
    """The body of one network's process."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # stop at once
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if job.verbose:
        show_progress()
    try:
        _train_network(names[index], job, len(job.schedules))
    except (TextspotError, OSError) as error:
        errors.put(str(error))
        raise SystemExit(1) from error


def _end_with_parent() -> None:
    """Or a run that was killed would go on writing checkpoints beside the one that resumes it."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _train_network(name: str, job: StageJob, sharing: int) -> None:
    """`sharing` is how many processes there are on this machine's cores."""
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    logging.getLogger("lightning.fabric").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="lightning")
    cv2.setNumThreads(1)
    recipe, stage = job.recipe, job.recipe.stages[job.number]
    cores = max(core_count() // sharing, 1)
    threads = cores if job.device == "cpu" else 1  # a GPU leaves the other cores free to make batches
    torch.set_num_threads(threads)
    network = blank_network(job.info)
    _load(network, job.folder / START_FILE)
    material = Material.of(recipe, stage, job.photos, by_line=getattr(job.info.settings, "by_line", False))
    seed = recipe.seed + 1000 * job.number
    lesson = lesson_for(name, network, job.info, stage, material, seed=seed, workers=cores - threads)
    if name == "reader":
        lesson = replace(lesson, new_rows={network.get_parameter(key): rows for key, rows in job.new_rows.items()})
    if stage.adaptation and job.target:
        real = replace(stage, **{name: replace(stage.schedules[name], real_share=1)})  # type: ignore[arg-type]
        target = replace(material, photos={RealData(path=stage.adaptation.path): job.target})
        other = lesson_for(name, network, job.info, real, target, seed=seed + 1, workers=cores - threads)
        lesson = with_target(lesson, other, stage.adaptation.weight)
    schedule = stage.schedules[name]
    if schedule.minutes and rank_and_count()[1] > 1:  # the networks take turns
        schedule = replace(schedule, minutes=schedule.minutes / len(job.schedules))
    fit(NetworkTraining(lesson, schedule, seed), job.folder / f"{name}.ckpt", job.device)
    _save(lesson.network, job.result_of(name))
