"""The recogniser's two-level self-attention (section 3.5).

A cell attends, in one softmax, to the cells of its window and to summaries of the 3×3 windows round that one.
"""

import torch
from timm.layers import DropPath
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.swintextspotter import SwinTextSpotterSettings
from textspot.models.layers.attention import attend
from textspot.models.layers.linear import Linear
from textspot.models.layers.swin import MASKED, PositionBias, mlp, relative_places
from textspot.models.swintextspotter.blocks import from_windows, to_windows

_REACH = 3  # windows along each axis


class TwoLevelBlock(nn.Module):
    neighbours: Tensor  # (windows, 9); one past the last window stands for any outside the map
    summary_places: Tensor

    def __init__(self, settings: SwinTextSpotterSettings) -> None:
        super().__init__()
        width, self.heads, self.window = settings.width, settings.heads, settings.window
        self.attention_norm = nn.LayerNorm(width)
        self.summarise = nn.Linear(self.window**2, 1)
        self.qkv, self.project = Linear(width, 3 * width), Linear(width, width)
        self.position_bias = PositionBias(self.heads, self.window, self.window)
        self.summary_bias = nn.Parameter(torch.zeros(self.heads, (self.window + _REACH - 1) ** 2))
        self.mlp = mlp(width)
        self.drop_path = DropPath(settings.drop_path)

        rows, columns = ((side + self.window - 1) // self.window for side in settings.word_size_hw)
        self.padded_hw = rows * self.window, columns * self.window
        grid = F.pad(torch.arange(rows * columns).view(rows, columns), (1, 1, 1, 1), value=rows * columns)
        neighbours = grid.unfold(0, _REACH, 1).unfold(1, _REACH, 1).reshape(rows * columns, _REACH**2).clone()
        self.register_buffer("neighbours", neighbours, persistent=False)
        self.register_buffer("summary_places", relative_places(self.window, _REACH), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        """(N, H, W, C) -> (N, H, W, C)."""
        count, height, width, channels = maps.shape
        padding = (0, 0, 0, self.padded_hw[1] - width, 0, self.padded_hw[0] - height)
        windows = to_windows(F.pad(self.attention_norm(maps), padding), self.window)  # (N, windows, cells, C)
        summaries = (windows * self.summarise.weight.T).sum(dim=2) + self.summarise.bias
        around = F.pad(self.qkv(summaries)[..., channels:], (0, 0, 0, 1))[:, self.neighbours]
        query, own = self.qkv(windows).split([channels, 2 * channels], dim=3)
        key, value = torch.cat([own, around], dim=2).flatten(0, 1).chunk(2, dim=2)
        mixed = self.project(attend(query.flatten(0, 1), key, value, self.heads, self._bias().repeat(count, 1, 1, 1)))
        maps = maps + self.drop_path(from_windows(mixed, self.window, *self.padded_hw)[:, :height, :width])
        return maps + self.drop_path(self.mlp(maps))

    def _bias(self) -> Tensor:
        """(windows, heads, cells, cells + 9)."""
        windows = len(self.neighbours)
        outside = (self.neighbours == windows).float()[:, None, None] * MASKED
        to_summaries = F.embedding(self.summary_places, self.summary_bias.T).permute(2, 0, 1) + outside
        return torch.cat([self.position_bias().expand(windows, -1, -1, -1), to_summaries], dim=3)
