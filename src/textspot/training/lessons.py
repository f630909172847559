"""Pairs each family's networks with their batches and losses."""

import logging
from collections import Counter
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from textspot.core.alphabet import Alphabet
from textspot.core.compact import INPUT_BLACK, INPUT_STEP
from textspot.core.model_folder import ModelInfo
from textspot.models.compact.loss import DetectorLoss, ReaderLoss
from textspot.models.family import Batch, PaperNetworks, networks_of
from textspot.training.batches import Fields
from textspot.training.crops import CropBatches
from textspot.training.material import Material
from textspot.training.module import Lesson
from textspot.training.pictures import PictureBatches
from textspot.training.recipe import Stage
from textspot.training.samples import picture_readings, strip_readings
from textspot.training.strip_batches import StripBatches

logger = logging.getLogger(__name__)


def lesson_for(
    name: str, network: nn.Module, info: ModelInfo, stage: Stage, material: Material, *, seed: int, workers: int = 0
) -> Lesson:
    """`name` is one of the stage's schedules. The network is left in training mode, but for its frozen pieces."""
    family, schedule, alphabet = networks_of(info.family), stage.schedules[name], Alphabet(info.alphabet)
    network.train()
    for piece in (piece for frozen in stage.frozen for piece in family.freezable(network)[frozen]):
        (piece.eval() if isinstance(piece, nn.Module) else piece).requires_grad_(False)
    for module in network.modules() if schedule.fixed_statistics else ():
        module.training &= not isinstance(module, nn.BatchNorm2d)
    if isinstance(family, PaperNetworks):
        _report_unreadable(family, info, material)
        batches = PictureBatches(material, schedule, seed, stage.augmentation, family.size_multiple)
        stream = partial(batches.starting_at, workers=workers)
        sample, side = batches.scene(np.random.default_rng(0)), min(stage.augmentation.short_sides)
        readings = partial(picture_readings, network, info, sample, side)
        return Lesson(network, lambda b: family.losses(network, Batch(**b)), stream, family.rate_factor, readings)
    part = network.get_submodule(name).to(memory_format=torch.channels_last)
    if name == "detector":
        stream = partial(
            CropBatches(material, schedule, seed, stage.augmentation.crop_side).starting_at, workers=workers
        )
        return Lesson(part, partial(_detector_losses, part, DetectorLoss()), stream)
    stream = partial(StripBatches(material, schedule, seed, alphabet).starting_at, workers=workers)
    return Lesson(
        part,
        partial(_compact_losses, part, ReaderLoss(alphabet)),
        stream,
        readings=partial(strip_readings, part, alphabet),
    )


def _detector_losses(network: nn.Module, loss: nn.Module, batch: Fields) -> dict[str, Tensor]:
    """The pictures travel as bytes, at a quarter of the size."""
    levels = batch["pictures"].permute(0, 3, 1, 2) * INPUT_STEP + INPUT_BLACK
    return _compact_losses(network, loss, batch | {"input": levels})


def _compact_losses(network: nn.Module, loss: nn.Module, batch: Fields) -> dict[str, Tensor]:
    device = batch["input"].device
    outputs = network(batch["input"].contiguous(memory_format=torch.channels_last))
    with torch.autocast(device.type, enabled=False):
        return loss.to(device)(outputs, batch)


def _report_unreadable(family: PaperNetworks, info: ModelInfo, material: Material) -> None:
    alphabet = Alphabet(info.alphabet)
    for data, photos in material.photos.items():
        texts = (text for outlines in photos.outlines() for text in outlines.texts)
        causes = Counter(family.why_unreadable(info.settings, alphabet, text) for text in texts)
        for cause in filter(None, causes):
            logger.warning(
                "%s: %d of %d words teach detection only: %s", data.path, causes[cause], causes.total(), cause
            )
