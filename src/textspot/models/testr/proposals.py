"""Every token proposes a box, and the likeliest boxes guide the queries."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.testr import TESTRSettings
from textspot.models.layers.chunks import in_chunks
from textspot.models.layers.focal import PRIOR_LOGIT
from textspot.models.layers.linear import Linear
from textspot.models.testr.blocks import Regressor, sines, xavier_linear
from textspot.models.testr.encoder import CHUNK_TOKENS, Memory

_ANCHOR_SIDE = 0.05  # of the picture, on the first level; it doubles with each
_ANCHOR_MARGIN = 0.01


class Proposals(NamedTuple):
    """Boxes are centre and size, in fractions of the unpadded picture."""

    logits: Tensor  # (B, S)
    boxes: Tensor  # (B, S, 4)
    chosen_boxes: Tensor  # (B, Q, 4), likeliest first, without gradient
    chosen_codes: Tensor  # (B, Q, C)


class Proposer(nn.Module):
    def __init__(self, settings: TESTRSettings) -> None:
        super().__init__()
        self.queries, width = settings.queries, settings.width
        self.prepare = nn.Sequential(xavier_linear(width, width), nn.LayerNorm(width))
        self.classify = Linear(width, 1)
        self.regress = Regressor(width, 4)
        self.describe = nn.Sequential(xavier_linear(width, width), nn.LayerNorm(width))
        nn.init.constant_(self.classify.bias, PRIOR_LOGIT)
        nn.init.zeros_(self.regress.last.bias[2:])

    def forward(self, memory: Memory) -> Proposals:
        by_level = enumerate(memory.levels.split(memory.centres))
        sides = torch.cat([torch.full_like(cells, _ANCHOR_SIDE * 2**level).flatten(0, 1) for level, cells in by_level])
        anchors = torch.cat([memory.centres, sides], dim=2)
        proposed = in_chunks(self._propose, CHUNK_TOKENS, memory.tokens, anchors).transpose(0, 1)
        logits, boxes = proposed[..., 0], proposed[..., 1:]

        # A very small picture has fewer tokens than queries. The rest get the box of a token that has no anchor.
        best = F.pad(logits.detach(), (0, self.queries), value=-torch.inf).topk(self.queries).indices
        chosen = F.pad(boxes.detach(), (0, 0, 0, self.queries), value=1.0).gather(1, best[..., None].expand(-1, -1, 4))
        return Proposals(logits, boxes, chosen, self.describe(sines(chosen, memory.tokens.shape[2] // 4).flatten(2)))

    def _propose(self, tokens: Tensor, anchors: Tensor) -> Tensor:
        """(S, B, C) and (S, B, 4) -> (S, B, 5): a logit and a box."""
        centres = anchors[..., :2]
        usable = ((centres > _ANCHOR_MARGIN) & (centres < 1 - _ANCHOR_MARGIN)).all(dim=2, keepdim=True)
        features = self.prepare(tokens * usable)
        boxes = (self.regress(features).float() + anchors.logit(_ANCHOR_MARGIN)).sigmoid()
        return torch.cat([self.classify(features).float(), boxes.where(usable, 1.0)], dim=2)
