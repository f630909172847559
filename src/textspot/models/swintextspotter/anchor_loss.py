"""The losses of the Box Selection Schedule. As in the authors' code, the box loss is plain L1 over all the samples."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from textspot.models.layers.boxes import in_ignored, iou
from textspot.models.layers.processes import mean_over
from textspot.models.swintextspotter.proposals import Anchors, deltas_between
from textspot.models.swintextspotter.targets import Targets

_SAMPLES = 256  # for each picture; up to half are on words
_WORD_IOU, _BACKGROUND_IOU = 0.7, 0.3
_WORDS_AT_ONCE = 16  # a large picture has 350,000 anchors


def label_anchors(anchors_xyxy: Tensor, targets: Targets) -> tuple[Tensor, Tensor, Tensor]:
    """Each (A,): True on a word; True on the background; the word that each overlaps most."""
    best = anchors_xyxy.new_zeros(len(anchors_xyxy))
    words, closest = torch.zeros_like(best, dtype=torch.long), torch.zeros_like(best, dtype=torch.bool)
    for first in range(0, len(targets.boxes_xyxy), _WORDS_AT_ONCE):
        overlaps = iou(targets.boxes_xyxy[first : first + _WORDS_AT_ONCE, None], anchors_xyxy)  # (words, A)
        closest |= ((overlaps == overlaps.amax(dim=1, keepdim=True)) & (overlaps > 0)).any(dim=0)
        most, which = overlaps.max(dim=0)
        words, best = torch.where(most > best, first + which, words), best.maximum(most)
    on_word = closest | (best >= _WORD_IOU)
    return on_word, ~on_word & (best < _BACKGROUND_IOU) & ~in_ignored(anchors_xyxy, targets.ignored), words


def sample(among: Tensor, count: int) -> Tensor:
    """Up to `count` of the places where `among` is True, at random."""
    places = among.nonzero()[:, 0]
    return places[torch.randperm(len(places), device=places.device)[:count]]


def anchor_losses(anchors: Anchors, batch: Sequence[Targets]) -> dict[str, Tensor]:
    scoring, moving = [], []
    for logits, deltas, targets in zip(anchors.logits, anchors.deltas, batch, strict=True):
        on_word, on_background, words = label_anchors(anchors.boxes_xyxy, targets)
        positives = sample(on_word, _SAMPLES // 2)
        chosen = torch.cat([positives, sample(on_background, _SAMPLES - len(positives))])
        scoring.append(F.binary_cross_entropy_with_logits(logits[chosen], on_word[chosen].float(), reduction="sum"))
        wanted = deltas_between(anchors.boxes_xyxy[positives], targets.boxes_xyxy[words[positives]])
        moving.append((deltas[positives] - wanted).abs().sum())
    return {
        "anchor_score": 2 * mean_over(torch.stack(scoring).sum(), len(batch) * _SAMPLES),
        "anchor_box": 5 * mean_over(torch.stack(moving).sum(), len(batch) * _SAMPLES),
    }
