"""ResNet-50 (arXiv 1512.03385) as detectors use it: with fixed statistics, and its first stage untrained."""

import re

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.models.layers.linear import convolve

_DEPTHS = (3, 4, 6, 3)
_EPSILON = 1e-5


class _FrozenNorm(nn.Module):
    weight: Tensor
    bias: Tensor
    running_mean: Tensor
    running_var: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        for name, value in (("weight", 1.0), ("bias", 0.0), ("running_mean", 0.0), ("running_var", 1.0)):
            self.register_buffer(name, torch.full((channels,), value))


class _NormedConvolution(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, size, stride, bias=False)
        self.norm = _FrozenNorm(outputs)

    def forward(self, maps: Tensor) -> Tensor:
        """The norm is folded into the kernel, which spares a pass over the maps."""
        scale = self.norm.weight * (self.norm.running_var + _EPSILON).rsqrt()
        shift = self.norm.bias - self.norm.running_mean * scale
        return convolve(maps, self.weight * scale[:, None, None, None], shift, self.stride[0])


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = _NormedConvolution(inputs, width, 1)
        self.conv2 = _NormedConvolution(width, width, 3, stride)
        self.conv3 = _NormedConvolution(width, 4 * width, 1)
        self.shortcut = nn.Identity() if inputs == 4 * width else _NormedConvolution(inputs, 4 * width, 1, stride)

    def forward(self, maps: Tensor) -> Tensor:
        return self.conv3(self.conv2(self.conv1(maps).relu_()).relu_()).add_(self.shortcut(maps)).relu_()


class ResNet(nn.Module):
    channels = (512, 1024, 2048)

    def __init__(self) -> None:
        super().__init__()
        self.stem = _NormedConvolution(3, 64, 7, 2).requires_grad_(False)
        self.stages = nn.ModuleList()
        for stage, depth in enumerate(_DEPTHS):
            width = 64 * 2**stage
            first = _Bottleneck(2 * width, width, 2) if stage else _Bottleneck(width, width, 1)
            self.stages.append(nn.Sequential(first, *(_Bottleneck(4 * width, width, 1) for _ in range(depth - 1))))
        self.stages[0].requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """(B, 3, H, W) -> maps at strides 8, 16 and 32."""
        maps = F.max_pool2d(self.stem(pictures.contiguous(memory_format=torch.channels_last)).relu_(), 3, 2, 1)
        outputs = []
        for index, stage in enumerate(self.stages):
            for block in stage.children():
                maps = block(maps)
            if index:
                outputs.append(maps)
        return outputs


def torchvision_name(name: str) -> str:
    """What torchvision and timm call one of our tensors."""
    name = re.sub(r"^stages\.(\d)", lambda stage: f"layer{int(stage[1]) + 1}", name).replace("stem", "conv1")
    name = re.sub(r"conv(\d)\.norm", r"bn\1", name)
    return name.replace("shortcut.norm", "downsample.1").replace("shortcut", "downsample.0")
