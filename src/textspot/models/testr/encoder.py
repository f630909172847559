"""From a backbone's maps to one sequence of tokens, mixed by deformable attention."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from textspot.core.testr import NORM_GROUP_WIDTH, TESTRSettings
from textspot.models.layers.chunks import in_chunks
from textspot.models.layers.deformable import DeformableAttention, Levels
from textspot.models.layers.linear import convolve
from textspot.models.testr.backbones import STRIDES
from textspot.models.testr.blocks import FeedForward, sines

CHUNK_TOKENS = 1024
Sizes = Sequence[tuple[int, int]]


class Memory(NamedTuple):
    tokens: Tensor  # (S, B, C)
    centres: Tensor  # (S, B, 2): in fractions of the unpadded picture, so past 1 on padding
    levels: Levels


class _Projection(nn.Conv2d):
    def __init__(self, inputs: int, width: int, size: int, stride: int) -> None:
        super().__init__(inputs, width, size, stride)
        self.norm = nn.GroupNorm(width // NORM_GROUP_WIDTH, width)
        nn.init.xavier_uniform_(self.weight)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, maps: Tensor) -> Tensor:
        return self.norm(convolve(maps, self.weight, self.bias, self.stride[0]).float())


class _Layer(nn.Module):
    def __init__(self, settings: TESTRSettings) -> None:
        super().__init__()
        self.attention = DeformableAttention(settings.width, settings.heads, settings.levels, settings.encoder_samples)
        self.attention_norm = nn.LayerNorm(settings.width)
        self.dropout = nn.Dropout(settings.dropout)
        self.feed_forward = FeedForward(settings.width, settings.hidden_width, settings.dropout)

    def forward(self, memory: Memory, positions: Tensor) -> Tensor:
        sampler = self.attention.sampler(memory.tokens, memory.levels)

        def mix(tokens: Tensor, positions: Tensor, centres: Tensor) -> Tensor:
            read = self.attention(tokens + positions, centres, sampler)
            return self.feed_forward(self.attention_norm(tokens + self.dropout(read)))

        return in_chunks(mix, CHUNK_TOKENS, memory.tokens, positions, memory.centres)


class Encoder(nn.Module):
    def __init__(self, settings: TESTRSettings, channels: Sequence[int]) -> None:
        super().__init__()
        self.sources = (0, 1, 2, 2) if settings.levels == 4 else (2,)  # the backbone's map that each level is made of
        self.projections = nn.ModuleList(
            _Projection(channels[source], settings.width, *((3, 2) if level == 3 else (1, 1)))
            for level, source in enumerate(self.sources)
        )
        self.level_codes = nn.Parameter(torch.randn(settings.levels, settings.width))
        self.layers = nn.ModuleList(_Layer(settings) for _ in range(settings.encoder_layers))

    def forward(self, maps: Sequence[Tensor], sizes_hw: Sizes | None) -> Memory:
        """`sizes_hw` are the pictures' sizes before padding, or None if there is none."""
        memory, positions = self.flatten(maps, sizes_hw)
        for layer in self.layers:
            memory = memory._replace(tokens=layer(memory, positions))
        return memory

    def flatten(self, maps: Sequence[Tensor], sizes_hw: Sizes | None) -> tuple[Memory, Tensor]:
        """The tokens before any mixing, and the codes of their positions, (S, B, C)."""
        maps = [project(maps[source]) for project, source in zip(self.projections, self.sources, strict=True)]
        tokens = torch.cat([level.flatten(2).permute(2, 0, 1) for level in maps])
        shapes = [(level.shape[2], level.shape[3]) for level in maps]
        if sizes_hw is None:
            sides = torch.stack([tokens.new_full((), side) for shape in shapes for side in shape[::-1]])
            real_xy = sides.view(1, -1, 2).expand(tokens.shape[1], -1, -1)
        else:
            real_xy = tokens.new_tensor([self._real_cells(size, shapes) for size in sizes_hw]).flip(2)

        centres, positions, half = [], [], tokens.shape[2] // 2
        for (height, width), real, code in zip(shapes, real_xy.unbind(1), self.level_codes, strict=True):
            x = (torch.arange(width, device=tokens.device)[None, :, None] + 0.5) / real[:, 0]  # (1, W, B)
            y = (torch.arange(height, device=tokens.device)[:, None, None] + 0.5) / real[:, 1]  # (H, 1, B)
            centres.append(_joined(x[..., None], y[..., None]))
            positions.append(_joined(sines(y, half) + code[:half], sines(x, half) + code[half:]))
        all_centres = torch.cat(centres)
        padding = None if sizes_hw is None else (all_centres > 1).any(dim=2)
        return Memory(tokens, all_centres, Levels(shapes, real_xy, padding)), torch.cat(positions)

    def _real_cells(self, size_hw: tuple[int, int], shapes_hw: Sizes) -> list[list[int]]:
        cells = [[-(-side // STRIDES[source]) for side in size_hw] for source in self.sources[:3]]
        if len(shapes_hw) == 4:  # the authors resize the first level's mask, which is not ceil(side / 64)
            sides = zip(cells[0], shapes_hw[0], shapes_hw[3], strict=True)
            cells.append([-(-real * coarse // fine) for real, fine, coarse in sides])
        return cells


def _joined(first: Tensor, second: Tensor) -> Tensor:
    """A row and a column, (1, W, B, C) and (H, 1, B, C) in either order -> (H W, B, 2 C)."""
    return torch.cat(torch.broadcast_tensors(first, second), dim=3).flatten(0, 1)
