"""Multi-scale deformable attention (Deformable DETR, arXiv 2010.04159) in stock operators.

Tokens come first here, (T, B, C), so that a long sequence can be worked through in pieces.

A bilinear read is a weighted sum of four cells, so all that a head reads is one weighted sum of table rows.
`embedding_bag` computes that without storing the reads. ONNX has no such operator, and gets `grid_sample`.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.models.layers.linear import Linear

# Zero cells round each map in the table: positions are clamped to [-1, side], and read one cell further as well.
_BEFORE, _BORDER = 1, 3


@dataclass(frozen=True)
class Levels:
    """The layout of feature maps that are flattened row by row and joined into S tokens."""

    shapes_hw: list[tuple[int, int]]
    real_xy: Tensor  # (B, L, 2): how many columns and rows of each map are picture
    padding: Tensor | None  # (S, B): True where a token is not picture

    def split(self, tokens: Tensor) -> list[Tensor]:
        """(S, ...) -> (H, W, ...) for each level."""
        pieces = tokens.split([height * width for height, width in self.shapes_hw])
        return [piece.unflatten(0, shape) for piece, shape in zip(pieces, self.shapes_hw, strict=True)]


class _WeightedRows(torch.autograd.Function):
    """`embedding_bag`, whose own gradient for the table takes three times as long on a CPU."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
        ctx.save_for_backward(table, rows, weights)
        return F.embedding_bag(rows, table.detach(), mode="sum", per_sample_weights=weights.detach())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, Tensor]:
        (table, rows, weights), gradient = ctx.saved_tensors, gradients[0].contiguous()
        with torch.enable_grad():
            weights = weights.detach().requires_grad_()
            sums = F.embedding_bag(rows, table.detach(), mode="sum", per_sample_weights=weights)
        (to_weights,) = torch.autograd.grad(sums, weights, gradient)

        # A row's gradient is a weighted sum too, over the bags that read it.
        order = rows.flatten().argsort(stable=True)
        counts = rows.flatten().bincount(minlength=len(table))
        bags, shares = order.div(rows.shape[1], rounding_mode="trunc"), weights.detach().flatten().gather(0, order)
        to_table = F.embedding_bag(bags, gradient, counts.cumsum(0) - counts, mode="sum", per_sample_weights=shares)
        return to_table, None, to_weights


