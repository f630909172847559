"""A picture's words as the losses take them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from textspot.core import ribbon as ribbons
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats
from textspot.core.spelling import spelt
from textspot.core.swintextspotter import MASK_SIDE, STOP, SwinTextSpotterSettings
from textspot.data.scene import Outlines
from textspot.models.swintextspotter.masks import random_softness, rasterise
from textspot.models.swintextspotter.network import SwinTextSpotter


@dataclass(frozen=True)
class Targets:
    size_hw: tuple[int, int]
    boxes_xyxy: Tensor  # (N, 4)
    masks: Tensor  # (N, 28, 28), of 0 and 1
    codes: Tensor  # (N, D)
    labels: Tensor  # (N, L), padded; all padding for a word that teaches detection only
    ignored: tuple[Floats, ...] = ()


def why_unreadable(settings: SwinTextSpotterSettings, alphabet: Alphabet, text: str) -> str | None:
    characters = spelt(text, settings.spelling)
    if not characters:
        return "without a letter or digit"
    if len(characters) > settings.label_length:
        return f"longer than {settings.label_length} characters"
    return None if alphabet.covers(characters) else "with characters outside the alphabet"


def targets_of(network: SwinTextSpotter, outlines: Outlines, size_hw: tuple[int, int]) -> Targets:
    """Boxes are clipped to the picture, and words outside it are left out."""
    settings, alphabet, basis = network.settings, network.alphabet, network.detector.basis
    polygons = ribbons.boundary(outlines.ribbons)
    boxes = np.concatenate([polygons.min(axis=1), polygons.max(axis=1)], axis=1).clip(0, size_hw[::-1] * 2)
    visible = np.flatnonzero((boxes[:, 2:] - boxes[:, :2] > 0.1).all(axis=1))
    masks = np.zeros((len(visible), MASK_SIDE, MASK_SIDE), np.float32)
    labels = np.full((len(visible), settings.label_length), STOP)
    for row, word in enumerate(visible):
        masks[row] = rasterise(polygons[word], boxes[word])
        if why_unreadable(settings, alphabet, outlines.texts[word]) is None:
            classes = alphabet.encode(spelt(outlines.texts[word], settings.spelling))
            labels[row, : len(classes)] = classes
    box_tensor, mask_tensor, label_tensor = (
        torch.as_tensor(array, device=basis.means.device) for array in (boxes[visible], masks, labels)
    )
    with torch.autocast(mask_tensor.device.type, enabled=False):
        codes = basis.encode(mask_tensor, random_softness(mask_tensor))
    return Targets(size_hw, box_tensor.float(), mask_tensor, codes, label_tensor, outlines.ignored)
