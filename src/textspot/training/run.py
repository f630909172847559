"""A whole training run: from a recipe to a model folder."""

import logging
import shutil
import signal
import warnings
from functools import partial
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import cv2
import torch
from torch import nn

from textspot.core.alphabet import Alphabet
from textspot.core.compact import PARTS, USUAL_SCORE_WEIGHTS, Part
from textspot.core.cores import core_count
from textspot.core.errors import TextspotError, TrainingError
from textspot.core.model_folder import INFO_FILE, SHIPPED, Model, ModelInfo, read_model, write_model
from textspot.core.progress import show_progress
from textspot.models.compact.detector import BACKBONE, Detector
from textspot.models.compact.loss import DetectorLoss, ReaderLoss
from textspot.models.compact.reader import Reader
from textspot.training.crops import crop_batches
from textspot.training.export import load_onnx, to_onnx
from textspot.training.fit import fit
from textspot.training.material import Material
from textspot.training.module import NetworkTraining
from textspot.training.parity import check_same_words
from textspot.training.recipe import Recipe
from textspot.training.strip_batches import StripBatches

logger = logging.getLogger(__name__)

WORK_FOLDER = "training"
_CACHE = "decoded"


def train(recipe: Recipe, output: Path, *, resume: bool = False) -> None:
    """Train both networks at once, each in a process of its own, and write a model folder. Raises TextspotError.

    Checkpoints and TensorBoard curves go to `output/training`, which reading does not need.
    """
    work = output / WORK_FOLDER
    started = any(work.glob("*.ckpt"))
    if (output / INFO_FILE).exists():
        raise TrainingError(f"{output}: there is a model there already. Choose another folder.")
    if started and not resume:
        raise TrainingError(f"{output}: there is an unfinished run there. Add --resume, or choose another folder.")
    if resume and not started:
        raise TrainingError(f"{output}: there is no checkpoint to resume from. Leave out --resume to start.")
    start = _starting_model(recipe)
    material = Material.gather(recipe, work / _CACHE)
    info = _describe(recipe, start, material)
    work.mkdir(parents=True, exist_ok=True)

    errors = torch.multiprocessing.get_context("spawn").SimpleQueue()
    try:
        torch.multiprocessing.spawn(_work, (recipe, info, work, logger.isEnabledFor(logging.INFO), errors), len(PARTS))
    except torch.multiprocessing.ProcessExitedException as error:
        stopped = f"Training stopped ({error}). Go on from its last checkpoint with --resume."
        raise TrainingError(stopped if errors.empty() else errors.get()) from error

    stored = {part: (work / f"{part}.onnx").read_bytes() for part in PARTS}
    networks = {part: restore(part, info, stored[part]) for part in PARTS}
    check_same_words(networks, stored, info, material)
    write_model(output, info, stored)
    shutil.rmtree(work / _CACHE, ignore_errors=True)
    for part in PARTS:
        (work / f"{part}.onnx").unlink()


def _starting_model(recipe: Recipe) -> Model | None:
    if recipe.start in ("random", "imagenet"):
        return None
    return read_model(SHIPPED if recipe.start == "shipped" else Path(recipe.start))


def _describe(recipe: Recipe, start: Model | None, material: Material) -> ModelInfo:
    data = list(start.info.training_data) if start else []
    if recipe.start == "imagenet":
        data.append(f"Detector backbone from timm/{BACKBONE} (Apache-2.0), trained on ImageNet-1k")
    data += [dataset.credit or "/".join(dataset.path.resolve().parts[-2:]) for dataset in recipe.datasets]
    data.append(f"Synthetic text in {len(material.fonts.families)} font families, with wordfreq's words (CC BY-SA 4.0)")
    source = start.info if start else recipe
    return ModelInfo(
        settings=source.settings,
        alphabet=source.alphabet,
        score_weights=start.info.score_weights if start else USUAL_SCORE_WEIGHTS,
        licence=recipe.licence,
        training_data=tuple(dict.fromkeys(data)),
    )


def _new_network(part: Part, info: ModelInfo, *, imagenet: bool = False) -> nn.Module:
    if part == "detector":
        return Detector(info.settings, imagenet=imagenet)
    return Reader(info.settings, Alphabet(info.alphabet))


def restore(part: Part, info: ModelInfo, stored: bytes) -> nn.Module:
    network = _new_network(part, info)
    load_onnx(network, stored)
    return network


def _work(index: int, recipe: Recipe, info: ModelInfo, work: Path, verbose: bool, errors: "SimpleQueue[str]") -> None:
    """The body of one network's process."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C and the parent's death both come as this: stop at once
    if verbose:
        show_progress()
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="lightning")
    torch.set_num_threads(max(core_count() // len(PARTS), 1))
    cv2.setNumThreads(1)
    try:
        _train_part(PARTS[index], recipe, info, work)
    except (TextspotError, OSError) as error:
        errors.put(str(error))
        raise SystemExit(1) from error


def _train_part(part: Part, recipe: Recipe, info: ModelInfo, work: Path) -> None:
    torch.manual_seed(recipe.seed)
    checkpoint, start = work / f"{part}.ckpt", _starting_model(recipe)
    if start:
        network = restore(part, info, start.networks[part])
    else:
        network = _new_network(part, info, imagenet=recipe.start == "imagenet" and not checkpoint.exists())
    material, alphabet = Material.gather(recipe, work / _CACHE, start), Alphabet(info.alphabet)
    if part == "detector":
        crops = partial(crop_batches, material, recipe.detector, recipe.seed)
        module = NetworkTraining(network, DetectorLoss(), crops, recipe.detector)
    else:
        strips = partial(StripBatches(material, recipe.reader, alphabet).starting_at, recipe.seed)
        module = NetworkTraining(network, ReaderLoss(alphabet), strips, recipe.reader)
    fit(module, checkpoint)
    (work / f"{part}.onnx").write_bytes(to_onnx(network.cpu(), part))
