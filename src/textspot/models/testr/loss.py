"""Matching and losses: three terms for the proposals, and three for each decoder layer.

Beyond the authors' code, a prediction in an `ignore` region is not taught as background, and a batch may have no words.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from textspot.core.testr import TESTRSettings
from textspot.models.layers.boxes import cxcywh_to_xyxy, enclosing_xyxy, giou, in_ignored
from textspot.models.layers.focal import focal_cost, focal_loss
from textspot.models.layers.matching import Match, assign
from textspot.models.layers.processes import mean_over
from textspot.models.testr.network import Predictions
from textspot.models.testr.targets import UNTAUGHT, Targets

_CLASS_WEIGHT, _DISTANCE_WEIGHT, _GIOU_WEIGHT = 2.0, 5.0, 2.0
_TEXT_WEIGHTS = {"polygon": 4.0, "bezier": 2.0}


@torch.no_grad()
def match_tokens(logits: Tensor, boxes: Tensor, words: Targets) -> Match:
    """For one picture's logits (S,) and boxes (S, 4)."""
    overlaps = giou(cxcywh_to_xyxy(boxes)[:, None], cxcywh_to_xyxy(words.boxes))
    costs = _CLASS_WEIGHT * focal_cost(logits)[:, None] + _DISTANCE_WEIGHT * torch.cdist(boxes, words.boxes, p=1)
    return assign(costs - _GIOU_WEIGHT * overlaps)


@torch.no_grad()
def match_queries(logits: Tensor, points: Tensor, words: Targets) -> Match:
    """For one picture's logits (Q, P) and points (Q, P, 2). The text plays no part."""
    distances = torch.cdist(points.flatten(1), words.points.flatten(1), p=1)
    return assign(_CLASS_WEIGHT * focal_cost(logits).mean(dim=1, keepdim=True) + _DISTANCE_WEIGHT * distances)


def losses(predictions: Predictions, targets: Sequence[Targets], settings: TESTRSettings) -> dict[str, Tensor]:
    """Weighted terms. The last decoder layer's have plain names, and earlier layers' end in their number."""
    count = sum(len(words.boxes) for words in targets)
    terms = _proposal_terms(predictions.token_logits, predictions.token_boxes, targets, count)
    layers = zip(predictions.point_logits, predictions.points, predictions.character_logits, strict=True)
    for layer, (logits, points, character_logits) in enumerate(layers):
        pairs = _Pairs([match_queries(*picture) for picture in zip(logits, points, targets, strict=True)], targets)
        wanted_points, wanted_classes = pairs.wanted("points"), pairs.wanted("classes")
        text = F.cross_entropy(
            character_logits[pairs.chosen].flatten(0, 1).float(),
            wanted_classes.flatten(),
            ignore_index=UNTAUGHT,
            reduction="sum",
        )
        suffix = f"_{layer}" if layer < len(predictions.points) - 1 else ""
        terms[f"class{suffix}"] = mean_over(pairs.class_loss(logits, enclosing_xyxy(points.detach())), count)
        terms[f"points{suffix}"] = _DISTANCE_WEIGHT * mean_over(
            (points[pairs.chosen] - wanted_points).abs().sum(), count
        )
        terms[f"text{suffix}"] = _TEXT_WEIGHTS[settings.outline] * mean_over(text, (wanted_classes != UNTAUGHT).sum())
    return terms


def _proposal_terms(logits: Tensor, boxes: Tensor, targets: Sequence[Targets], count: int) -> dict[str, Tensor]:
    pairs = _Pairs([match_tokens(*picture) for picture in zip(logits, boxes, targets, strict=True)], targets)
    found, wanted = boxes[pairs.chosen], pairs.wanted("boxes")
    overlaps = giou(cxcywh_to_xyxy(found), cxcywh_to_xyxy(wanted))
    return {
        "proposal_class": mean_over(pairs.class_loss(logits[..., None], cxcywh_to_xyxy(boxes.detach())), count),
        "proposal_box": _DISTANCE_WEIGHT * mean_over((found - wanted).abs().sum(), count),
        "proposal_giou": _GIOU_WEIGHT * mean_over((1 - overlaps).sum(), count),
    }


class _Pairs:
    """The matches of a whole batch."""

    def __init__(self, matches: Sequence[Match], targets: Sequence[Targets]) -> None:
        self._by_picture = list(zip(matches, targets, strict=True))
        pictures = torch.cat([torch.full_like(match.words, picture) for picture, match in enumerate(matches)])
        self.chosen = pictures, torch.cat([match.predictions for match in matches])  # an index into (B, predictions)

    def wanted(self, field: str) -> Tensor:
        """A field of `Targets`, in the order of `chosen`."""
        return torch.cat([getattr(words, field)[match.words] for match, words in self._by_picture])

    def class_loss(self, logits: Tensor, boxes_xyxy: Tensor) -> Tensor:
        """For logits (B, predictions, P), of which the mean over P counts, and boxes (B, predictions, 4)."""
        matched = torch.zeros_like(logits[..., 0], dtype=torch.bool)
        matched[self.chosen] = True
        by_picture = zip(boxes_xyxy, self._by_picture, strict=True)
        ignored = torch.stack([in_ignored(boxes, words.ignored) for boxes, (_, words) in by_picture])
        return _CLASS_WEIGHT * (focal_loss(logits, matched[..., None]).mean(dim=2) * (matched | ~ignored)).sum()
