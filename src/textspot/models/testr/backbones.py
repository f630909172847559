"""The backbones. Each gives maps at strides 8, 16 and 32, of ceil(side / stride) cells.

The paper gives no layout for its dilated block, nor says how ViT yields several levels: both are our designs.
"""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.errors import ModelError
from textspot.core.testr import TESTRSettings
from textspot.models.layers.attention import SelfAttention
from textspot.models.layers.checkpoint import load_strictly
from textspot.models.layers.names import renamed
from textspot.models.layers.pretrained import pretrained
from textspot.models.layers.swin import IMAGENET, Swin, mlp
from textspot.models.testr.resnet import ResNet, torchvision_name

STRIDES = (8, 16, 32)
IMAGENET_NAMES = {
    "swin-t": IMAGENET,
    "resnet-50": "resnet50.tv_in1k",
    "vit-tiny": "vit_tiny_patch16_224.augreg_in21k_ft_in1k",
}
_VIT_WIDTH, _VIT_HEADS, _VIT_DEPTH, _VIT_PATCH, _VIT_GRID = 192, 3, 12, 16, 14
_VIT_RENAMES = {
    "embed.": "patch_embed.proj.",
    "positions": "pos_embed",
    "summary": "cls_token",
    "attention_norm": "norm1",
    "attention.qkv": "attn.qkv",
    "attention.project": "attn.proj",
    "mlp.0": "norm2",
    "mlp.1": "mlp.fc1",
    "mlp.3": "mlp.fc2",
}


class DilatedBlock(nn.Sequential):
    """Two dilated convolutions and a plain one, added to their input. It starts as the identity."""

    def __init__(self, channels: int) -> None:
        first, second = (nn.Conv2d(channels, channels, 3, padding=rate, dilation=rate) for rate in (2, 3))
        last = nn.Conv2d(channels, channels, 1)
        super().__init__(first, nn.GELU(), second, nn.GELU(), last)
        for parameter in last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + super().forward(maps)


class _ViTBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(_VIT_WIDTH)
        self.attention = SelfAttention(_VIT_WIDTH, _VIT_HEADS)
        self.mlp = mlp(_VIT_WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.attention(self.attention_norm(tokens))
        return tokens + self.mlp(tokens)


class ViT(nn.Module):
    """ViT-Tiny at any size. Its one map, at stride 16, is enlarged and pooled to give the other two."""

    channels = (_VIT_WIDTH,) * 3

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Conv2d(3, _VIT_WIDTH, _VIT_PATCH, _VIT_PATCH)
        self.positions = nn.Parameter(0.02 * torch.randn(1, 1 + _VIT_GRID**2, _VIT_WIDTH))
        self.summary = nn.Parameter(torch.zeros(1, 1, _VIT_WIDTH))  # the class token, which trained weights expect
        self.blocks = nn.Sequential(*(_ViTBlock() for _ in range(_VIT_DEPTH)))
        self.norm = nn.LayerNorm(_VIT_WIDTH)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = self.embed(F.pad(pictures, (0, _VIT_PATCH - 1, 0, _VIT_PATCH - 1)))
        grid = self.positions[:, 1:].mT.unflatten(2, (_VIT_GRID, _VIT_GRID))
        patches = (maps + F.interpolate(grid, maps.shape[2:], mode="bicubic")).flatten(2).mT
        summary = (self.summary + self.positions[:, :1]).expand(maps.shape[0], -1, -1)
        maps = self.norm(self.blocks(torch.cat([summary, patches], dim=1)))[:, 1:].mT.reshape(maps.shape)
        fine = F.interpolate(maps, [(side + 7) // 8 for side in pictures.shape[2:]], mode="bilinear")
        return [fine, maps, F.max_pool2d(maps, 3, 2, 1)]


def _convolution(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


class ConvNet(nn.Module):
    """Eight plain convolutions, for a CPU to train from nothing."""

    channels = (48, 64, 96)

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(*_convolution(3, 16, 2), *_convolution(16, 32, 2))
        self.stages = nn.ModuleList(
            nn.Sequential(*_convolution(inputs, outputs, 2), *_convolution(outputs, outputs, 1))
            for inputs, outputs in pairwise((32, *self.channels))
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = [self.stem(pictures.contiguous(memory_format=torch.channels_last))]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]


class Backbone(nn.Module):
    """A trunk with ImageNet weights to start from is called `pretrained`, and learns more slowly for it."""

    def __init__(self, settings: TESTRSettings) -> None:
        super().__init__()
        self.kind = settings.backbone
        trunks = {"swin-t": lambda: Swin(outputs=(1, 2, 3)), "resnet-50": ResNet, "vit-tiny": ViT, "convnet": ConvNet}
        trunk: Any = trunks[self.kind]()
        self.pretrained: Any = trunk if self.kind in IMAGENET_NAMES else None
        self.fresh: Any = None if self.kind in IMAGENET_NAMES else trunk
        self.channels: tuple[int, ...] = trunk.channels
        self.dilated = nn.ModuleList(
            DilatedBlock(c) if settings.dilated_block else nn.Identity() for c in self.channels
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = (self.pretrained or self.fresh)(pictures)
        return [block(level) for block, level in zip(self.dilated, maps, strict=True)]

    def load_imagenet(self, source: str) -> None:
        """From a file, a name on the model hub, or "imagenet" for the usual name. Raises ModelError."""
        if self.pretrained is None:
            if source != "imagenet":
                raise ModelError(f"{source}: the {self.kind} backbone takes no ImageNet weights.")
            return
        if isinstance(self.pretrained, Swin):
            self.pretrained.load_imagenet(source)
            return
        state = pretrained(IMAGENET_NAMES[self.kind], source)
        rename = torchvision_name if self.kind == "resnet-50" else _timm_vit_name
        names = {name: rename(name) for name in self.pretrained.state_dict()}
        try:
            load_strictly(self.pretrained, {ours: state[key] for ours, key in names.items() if key in state}, names)
        except ModelError as error:
            raise ModelError(f"{source}: not weights of a {self.kind}: {error}") from error


def _timm_vit_name(name: str) -> str:
    return renamed(name, _VIT_RENAMES.items())
