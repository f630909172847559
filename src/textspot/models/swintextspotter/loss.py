"""Matching and losses (equations 2 and 14). Unlike the authors' code, they allow for `ignore` regions, and for
pictures and batches without words."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from textspot.core.swintextspotter import STOP
from textspot.models.layers.boxes import giou, in_ignored
from textspot.models.layers.focal import focal_cost, focal_loss
from textspot.models.layers.matching import Match, assign
from textspot.models.layers.processes import mean_over
from textspot.models.swintextspotter.anchor_loss import anchor_losses
from textspot.models.swintextspotter.detector import Detection, Guess
from textspot.models.swintextspotter.masks import MaskBasis
from textspot.models.swintextspotter.network import SwinTextSpotter
from textspot.models.swintextspotter.targets import Targets

_SCORE_WEIGHT, _BOX_WEIGHT, _GIOU_WEIGHT, _MASK_WEIGHT = 2.0, 5.0, 2.0, 2.0
_TEXT_WEIGHT = 0.2  # on the sum over a label's positions; the paper has their mean


def losses(network: SwinTextSpotter, pictures: Tensor, batch: Sequence[Targets]) -> dict[str, Tensor]:
    """Weighted terms. Those of the detector end in their stage's number."""
    sizes_hw = torch.tensor([targets.size_hw for targets in batch], device=pictures.device)
    detection = network.detector.detect(pictures, sizes_hw)
    corners = sizes_hw.flip(1).repeat(1, 2).float()
    words = sum(min(len(targets.boxes_xyxy), network.settings.queries) for targets in batch)
    with torch.autocast(pictures.device.type, enabled=False):
        terms = {} if detection.anchors is None else anchor_losses(detection.anchors, batch)
        for stage, guess in enumerate(detection.guesses):
            matches = [match(guess, picture, targets, corners[picture]) for picture, targets in enumerate(batch)]
            sums = _stage_sums(guess, matches, batch, corners, network.detector.basis)
            terms |= {f"{name}_{stage}": mean_over(total, words) for name, total in sums.items()}
    return terms | {"text": _TEXT_WEIGHT * mean_over(*_text_loss(network, detection, matches, batch))}


@torch.no_grad()
def match(guess: Guess, picture: int, targets: Targets, corner: Tensor) -> Match:
    boxes = guess.boxes_xyxy[picture, :, None]
    likeness = F.normalize(guess.codes[picture], dim=1) @ F.normalize(targets.codes, dim=1).T
    return assign(
        _SCORE_WEIGHT * focal_cost(guess.logits[picture, :, :1])
        + _BOX_WEIGHT * ((boxes - targets.boxes_xyxy) / corner).abs().sum(dim=2)
        - _GIOU_WEIGHT * giou(boxes, targets.boxes_xyxy)
        - _MASK_WEIGHT * (likeness + 1) / 2
    )


def _pairs(matches: Sequence[Match]) -> tuple[Tensor, Tensor]:
    """The picture and the query of every pair in a batch."""
    owners = [torch.full_like(pairs.words, picture) for picture, pairs in enumerate(matches)]
    return torch.cat(owners), torch.cat([pairs.predictions for pairs in matches])


def _matched(by_picture: Sequence[Tensor], matches: Sequence[Match]) -> Tensor:
    return torch.cat([rows[pairs.words] for rows, pairs in zip(by_picture, matches, strict=True)])


def _stage_sums(
    guess: Guess, matches: Sequence[Match], batch: Sequence[Targets], corners: Tensor, basis: MaskBasis
) -> dict[str, Tensor]:
    owners, queries = _pairs(matches)
    is_word = torch.zeros_like(guess.logits, dtype=torch.bool)
    is_word[owners, queries, 0] = True
    excused = torch.zeros_like(is_word)  # only in the text class: the other is never right
    for picture, targets in enumerate(batch):
        excused[picture, :, 0] = in_ignored(guess.boxes_xyxy[picture], targets.ignored)

    boxes, wanted_boxes = guess.boxes_xyxy[owners, queries], _matched([t.boxes_xyxy for t in batch], matches)
    codes, wanted_codes = guess.codes[owners, queries], _matched([t.codes for t in batch], matches)
    masks, wanted_masks = basis.decode(codes), _matched([t.masks for t in batch], matches)
    dice = 2 * (masks * wanted_masks).sum(dim=(1, 2)) / ((masks.square() + wanted_masks).sum(dim=(1, 2)) + 1e-5)
    return {
        "score": _SCORE_WEIGHT * (focal_loss(guess.logits, is_word) * (is_word | ~excused)).sum(),
        "box": _BOX_WEIGHT * ((boxes - wanted_boxes) / corners[owners]).abs().sum(),
        "giou": _GIOU_WEIGHT * (1 - giou(boxes, wanted_boxes)).sum(),
        "code": _MASK_WEIGHT * (codes - wanted_codes).square().mean(dim=1).sum(),
        "dice": _MASK_WEIGHT * (1 - dice).sum(),
    }


def _text_loss(
    network: SwinTextSpotter, detection: Detection, matches: Sequence[Match], batch: Sequence[Targets]
) -> tuple[Tensor, int]:
    """A sum, and over how many words. Each is read from its true box and mask, with the query matched to it."""
    detector, last = network.detector, detection.guesses[-1]
    owners, matched = _pairs(matches)
    queries = (last.queries if detector.confer is None else detector.confer(last.queries))[owners, matched]
    labels = _matched([targets.labels for targets in batch], matches)
    boxes, masks = _matched([t.boxes_xyxy for t in batch], matches), _matched([t.masks for t in batch], matches)
    if network.settings.teach_on_predictions:
        boxes = torch.cat([boxes, last.boxes_xyxy[owners, matched].detach()])
        masks = torch.cat([masks, detector.basis.decode(last.codes[owners, matched].detach())])
        owners, queries, labels = (torch.cat([rows, rows]) for rows in (owners, queries, labels))

    readable = labels[:, 0] != STOP
    ranks = (F.one_hot(owners, len(batch)) * readable[:, None]).cumsum(dim=0).gather(1, owners[:, None])[:, 0]
    taught = readable & (ranks <= network.settings.taught_words)
    if not taught.any():  # training on several devices needs a gradient for every parameter
        idle = [queries, *network.recogniser.parameters(), *network.decoder.parameters()]
        return 0 * torch.stack([tensor.float().sum() for tensor in idle]).sum(), 0
    words = (rows[taught] for rows in (owners, boxes, masks, queries))
    memory, keys = network.recogniser.encode(detection.pyramid, *words)
    logits = network.decoder.taught(memory, keys, labels[taught])
    return F.cross_entropy(logits.flatten(0, 1), labels[taught].flatten(), reduction="sum"), len(logits)
