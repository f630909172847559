"""Recognition Alignment (section 3.3): local and global attention over a densely sampled word, which a deformable
convolution then thins out.

As in the authors' code, that convolution comes after the second of six blocks, and halves only the width.
"""

import torch
from timm.layers import DropPath
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.swintextspotter import SwinTextSpotterSettings
from textspot.models.layers.attention import attend
from textspot.models.layers.chunks import in_chunks
from textspot.models.layers.linear import Linear
from textspot.models.swintextspotter.blocks import as_cells, as_planes, from_windows, to_windows
from textspot.models.swintextspotter.sampling import DeformableHalving


class LocalAlignment(nn.Module):
    """Each cell attends to its own window."""

    def __init__(self, width: int, outputs: int, heads: int, window: int) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.qkv, self.project = Linear(width, 3 * outputs), Linear(outputs, outputs)

    def inputs(self, maps: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values, each (N windows, cells, outputs)."""
        return self.qkv(to_windows(maps, self.window).flatten(0, 1)).chunk(3, dim=2)

    def forward(self, maps: Tensor) -> Tensor:
        query, key, value = self.inputs(maps)
        return from_windows(self.project(attend(query, key, value, self.heads)), self.window, *maps.shape[1:3])


class GlobalAlignment(nn.Module):
    """Each cell attends to the means of all the windows."""

    def __init__(self, width: int, outputs: int, heads: int, window: int) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.query, self.key_value = Linear(width, outputs), Linear(width, 2 * outputs)
        self.project = Linear(outputs, outputs)

    def inputs(self, maps: Tensor) -> tuple[Tensor, ...]:
        """Queries (N, H W, outputs), then keys and values (N, windows, outputs)."""
        means = as_cells(F.avg_pool2d(as_planes(maps), self.window)).flatten(1, 2)
        return self.query(maps.flatten(1, 2)), *self.key_value(means).chunk(2, dim=2)

    def forward(self, maps: Tensor) -> Tensor:
        query, key, value = self.inputs(maps)
        return self.project(attend(query, key, value, self.heads)).unflatten(1, maps.shape[1:3])


_BRANCHES = {"nearby": LocalAlignment, "overall": GlobalAlignment}
_IN_USE = {"both": ("nearby", "overall"), "local": ("nearby",), "global": ("overall",)}


class _Block(nn.Module):
    def __init__(self, settings: SwinTextSpotterSettings, heads: int, window: int, drop_path: float) -> None:
        super().__init__()
        width, names = settings.width, _IN_USE[settings.alignment]
        self.attention_norm = nn.LayerNorm(width)
        self.branches = nn.ModuleDict(
            {name: _BRANCHES[name](width, width // len(names), heads // len(names), window) for name in names}
        )
        self.mlp_norm = nn.LayerNorm(width)
        self.widen, self.narrow = Linear(width, 4 * width), Linear(4 * width, width)
        self.spread = nn.Conv2d(4 * width, 4 * width, 3, padding=1, groups=4 * width)
        self.drop_path = DropPath(drop_path)
        for name, parameter in self.named_parameters():
            if name in ("widen.bias", "spread.bias", "narrow.bias"):
                nn.init.zeros_(parameter)

    def forward(self, maps: Tensor) -> Tensor:
        normed = self.attention_norm(maps)
        maps = maps + self.drop_path(torch.cat([branch(normed) for branch in self.branches.values()], dim=3))
        hidden = as_cells(self.spread(as_planes(self.widen(self.mlp_norm(maps)))))
        return maps + self.drop_path(self.narrow(F.gelu(hidden)))


class RecognitionAlignment(nn.Module):
    def __init__(self, settings: SwinTextSpotterSettings) -> None:
        super().__init__()
        before, after = settings.alignment_blocks
        rates = [settings.drop_path * index / (before + after - 1) for index in range(before + after)]
        self.dense = nn.Sequential(*(_Block(settings, settings.heads // 2, 4, rate) for rate in rates[:before]))
        self.halve = DeformableHalving(settings.width, settings.offset_scale)
        self.halved_norm = nn.BatchNorm2d(settings.width)
        self.halved = nn.Sequential(*(_Block(settings, settings.heads, 2, rate) for rate in rates[before:]))
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, crops: Tensor) -> Tensor:
        """(N, C, H, 2 W) -> (N, C, H, W)."""
        halved = in_chunks(self.halve, 1, in_chunks(self.dense, 1, as_cells(crops)))
        halved = F.gelu(as_cells(self.halved_norm(as_planes(halved))))
        return as_planes(self.norm(in_chunks(self.halved, 2, halved)))
