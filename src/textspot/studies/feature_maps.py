"""What a model's backbone makes of one picture."""

import torch
from PIL import Image

from textspot.core.arrays import Pixels
from textspot.core.drawing import draw_table, heat_over
from textspot.core.geometry import resize
from textspot.core.model_folder import Model
from textspot.models.family import networks_of
from textspot.models.stored import restore

_SHORT_SIDE, _LONGEST_SIDE, _MULTIPLE = 480, 960, 32


def draw_feature_maps(model: Model, pixels: Pixels) -> Image.Image:
    """For each stage: how far each cell's features are from the picture's mean."""
    scale = min(_SHORT_SIDE / min(pixels.shape[:2]), _LONGEST_SIDE / max(pixels.shape[:2]))
    height, width = (max(round(side * scale / _MULTIPLE), 1) * _MULTIPLE for side in pixels.shape[:2])
    with torch.no_grad():
        stages = networks_of(model.info.family).backbone_maps(restore(model), resize(pixels, width, height))
    shown = resize(pixels, width // 2, height // 2)
    strengths = [(maps - maps.mean(dim=(2, 3), keepdim=True)).norm(dim=1)[0].numpy() for maps in stages]
    headings = ["Picture", *(f"Stride {height // len(strength)}" for strength in strengths)]
    return draw_table(headings, [[shown, *(heat_over(shown, strength) for strength in strengths)]])
