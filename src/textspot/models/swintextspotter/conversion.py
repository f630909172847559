"""Recognition Conversion (section 3.4): a word's query makes masks that gate its features at three sizes.

This is the path by which the recognition loss reaches the detector. As in the authors' code, one more convolution
follows the last gate.
"""

import torch
from torch import Tensor, nn

from textspot.core.swintextspotter import SwinTextSpotterSettings
from textspot.models.swintextspotter.blocks import Attend, DynamicHead, FeedForward, as_cells, as_planes, convolution


def _sines(count: int, width: int) -> Tensor:
    angles = torch.arange(count)[:, None] * 10000 ** (-torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


def _doubling(width: int, *more: nn.Module) -> nn.Sequential:
    return nn.Sequential(nn.Upsample(scale_factor=2.0), *convolution(width), *more)


class RecognitionConversion(nn.Module):
    positions: Tensor

    def __init__(self, settings: SwinTextSpotterSettings) -> None:
        super().__init__()
        width, dropout, (rows, columns) = settings.width, settings.dropout, settings.word_size_hw
        self.shrink = nn.ModuleList(convolution(width, stride=2) for _ in range(2))
        self.dynamic, self.dynamic_norm = DynamicHead(width), nn.LayerNorm(width)
        self.feed_forward = FeedForward(width, nn.ELU())
        self.register_buffer("positions", _sines(rows * columns // 16, width), persistent=False)
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.Sequential()
        for _ in range(settings.conversion_layers):
            layer = nn.Sequential()
            layer.add_module("attend", Attend(width, settings.heads // 2, dropout))
            layer.add_module("feed_forward", FeedForward(width, nn.ReLU(), dropout))
            self.layers.append(layer)
        self.grow_gates = nn.ModuleList(_doubling(width, nn.Conv2d(width, width, 3, padding=1)) for _ in range(2))
        self.grow_features = nn.ModuleList(_doubling(width) for _ in range(2))
        self.gate = nn.Sigmoid()
        self.finish = convolution(width)

    def forward(self, fine: Tensor, queries: Tensor) -> Tensor:
        """Features (N, C, H, W) and queries (N, C) -> (N, C, H, W)."""
        middle = self.shrink[0](fine)
        coarse = self.shrink[1](middle)
        tokens = as_cells(coarse).flatten(1, 2)
        fused = self.feed_forward(self.dynamic_norm(tokens + self.dynamic(queries, tokens)))
        gates = as_planes(self.layers(self.dropout(fused + self.positions)).unflatten(1, coarse.shape[2:]))
        gated = coarse * self.gate(gates)
        for features, grow_gates, grow in zip((middle, fine), self.grow_gates, self.grow_features, strict=True):
            gates = grow_gates(gates) + features
            gated = (grow(gated) + features) * self.gate(gates)
        return self.finish(gated)
