"""Checks that exported networks read as the PyTorch ones do."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from textspot.core.alphabet import Alphabet
from textspot.core.cores import core_count
from textspot.core.errors import ModelError
from textspot.core.families import FAMILIES
from textspot.core.model_folder import ModelInfo
from textspot.models.family import Part
from textspot.models.stored import torch_runners
from textspot.reading.runner import onnx_runner
from textspot.synth.backgrounds import Backgrounds
from textspot.synth.scenes import draw_scene
from textspot.synth.writing import Writing

logger = logging.getLogger(__name__)

_SCENES = 3
_SCENE_SIZE_WH = (480, 360)
_TOLERANCE = 1e-3  # of the largest output
_OTHER_SIZE_HW = (160, 224)  # than the traced one
_CLEAR_MARGIN = 0.15  # above the threshold: rounding can tip a word that the model is torn about
_TIPPED_SHARE = 0.05  # the papers' scores say nothing of a word's letters, and rounding can tip one of those too


def check_same_words(parts: Mapping[str, Part], graphs: Mapping[str, bytes | Path], info: ModelInfo) -> None:
    """Raises ModelError unless both give the same arrays on made-up inputs, and the same words on drawn scenes."""
    originals = torch_runners(parts)
    exports = {name: onnx_runner(graph, core_count()) for name, graph in graphs.items()}
    torch.manual_seed(0)
    for name, part in parts.items():
        inputs = [tensor.numpy() for tensor in part.example(*_OTHER_SIZE_HW)]
        for wanted, given in zip(originals[name](*inputs), exports[name](*inputs), strict=True):
            limit = _TOLERANCE * np.abs(wanted[np.isfinite(wanted)].astype(float)).max(initial=0)
            if given.shape != wanted.shape or not np.allclose(given, wanted, rtol=0, atol=limit):
                raise ModelError(f"The exported {name} does not agree with PyTorch, so no model was written.")

    settings = info.settings
    if hasattr(settings, "short_side"):  # the papers' test sizes would take minutes, and show no more
        settings = replace(settings, short_side=min(settings.short_side, *_SCENE_SIZE_WH))
    spotting, random, writing = FAMILIES[info.family].spotting, np.random.default_rng(0), Writing()
    spotters = [spotting(runners, settings, Alphabet(info.alphabet)) for runners in (originals, exports)]
    count, differing = 0, []
    for _ in range(_SCENES):
        pixels = draw_scene(random, writing, Backgrounds(), _SCENE_SIZE_WH, "signs").pixels
        first, second = (spot(pixels) for spot in spotters)
        for words, others in ((first, second), (second, first)):
            clear = {word.text for word in words if word.score > settings.min_score + _CLEAR_MARGIN}
            count += len(clear)
            differing += sorted(clear - {word.text for word in others})
    if len(differing) > _TIPPED_SHARE * count:
        raise ModelError(f"Only one of PyTorch and the export reads {differing[0]!r}, so no model was written.")
    if differing:
        logger.warning("%d of %d readings differ between PyTorch and the export", len(differing), count)