class TableSampler:
    """Reads values (S, B, heads, C) between their cells, with zeros outside each map."""

    def __init__(self, values: Tensor, levels: Levels, samples: int) -> None:
        _, batch, heads, channels = values.shape
        self.levels, self._cell_rows = levels, batch * heads
        shapes = [(height + _BORDER, width + _BORDER) for height, width in levels.shapes_hw]
        table = values.new_zeros(sum(map(math.prod, shapes)), batch, heads, channels, dtype=torch.float32)
        start, layout = 0, []
        for level, shape in zip(levels.split(values), shapes, strict=True):
            height, width = level.shape[:2]
            bordered = table[start : start + math.prod(shape)].unflatten(0, shape)
            bordered[_BEFORE : _BEFORE + height, _BEFORE : _BEFORE + width] = level
            layout.append((width, height, shape[1], start + _BEFORE * (shape[1] + 1)))
            start += math.prod(shape)
        self._table = table.view(-1, channels)

        by_read = torch.tensor(layout, dtype=torch.int32, device=values.device).repeat_interleave(samples, dim=0)
        widths, heights, pitches, origins = by_read.T.repeat(1, heads)  # each (heads L K,)
        lanes = torch.arange(batch * heads, dtype=torch.int32, device=values.device).view(batch, heads)
        self._limits = widths.float(), heights.float()
        self._line_rows = pitches * self._cell_rows
        self._origins = origins * self._cell_rows + lanes.repeat_interleave(len(by_read), dim=1)
        self._reads = len(by_read)

    def __call__(self, x: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        """Columns, rows and weights, each (T, B, heads L K) -> each head's weighted sum, (T, B, heads C)."""
        # A position that is not a number goes outside the map, rather than to a wild index.
        x, y = (z.nan_to_num(-1.0).clamp(min=-1).clamp(max=end) for z, end in zip((x, y), self._limits, strict=True))
        left, top = x.detach().floor(), y.detach().floor()
        first = top.int() * self._line_rows + left.int() * self._cell_rows + self._origins
        below = first + self._line_rows
        lower = weights * (y - top)
        upper, rightward = weights - lower, x - left
        upper_right, lower_right = upper * rightward, lower * rightward
        rows = self._bags(first, first + self._cell_rows, below, below + self._cell_rows)
        shares = self._bags(upper - upper_right, upper_right, lower - lower_right, lower_right)
        return _WeightedRows.apply(self._table, rows, shares).view(*x.shape[:2], -1)

    def _bags(self, *corners: Tensor) -> Tensor:
        return torch.cat([corner.reshape(-1, self._reads) for corner in corners], dim=1)


class GridSampler:
    """`TableSampler` for export. It takes a level at a time, to hold a quarter of the reads."""

    def __init__(self, values: Tensor, levels: Levels, samples: int) -> None:
        _, self._batch, self._heads, channels = values.shape
        self.levels, self._samples = levels, samples
        planes = values.flatten(1).T.split([height * width for height, width in levels.shapes_hw], dim=1)
        shapes = [(self._batch * self._heads, channels, *shape) for shape in levels.shapes_hw]
        self._maps = [plane.reshape(shape) for plane, shape in zip(planes, shapes, strict=True)]
        sides = torch.stack([values.new_full((), side) for shape in levels.shapes_hw for side in shape])
        self._heights, self._widths = sides.view(-1, 2).T[..., None, None]  # each (L, 1, 1)

    def __call__(self, x: Tensor, y: Tensor, weights: Tensor) -> Tensor:
        layout = (self._batch * self._heads, len(self._maps), self._samples, x.shape[0])
        x, y, weights = (z.flatten(1).T.reshape(layout) for z in (x, y, weights))
        grids = torch.stack([(x + 0.5) * (2 / self._widths) - 1, (y + 0.5) * (2 / self._heights) - 1], dim=4)
        sums = [
            (F.grid_sample(level, grid, align_corners=False) * shares).sum(dim=2)
            for level, grid, shares in zip(self._maps, grids.unbind(1), weights.split(1, dim=1), strict=True)
        ]
        return sum(sums[1:], sums[0]).flatten(0, 1).T.unflatten(1, (self._batch, -1))


Sampler = TableSampler | GridSampler


class DeformableAttention(nn.Module):
    """Each head of a query reads K places on each of L levels, near the query's reference point or box."""

    def __init__(self, width: int, heads: int, levels: int, samples: int) -> None:
        super().__init__()
        self.heads, self.samples = heads, samples
        self.offsets = Linear(width, heads * levels * samples * 2)
        self.weights = Linear(width, heads * levels * samples)
        self.values = Linear(width, width)
        self.project = Linear(width, width)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        nn.init.xavier_uniform_(self.values.weight)
        nn.init.xavier_uniform_(self.project.weight)

        # Each head starts by looking its own way, one step further with each sample.
        angles = torch.arange(heads) * (2 * math.pi / heads)
        directions = F.normalize(torch.stack([angles.cos(), angles.sin()], dim=1), p=math.inf)
        steps = torch.arange(1, samples + 1).repeat(levels)
        self.offsets.bias = nn.Parameter((directions[:, None] * steps[:, None]).flatten())

    def sampler(self, memory: Tensor, levels: Levels) -> Sampler:
        """Ready tokens (S, B, C) to be read, by any number of calls."""
        values = self.values(memory)
        if levels.padding is not None:
            values = values.masked_fill(levels.padding[..., None], 0)
        kind = GridSampler if torch.compiler.is_exporting() else TableSampler
        return kind(values.unflatten(2, (self.heads, -1)), levels, self.samples)

    def forward(self, queries: Tensor, references: Tensor, sampler: Sampler) -> Tensor:
        """Queries (T, B, C) -> (T, B, C).

        `references` are points (T, B, 2) or boxes (T, B, 4) as centre and size, in fractions of the unpadded picture.
        """
        weights = self.weights(queries).float().unflatten(2, (self.heads, -1)).softmax(dim=3).flatten(2)
        offsets = self.offsets(queries).float().unflatten(2, (-1, 2)).unbind(3)
        real = sampler.levels.real_xy[:, None, :, None].expand(-1, self.heads, -1, self.samples, -1)
        places = []
        for axis, cells in enumerate(real.flatten(1, 3).permute(2, 0, 1).contiguous()):  # (B, heads L K)
            offset = offsets[axis]
            if references.shape[2] == 4:  # K steps reach the box's edge
                offset = offset * references[..., 2 + axis, None] * (cells / (2 * self.samples))
            places.append(references[..., axis, None] * cells - 0.5 + offset)
        return self.project(sampler(places[0], places[1], weights))
