"""The feature pyramid, and v1's dilated convolutions on it."""

from torch import Tensor, nn
from torch.nn import functional as F

from textspot.models.swintextspotter.blocks import convolution


class FeaturePyramid(nn.Module):
    def __init__(self, channels: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(nn.Conv2d(inputs, width, 1) for inputs in channels)
        self.outputs = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in channels)
        for parameter in self.parameters():
            if parameter.ndim > 1:
                nn.init.kaiming_uniform_(parameter, a=1)
            else:
                nn.init.zeros_(parameter)

    def forward(self, stages: list[Tensor]) -> list[Tensor]:
        """Maps (B, C, H, W), finest first, each half the size of the one before."""
        levels, coarser = [], None
        for stage, lateral, output in reversed(list(zip(stages, self.laterals, self.outputs, strict=True))):
            merged = lateral(stage)
            coarser = merged if coarser is None else merged.add_(F.interpolate(coarser, scale_factor=2.0))
            levels.append(output(coarser))
        return levels[::-1]


class DilatedLevels(nn.Module):
    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(*(layer for dilation in (2, 4, 1) for layer in convolution(width, dilation=dilation)))
            for _ in range(count)
        )

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        return [level + widen(level) for level, widen in zip(levels, self.levels, strict=True)]
