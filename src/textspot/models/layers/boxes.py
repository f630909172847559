"""Axis-aligned boxes: their two notations, their overlaps, and how much of one lies in a region."""

from collections.abc import Sequence

import numpy as np
import shapely
import torch
from torch import Tensor

from textspot.core.arrays import Floats
from textspot.core.geometry import shapes_of

_TINY_AREA = 1e-12  # keeps the ratios of empty boxes finite


def cxcywh_to_xyxy(boxes: Tensor) -> Tensor:
    """(..., 4) centre and size -> (..., 4) corners."""
    centres, sizes = boxes[..., :2], boxes[..., 2:]
    return torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1)


def xyxy_to_cxcywh(boxes: Tensor) -> Tensor:
    """(..., 4) corners -> (..., 4) centre and size."""
    starts, ends = boxes[..., :2], boxes[..., 2:]
    return torch.cat([(starts + ends) / 2, ends - starts], dim=-1)


def enclosing_xyxy(points: Tensor) -> Tensor:
    """(..., P, 2) -> (..., 4): the box round each set of points."""
    return torch.cat([points.amin(dim=-2), points.amax(dim=-2)], dim=-1)


def area(boxes_xyxy: Tensor) -> Tensor:
    """(..., 4) -> (...)."""
    return _area_between(boxes_xyxy[..., :2], boxes_xyxy[..., 2:])


def iou(first_xyxy: Tensor, second_xyxy: Tensor) -> Tensor:
    """Intersection over union. The boxes broadcast: (N, 1, 4) against (M, 4) gives every pair, (N, M)."""
    shared, union = _shared_and_union(first_xyxy, second_xyxy)
    return shared / union


def giou(first_xyxy: Tensor, second_xyxy: Tensor) -> Tensor:
    """Generalised IoU, from -1 to 1. The boxes broadcast as in `iou`."""
    shared, union = _shared_and_union(first_xyxy, second_xyxy)
    starts, ends = first_xyxy[..., :2].minimum(second_xyxy[..., :2]), first_xyxy[..., 2:].maximum(second_xyxy[..., 2:])
    hull = _area_between(starts, ends).clamp(min=_TINY_AREA)
    return shared / union - (hull - union) / hull


def in_ignored(boxes_xyxy: Tensor, regions: Sequence[Floats]) -> Tensor:
    """(..., 4) -> (...): True for a prediction that is neither a word nor background.

    `regions` are the polygons of `ignore` labels, in the boxes' units. A box counts if over half of it lies in one of
    them, as in scoring, or if it is nearly that region's own box: a slanted word fills little of its box.
    """
    boxes = boxes_xyxy.detach().reshape(-1, 4).float()
    ignored = torch.zeros(len(boxes), dtype=torch.bool, device=boxes.device)
    for region, shape in zip(regions, shapes_of(regions), strict=True):
        bounds = enclosing_xyxy(torch.as_tensor(np.array(region)).to(boxes))
        shared, union = _shared_and_union(boxes, bounds)
        ignored |= shared > union / 2
        likely = ~ignored & (shared > area(boxes) / 2)  # few of many thousands are worth the exact test
        outlines = shapely.box(*boxes[likely].cpu().numpy().T)
        inside = shapely.area(shapely.intersection(outlines, shape)) > shapely.area(outlines) / 2
        ignored[likely] = torch.from_numpy(inside).to(ignored.device)
    return ignored.reshape(boxes_xyxy.shape[:-1])


def _area_between(starts: Tensor, ends: Tensor) -> Tensor:
    sizes = (ends - starts).clamp(min=0)
    return sizes[..., 0] * sizes[..., 1]


def _shared_and_union(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    shared = _area_between(first[..., :2].maximum(second[..., :2]), first[..., 2:].minimum(second[..., 2:]))
    return shared, (area(first) + area(second) - shared).clamp(min=_TINY_AREA)
