"""The paper's figures 5 and 6 for any picture: where the alignment looks, and the conversion's masks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from textspot.core.arrays import Pixels
from textspot.core.drawing import draw_table, heat_over
from textspot.core.errors import ModelError
from textspot.core.geometry import resize
from textspot.core.model_folder import Model
from textspot.models.family import networks_of
from textspot.models.layers.attention import split_heads
from textspot.models.stored import restore, torch_runners
from textspot.models.swintextspotter.alignment import GlobalAlignment, LocalAlignment
from textspot.models.swintextspotter.blocks import from_windows, to_windows
from textspot.reading.swintextspotter.spot import SwinTextSpotterSpotting

_MOST_WORDS = 12
_CELL_WH = (192, 96)


def draw_insides(model: Model, pixels: Pixels) -> Image.Image:
    """A row for each word. Attention is that of the word's middle cell, in the last block before the halving."""
    if model.info.family != "swintextspotter":
        raise ModelError(f"{model.folder}: only SwinTextSpotter has these parts, and this is {model.info.family}.")
    network: Any = restore(model)
    runners = torch_runners(networks_of(model.info.family).parts(network))
    spotting = SwinTextSpotterSpotting(runners, network.settings, network.alphabet)
    maps: list[tuple[str, Tensor]] = []
    for branch in _last_dense_branches(network.recogniser.alignment):
        branch.register_forward_hook(lambda module, given, _: maps.append(_attention(module, given[0])))
    if network.recogniser.conversion is not None:
        gate = network.recogniser.conversion.gate
        gate.register_forward_hook(
            lambda _m, _, out: maps.append(("Mask {}×{}".format(*out.shape[2:]), out[0].mean(0)))
        )
    entries, rows = spotting.detect(pixels), []
    for entry in list(spotting.outlines(entries))[:_MOST_WORDS]:
        maps.clear()
        spotting.recognise(entries, [entry])
        left, top, right, bottom = entries.picture_boxes_xyxy[entry]
        crop = resize(pixels[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))], *_CELL_WH)
        rows.append([crop, *(heat_over(crop, values.numpy()) for _, values in maps)])
    if not rows:
        raise ModelError(f"{model.folder}: the model finds no word in this picture, so there is nothing to draw.")
    return draw_table(["Word", *(name for name, _ in maps)], rows)


def _last_dense_branches(alignment: Any) -> Iterator[nn.Module]:
    return iter(alignment.dense[-1].branches.values() if hasattr(alignment, "dense") else ())


def _attention(branch: LocalAlignment | GlobalAlignment, cells: Tensor) -> tuple[str, Tensor]:
    """For one word's cells (1, H, W, C): the middle cell's attention, averaged over the heads."""
    (height, width), side = cells.shape[1:3], branch.window
    query, key = (split_heads(tokens, branch.heads) for tokens in branch.inputs(cells)[:2])
    weights = (query @ key.mT * query.shape[3] ** -0.5).softmax(dim=3).mean(dim=1)
    middle = torch.zeros(1, height, width, 1)
    middle[0, height // 2, width // 2] = 1
    if isinstance(branch, GlobalAlignment):
        return "Global attention", (middle.view(1, -1) @ weights[0]).view(height // side, width // side)
    spread = to_windows(middle, side)[0].mT @ weights  # (windows, 1, cells), zero but for the middle's window
    return "Local attention", from_windows(spread.mT, side, height, width)[0, ..., 0]
