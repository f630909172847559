"""The compact family's detector: MobileNetV4's first four stages and a light feature pyramid."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.compact import GEOMETRY_CHANNELS, CompactSettings
from textspot.core.errors import ModelError
from textspot.models.layers.checkpoint import load_strictly
from textspot.models.layers.depthwise import speed_up_depthwise
from textspot.models.layers.pretrained import pretrained

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
_STAGE_CHANNELS = (32, 64, 96, 128)  # at strides 4, 8, 16 and 32
_TEXT_PRIOR_LOGIT = -3.0  # most of a picture is not text


def _pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False), *_pointwise(inputs, outputs), nn.ReLU()
    )


class _Merge(nn.Module):
    """One step down the pyramid: coarse features join the next finer stage's."""

    def __init__(self, coarse: int, fine: int, width: int) -> None:
        super().__init__()
        self.narrow = _pointwise(coarse, width)
        self.lateral = _pointwise(fine, width)
        self.mix = nn.Sequential(_separable(width, width), _separable(width, width))

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        merged = F.relu(F.interpolate(self.narrow(coarse), scale_factor=2.0) + self.lateral(fine))
        return merged + self.mix(merged)


class Detector(nn.Module):
    """Maps pictures to word cores and geometry, as `core.compact` lays them out."""

    def __init__(self, settings: CompactSettings) -> None:
        super().__init__()
        backbone: Any = timm.create_model(BACKBONE)
        speed_up_depthwise(backbone)
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1)
        self.stages = nn.ModuleList(backbone.blocks[:4])
        widths = (*settings.pyramid_widths, _STAGE_CHANNELS[-1])
        self.merges = nn.ModuleList(_Merge(widths[i + 1], _STAGE_CHANNELS[i], widths[i]) for i in (2, 1, 0))
        self.head = nn.Conv2d(widths[0], 4 + GEOMETRY_CHANNELS, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        self.head.bias = nn.Parameter(torch.tensor([_TEXT_PRIOR_LOGIT] * 5 + [0.0] * (GEOMETRY_CHANNELS - 1)))

    def load_backbone(self, source: str) -> None:
        backbone: Any = timm.create_model(BACKBONE)
        try:
            load_strictly(backbone, pretrained(BACKBONE, source), {})
        except ModelError as error:
            raise ModelError(f"{source}: cannot start the compact detector: {error}") from error
        self.stem.load_state_dict(nn.Sequential(backbone.conv_stem, backbone.bn1).state_dict())
        self.stages.load_state_dict(backbone.blocks[:4].state_dict())

    def backbone_maps(self, pictures: Tensor) -> list[Tensor]:
        features = [self.stem(pictures)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """RGB in [-2, 2], (B, 3, H, W) -> core logits (B, 1, H/2, W/2) and geometry (B, C, H/4, W/4).

        H and W are multiples of 32.
        """
        features = self.backbone_maps(pictures)
        merged = features.pop()
        for merge in self.merges:
            merged = merge(merged, features.pop())
        maps = self.head(merged).float()
        return F.pixel_shuffle(maps[:, :4], 2), maps[:, 4:]
