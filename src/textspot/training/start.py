"""The model that a run starts from: new, or an earlier one fitted to the recipe's settings and alphabet."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import nn

from textspot.core.alphabet import Alphabet
from textspot.core.errors import TrainingError
from textspot.core.families import FAMILIES, Settings
from textspot.core.model_folder import SHIPPED, Model, ModelInfo, read_model
from textspot.data.photos import Photos
from textspot.data.scene import Outlines
from textspot.models.family import PaperNetworks, networks_of
from textspot.models.stored import restore
from textspot.training.material import Material
from textspot.training.pictures import PictureBatches
from textspot.training.recipe import FRESH_STARTS, Recipe, credit_for

logger = logging.getLogger(__name__)

_DERIVED = "Derived from a model whose licence is: "
_SAMPLE = 2000  # of each dataset's images, to begin from
_DRAWN_SCENES = 200  # to begin from, in a run that has no datasets


def earlier_model(recipe: Recipe) -> Model | None:
    if recipe.start in FRESH_STARTS:
        return None
    model = read_model(SHIPPED if recipe.start == "shipped" else Path(recipe.start))
    if model.info.family != recipe.family:
        raise TrainingError(f"{model.folder}: a {model.info.family} model cannot start a {recipe.family} recipe.")
    return model


def first_settings(recipe: Recipe) -> tuple[Settings, str]:
    """And the alphabet, before it grows. Raises TextspotError."""
    return _settings_and_alphabet(recipe, earlier_model(recipe))


def _settings_and_alphabet(recipe: Recipe, earlier: Model | None) -> tuple[Settings, str]:
    try:
        settings = recipe.settings_from(earlier.info.settings if earlier else None)
    except ValueError as error:
        raise TrainingError(f"The recipe's settings do not fit its starting model: {error}.") from error
    return settings, recipe.alphabet or (earlier.info.alphabet if earlier else FAMILIES[recipe.family].alphabet)


def describe(
    recipe: Recipe, earlier: Model | None, materials: Sequence[Material], targets: Sequence[Photos] = ()
) -> ModelInfo:
    settings, alphabet = _settings_and_alphabet(recipe, earlier)
    if recipe.grow_alphabet:
        family = networks_of(recipe.family)
        drawn = (character for material in materials for character in material.writing.characters)
        pictures = chain(_labelled(materials), *(photos.outlines() for photos in targets))
        texts = chain(drawn, (text for outlines in pictures for text in outlines.texts))
        needed = {character for text in texts for character in family.characters_of(settings, text)}
        if new := "".join(sorted(c for c in needed - set(alphabet) if c.isprintable())):
            logger.info("The alphabet grows by %d characters: %s", len(new), new[:60])
            alphabet += new
    elif recipe.family == "compact":
        wanted = {letter for material in materials for letter in material.writing.commonest_letters}
        if len(lacking := sorted(wanted - set(alphabet))) > len(wanted) / 4:
            raise TrainingError(f"The alphabet lacks the languages' letters, such as {lacking[-1]}. Set grow_alphabet.")
    data = [*(earlier.info.training_data if earlier else ()), *_credits(recipe, materials)]
    return ModelInfo(
        family=recipe.family,
        settings=settings,
        alphabet=alphabet,
        licence=recipe.licence
        or (_DERIVED + earlier.info.licence.removeprefix(_DERIVED) if earlier else "unspecified"),
        training_data=tuple(dict.fromkeys(data)),
    )


def _credits(recipe: Recipe, materials: Sequence[Material]) -> Iterator[str]:
    if recipe.start == "imagenet":
        yield f"Backbone from {Path(recipe.backbone).name}" if recipe.backbone else "Backbone from timm, on ImageNet-1k"
    for stage, material in zip(recipe.stages, materials, strict=True):
        yield from (data.credit or credit_for(data.path) for data in stage.datasets)
        if target := stage.adaptation:
            yield credit_for(target.path) + ("" if target.labelled else ", model-labelled")
        if not stage.datasets or any(schedule.real_share < 1 for schedule in stage.schedules.values()):
            families = len(material.writing.fonts.families)
            yield f"Synthetic text in {families} font families, with wordfreq's words (CC BY-SA 4.0)"


def _labelled(materials: Sequence[Material], most: float = math.inf) -> Iterator[Outlines]:
    """Of each dataset's images, at most this many."""
    for photos in (photos for material in materials for photos in material.photos.values()):
        yield from photos.part(min(most / len(photos), 1), 0).outlines()


def blank_network(info: ModelInfo) -> nn.Module:
    return networks_of(info.family).build(info.settings, Alphabet(info.alphabet))


def first_network(recipe: Recipe, info: ModelInfo, earlier: Model | None, materials: Sequence[Material]) -> nn.Module:
    torch.manual_seed(recipe.seed)
    family, network = networks_of(info.family), blank_network(info)
    if earlier:
        carry_over(earlier, network, info)
    else:
        outlines = list(_labelled(materials, _SAMPLE)) or _drawn(recipe, materials[0])
        family.begin(network, outlines, (recipe.backbone or "imagenet") if recipe.start == "imagenet" else None)
    return network


def _drawn(recipe: Recipe, material: Material) -> list[Outlines]:
    stage, family = recipe.stages[0], networks_of(recipe.family)
    if not isinstance(family, PaperNetworks):
        return []
    batches = PictureBatches(material, stage.schedules["network"], recipe.seed, stage.augmentation, 1)
    random = np.random.default_rng(recipe.seed)
    return [batches.scene(random).outlines for _ in range(_DRAWN_SCENES)]


def carry_over(earlier: Model, network: nn.Module, info: ModelInfo) -> None:
    """Give a network every tensor of an earlier model that fits, and the rows of the characters that both have."""
    learnt, state, rows = restore(earlier).state_dict(), network.state_dict(), _earlier_rows(earlier, info)
    new = []
    for name, tensor in state.items():
        if name in rows and name in learnt and learnt[name].shape[1:] == tensor.shape[1:]:
            shared = {row: was for row, was in enumerate(rows[name]) if was is not None}
            tensor[list(shared)] = learnt[name][list(shared.values())]
        elif name in learnt and learnt[name].shape == tensor.shape:
            tensor.copy_(learnt[name])
        else:
            new.append(name)
    if new:
        logger.warning("%d tensors do not fit the new settings and start afresh, such as %s", len(new), new[0])


def new_rows(earlier: Model | None, info: ModelInfo) -> dict[str, list[int]]:
    """For each tensor that has some, the rows of the characters that the earlier model lacks."""
    if not earlier:
        return {}
    sources = _earlier_rows(earlier, info)
    rows = {name: [row for row, was in enumerate(sources[name]) if was is None] for name in sources}
    return {name: new for name, new in rows.items() if new}


def _earlier_rows(earlier: Model, info: ModelInfo) -> dict[str, list[int | None]]:
    """For each tensor of characters that both models have, where each of its rows was in the earlier one."""
    family = networks_of(info.family)
    before, after = (family.character_rows(i.settings, Alphabet(i.alphabet)) for i in (earlier.info, info))
    places = {name: {meaning: row for row, meaning in enumerate(meanings)} for name, meanings in before.items()}
    return {name: list(map(places[name].get, meanings)) for name, meanings in after.items() if name in places}
