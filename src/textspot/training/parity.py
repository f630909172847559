"""Checks that exported networks read as the PyTorch ones do."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

from textspot.core.arrays import Floats
from textspot.core.compact import PARTS, STRIP_HEIGHT, Part
from textspot.core.errors import TrainingError
from textspot.core.model_folder import ModelInfo
from textspot.reading.compact.spot import CompactSpotting
from textspot.reading.runner import Runner, onnx_runner
from textspot.synth.scenes import draw_scene
from textspot.training.material import Material

_SCENES = 4
_TOLERANCE = 1e-3  # of the largest output
_SHAPES = {"detector": (1, 3, 160, 224), "reader": (2, 1, STRIP_HEIGHT, 176)}  # not the traced ones
_CLEAR_SCORE = 0.5  # rounding can tip a word that the model is torn about


def torch_runner(network: nn.Module) -> Runner:
    network.eval()

    def run(array: Floats) -> Sequence[Floats]:
        with torch.inference_mode():
            outputs = network(torch.from_numpy(array))
        return [output.numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs])]

    return run


def check_same_words(
    networks: Mapping[Part, nn.Module], stored: Mapping[Part, bytes], info: ModelInfo, material: Material
) -> None:
    """Raises TrainingError unless both give the same arrays on noise, and the same words on drawn scenes."""
    random = np.random.default_rng(0)
    originals = [torch_runner(networks[part]) for part in PARTS]
    exports = [onnx_runner(stored[part], 1) for part in PARTS]
    for part, original, export in zip(PARTS, originals, exports, strict=True):
        noise = random.standard_normal(_SHAPES[part], np.float32)
        for wanted, given in zip(original(noise), export(noise), strict=True):
            if not np.abs(given - wanted).max() <= _TOLERANCE * np.abs(wanted).max():
                raise TrainingError(f"The exported {part} does not agree with PyTorch, so no model was written.")
    spotters = [CompactSpotting(detector, reader, info) for detector, reader in (originals, exports)]
    for _ in range(_SCENES):
        pixels = draw_scene(random, material.fonts, material.backgrounds, (480, 360), "signs").pixels
        first, second = (spot(pixels) for spot in spotters)
        for words, others in ((first, second), (second, first)):
            for text in {word.text for word in words if word.score > _CLEAR_SCORE} - {word.text for word in others}:
                raise TrainingError(f"Only one of PyTorch and the export reads {text!r}, so no model was written.")
