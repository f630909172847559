"""The boxes that the detector starts from: the Box Selection Schedule (section 3.1), or v1's learned boxes."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import nms

from textspot.core.swintextspotter import STRIDES, SwinTextSpotterSettings
from textspot.models.layers.boxes import area, cxcywh_to_xyxy, xyxy_to_cxcywh
from textspot.models.swintextspotter.blocks import as_cells

NEVER = -1e9  # a logit that loses to every real one
_RATIOS = (0.5, 1.0, 2.0)  # height to width
_ANCHOR_SIDE = 8  # in strides
_GREATEST_GROWTH = math.log(62.5)
_NMS_IOU = 0.7


def moved(boxes_xyxy: Tensor, deltas: Tensor, greatest_growth: float) -> Tensor:
    """Deltas (..., 4) shift the centre, in box sizes, and scale the size by their exponentials."""
    centres, sizes = xyxy_to_cxcywh(boxes_xyxy).chunk(2, dim=-1)
    growth = deltas[..., 2:].clamp(max=greatest_growth).exp()
    return cxcywh_to_xyxy(torch.cat([centres + sizes * deltas[..., :2], sizes * growth], dim=-1))


def deltas_between(boxes_xyxy: Tensor, targets_xyxy: Tensor) -> Tensor:
    """The reverse of `moved`."""
    centres, sizes = xyxy_to_cxcywh(boxes_xyxy).chunk(2, dim=-1)
    target_centres, target_sizes = xyxy_to_cxcywh(targets_xyxy).chunk(2, dim=-1)
    return torch.cat([(target_centres - centres) / sizes, (target_sizes / sizes).log()], dim=-1)


def survivors(boxes_xyxy: Tensor, scores: Tensor) -> Tensor:
    """(N,): True for each box that non-maximum suppression keeps. A mask, so that every shape stays fixed."""
    kept = nms(boxes_xyxy, scores, _NMS_IOU)
    return torch.zeros_like(scores, dtype=torch.long).scatter(0, kept, torch.ones_like(kept)) > 0


class Anchors(NamedTuple):
    """By level, row, column and ratio."""

    boxes_xyxy: Tensor  # (A, 4)
    logits: Tensor  # (B, A)
    deltas: Tensor  # (B, A, 4)


def _anchor_boxes(level: Tensor, stride: int) -> Tensor:
    y, x = (torch.arange(side, device=level.device).float() * stride for side in level.shape[2:])
    halves = [(_ANCHOR_SIDE * stride / 2 / ratio**0.5, _ANCHOR_SIDE * stride / 2 * ratio**0.5) for ratio in _RATIOS]
    shapes = torch.tensor([(-across, -down, across, down) for across, down in halves], device=level.device)
    is_x = torch.tensor([1.0, 0.0, 1.0, 0.0], device=level.device)
    return (y[:, None, None, None] * (1 - is_x) + x[:, None, None] * is_x + shapes).reshape(-1, 4)


class BoxSelection(nn.Module):
    """A region proposal network. Where too few boxes survive, the remaining queries start from the whole picture."""

    def __init__(self, settings: SwinTextSpotterSettings) -> None:
        super().__init__()
        self.candidates, self.count = settings.candidates, settings.queries
        self.mix = nn.Conv2d(settings.width, settings.width, 3, padding=1)
        self.score = nn.Conv2d(settings.width, len(_RATIOS), 1)
        self.move = nn.Conv2d(settings.width, 4 * len(_RATIOS), 1)
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=0.01 if parameter.ndim > 1 else 0.0)

    def forward(self, levels: list[Tensor], corners: Tensor) -> tuple[Tensor, Anchors | None]:
        """`corners` (B, 4) is each picture's W, H, W, H before padding. Gives boxes (B, Q, 4), the best first."""
        by_level = []
        for level, stride in zip(levels, STRIDES, strict=True):
            mixed = F.relu(self.mix(level), inplace=True)
            logits, deltas = as_cells(self.score(mixed)).flatten(1), as_cells(self.move(mixed))
            by_level.append(
                Anchors(_anchor_boxes(level, stride), logits.float(), deltas.reshape(len(corners), -1, 4).float())
            )
        boxes = torch.stack([self._select(by_level, picture, corner) for picture, corner in enumerate(corners)])
        anchors, logits_by_level, deltas_by_level = zip(*by_level, strict=True)
        return boxes, Anchors(torch.cat(anchors), torch.cat(logits_by_level, 1), torch.cat(deltas_by_level, 1))

    def _select(self, by_level: list[Anchors], picture: int, corner: Tensor) -> Tensor:
        candidates = self.candidates * (2 if self.training else 1)
        boxes, scores = [], []
        for anchors, logits, deltas in by_level:
            # Padded with empty boxes, since a small level has fewer anchors than there are candidates.
            best, chosen = F.pad(logits[picture].detach(), (0, candidates), value=NEVER).topk(candidates)
            starts, steps = (F.pad(rows, (0, 0, 0, candidates))[chosen] for rows in (anchors, deltas[picture].detach()))
            clipped = moved(starts, steps, _GREATEST_GROWTH).clamp(min=0).minimum(corner)
            boxes.append(clipped)
            scores.append(torch.where(survivors(clipped, best) & (area(clipped) > 0), best, NEVER))
        best, chosen = torch.cat(scores).topk(self.count)
        return torch.where(best[:, None] > NEVER, torch.cat(boxes)[chosen], F.pad(corner[2:], (2, 0)))


class LearnedBoxes(nn.Module):
    def __init__(self, settings: SwinTextSpotterSettings) -> None:
        super().__init__()
        self.boxes_cxcywh = nn.Parameter(torch.tensor([0.5, 0.5, 1.0, 1.0]).repeat(settings.queries, 1))

    def forward(self, levels: list[Tensor], corners: Tensor) -> tuple[Tensor, Anchors | None]:
        return cxcywh_to_xyxy(self.boxes_cxcywh) * corners[:, None], None
