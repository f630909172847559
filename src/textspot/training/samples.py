"""Reading with a network that is in training."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from textspot.core.alphabet import Alphabet
from textspot.core.cores import Device
from textspot.core.families import FAMILIES
from textspot.core.model_folder import Model, ModelInfo
from textspot.data.scene import Scene
from textspot.models.family import networks_of
from textspot.models.stored import torch_runner, torch_runners
from textspot.reading.compact.transcribe import own_transcriber
from textspot.reading.spotter import Spotter
from textspot.training.batches import Fields

_WORDS = 8


def spotter_for(model: Model, device: Device | None, min_score: float | None = None) -> Spotter:
    """On the training's device, unless the model has ONNX graphs: the usual ONNX Runtime has no CUDA."""
    on_gpu = device != "cpu" and torch.cuda.is_available() and not model.graphs
    return Spotter(model.folder, device="cuda" if on_gpu else "cpu", min_score=min_score)


def strip_readings(reader: nn.Module, alphabet: Alphabet, batch: Fields) -> list[str]:
    with _in_evaluation(reader) as device:
        read = own_transcriber(torch_runner(reader, device), alphabet).read(batch["input"][:_WORDS].cpu().numpy())
    labels = (alphabet.decode(row[row > 0].tolist()) for row in batch["classes"][:_WORDS])
    return [f"{label!r} as {reading.text!r}" for label, reading in zip(labels, read, strict=True) if label]


def picture_readings(network: nn.Module, info: ModelInfo, scene: Scene, short_side: int, _: Fields) -> list[str]:
    settings = replace(info.settings, short_side=short_side)
    with _in_evaluation(network) as device:
        runners = torch_runners(networks_of(info.family).parts(network), device)
        spotting = FAMILIES[info.family].spotting(runners, settings, Alphabet(info.alphabet))
        words = sorted(spotting(np.asarray(scene.pixels)), key=lambda word: -word.score)
    read = [word.text for word in words if word.score >= settings.min_score]
    return [f"{' '.join(scene.outlines.texts[:_WORDS])!r} as {' '.join(read[:_WORDS])!r}"]


@contextmanager
def _in_evaluation(network: nn.Module) -> Iterator[str]:
    """Gives the network's device. Frozen pieces are in evaluation mode already, and stay so."""
    modes, device = {module: module.training for module in network.modules()}, next(network.parameters()).device
    try:
        with torch.autocast(device.type, enabled=False):
            yield str(device)
    finally:
        for module, mode in modes.items():
            module.training = mode
