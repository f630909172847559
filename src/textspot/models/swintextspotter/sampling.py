"""RoIAlign and deformable convolution, as weighted sums of a table's rows.

In this form one call serves all the levels of a pyramid, every read is of contiguous channels, and it exports.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.swintextspotter import STRIDES
from textspot.models.layers.boxes import area
from textspot.models.layers.linear import Linear
from textspot.models.swintextspotter.blocks import as_cells, as_planes

_LEVEL_STARTS = (112, 224, 448)  # a box whose area is that of a square of this side is read from the next level


def _weighted_rows(table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """Table (S, C), and rows and weights (M, T) -> sums (M, C)."""
    if torch.compiler.is_exporting():  # the bag would become a loop over M; four rows at a time bound the memory
        pieces = zip(rows.split(4, dim=1), weights.split(4, dim=1), strict=True)
        first, *others = (share[:, None] @ F.embedding(some, table) for some, share in pieces)
        return sum(others, first).squeeze(1)
    return F.embedding_bag(rows, table.float(), per_sample_weights=weights, mode="sum")


def _neighbours(positions: Tensor) -> tuple[Tensor, Tensor]:
    """(...) -> the whole numbers on both sides, and their weights in a linear interpolation, each (..., 2)."""
    below = positions.floor()
    share = positions - below
    return torch.stack([below, below + 1], dim=-1).long(), torch.stack([1 - share, share], dim=-1)


def _bins(starts: Tensor, ends: Tensor, sizes: Tensor, count: int, samples: int) -> tuple[Tensor, Tensor]:
    """Along one axis, for (N, 1) each: the cells that make up each bin and their weights, (N, count, 2 samples)."""
    steps = (torch.arange(count * samples, device=starts.device).float() + 0.5) / (count * samples)
    positions = starts + steps * (ends - starts)
    near = (positions >= -1) & (positions <= sizes.float())
    cells, weights = _neighbours(positions)
    cells = cells.clamp(min=0).minimum(sizes[..., None] - 1)
    weights = weights * near[..., None].float() / samples
    return cells.reshape(-1, count, 2 * samples), weights.reshape(-1, count, 2 * samples)


class Pyramid(NamedTuple):
    cells: Tensor  # (S, C): level by level, then picture by picture, then row by row
    extent: Tensor  # (3,): the number of pictures, and their padded height and width

    @classmethod
    def of(cls, levels: list[Tensor]) -> "Pyramid":
        """From maps (B, C, H, W) at each of the strides."""
        batch, _, height, width = levels[0].shape
        sides = (batch, STRIDES[0] * height, STRIDES[0] * width)
        extent = torch.stack([torch.arange(side, device=levels[0].device)[-1] + 1 for side in sides])  # exports
        return cls(torch.cat([as_cells(level).flatten(0, 2) for level in levels]).float(), extent)

    def crop(
        self, boxes_xyxy: Tensor, owners: Tensor, size_hw: tuple[int, int], samples: int = 2, *, finest: bool = False
    ) -> Tensor:
        """RoIAlign of boxes (N, 4) in the pictures `owners` (N,) -> (N, h, w, C). No gradient reaches the boxes."""
        boxes = boxes_xyxy.detach()
        levels = torch.zeros_like(owners)
        for side in () if finest else _LEVEL_STARTS:
            levels = levels + (area(boxes) >= side**2).long()
        strides = torch.tensor(STRIDES, device=boxes.device)
        heights, widths = self.extent[1] // strides, self.extent[2] // strides
        counts = self.extent[0] * heights * widths
        firsts = (counts.cumsum(0) - counts)[levels] + owners * (heights * widths)[levels]
        heights, widths = heights[levels][:, None], widths[levels][:, None]

        left, top, right, bottom = (boxes / strides[levels][:, None].float() - 0.5).split(1, dim=1)
        y, y_weights = _bins(top, bottom, heights, size_hw[0], samples)
        x, x_weights = _bins(left, right, widths, size_hw[1], samples)
        rows = (firsts[:, None, None] + y * widths[..., None])[:, :, None, :, None] + x[:, None, :, None, :]
        weights = y_weights[:, :, None, :, None] * x_weights[:, None, :, None, :]
        taps = (2 * samples) ** 2
        sums = _weighted_rows(self.cells, rows.reshape(-1, taps), weights.reshape(-1, taps))
        return sums.reshape(-1, *size_hw, self.cells.shape[1])


class DeformableHalving(nn.Module):
    """A deformable 3×3 convolution with stride 1 down and 2 across."""

    def __init__(self, width: int, offset_scale: float) -> None:
        super().__init__()
        self.offset_scale = offset_scale
        self.offsets = nn.Conv2d(width, 18, 3, (1, 2), 1)
        self.mix = Linear(9 * width, width, bias=False)  # its inputs go tap by tap

    def forward(self, maps: Tensor) -> Tensor:
        """(N, H, W, C) -> (N, H, W/2, C)."""
        count, height, width, channels = maps.shape

        def up_to(end: int) -> Tensor:
            return torch.arange(end, device=maps.device)

        offsets = self.offset_scale * as_cells(self.offsets(as_planes(maps))).float()  # (N, H, W/2, 18): y, x by tap
        y, y_weights = _neighbours(offsets[..., 0::2] + (up_to(height)[:, None, None] + up_to(9) // 3 - 1).float())
        x, x_weights = _neighbours(offsets[..., 1::2] + (2 * up_to(width // 2)[:, None] + up_to(9) % 3 - 1).float())
        y_inside, x_inside = y.clamp(0, height - 1), x.clamp(0, width - 1)
        y_weights, x_weights = y_weights * (y == y_inside).float(), x_weights * (x == x_inside).float()
        rows = ((up_to(count).reshape(-1, 1, 1, 1, 1) * height + y_inside) * width)[..., None] + x_inside[..., None, :]
        weights = y_weights[..., None] * x_weights[..., None, :]
        taps = _weighted_rows(maps.flatten(0, 2), rows.reshape(-1, 4), weights.reshape(-1, 4))
        return self.mix(taps.reshape(-1, height, width // 2, 9 * channels))
