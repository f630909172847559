"""Labelled words as the losses take them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from textspot.core import bezier, ribbon
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats
from textspot.core.testr import TESTRSettings
from textspot.data.scene import Outlines
from textspot.models.layers.boxes import enclosing_xyxy, xyxy_to_cxcywh

UNTAUGHT = -100  # the class of every slot of a word that teaches detection only


@dataclass(frozen=True)
class Targets:
    """One picture's words. Places are fractions of the unpadded picture."""

    points: Tensor  # (N, P, 2)
    boxes: Tensor  # (N, 4): centre and size
    classes: Tensor  # (N, T)
    ignored: tuple[Floats, ...] = ()


def why_unreadable(settings: TESTRSettings, text: str) -> str | None:
    if len(text) > settings.slots:
        return f"longer than {settings.slots} characters"
    return None


def slot_classes(settings: TESTRSettings, alphabet: Alphabet, text: str) -> list[int]:
    """As `core.testr.class_texts` lays them out."""
    if why_unreadable(settings, text):
        return [UNTAUGHT] * settings.slots
    unknown = len(alphabet.characters)
    classes = [alphabet.characters.index(character) if alphabet.covers(character) else unknown for character in text]
    return classes + [unknown + 1] * (settings.slots - len(text))


def targets_of(
    outlines: Outlines, size_hw: tuple[int, int], settings: TESTRSettings, alphabet: Alphabet, device: torch.device
) -> Targets:
    ribbons = np.clip(outlines.ribbons / size_hw[::-1], 0, 1)
    evenly = ribbon.interpolation(np.linspace(0, 1, settings.points // 2))
    to_points = bezier.FROM_RIBBON if settings.outline == "bezier" else evenly
    points, boundaries = (
        torch.tensor(ribbon.boundary(edges), dtype=torch.float32, device=device)
        for edges in (to_points @ ribbons, ribbons)
    )
    classes = [slot_classes(settings, alphabet, text) for text in outlines.texts]
    return Targets(
        points,
        xyxy_to_cxcywh(enclosing_xyxy(boundaries)),
        torch.tensor(classes, dtype=torch.long, device=device).view(-1, settings.slots),
        tuple(region / size_hw[::-1] for region in outlines.ignored),
    )
