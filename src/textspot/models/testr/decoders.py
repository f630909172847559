"""The location and character decoders. A query is a word, with a slot for each of its points or characters."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.testr import TESTRSettings
from textspot.models.layers.attention import SelfAttention, attend
from textspot.models.layers.deformable import DeformableAttention
from textspot.models.layers.focal import PRIOR_LOGIT
from textspot.models.layers.linear import Linear
from textspot.models.testr.blocks import FeedForward, Regressor, phases
from textspot.models.testr.encoder import Memory
from textspot.models.testr.proposals import Proposals

_LOGIT_MARGIN = 1e-5


class _GuidedAttention(SelfAttention):
    """Self-attention whose queries and keys, but not its values, may be told their positions."""

    def __init__(self, settings: TESTRSettings) -> None:
        super().__init__(settings.width, settings.heads, settings.dropout)
        for layer in (self.qkv, self.project):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)

    def guided(self, slots: Tensor, positions: Tensor) -> Tensor:
        """Slots (B, Q, T, C), and positions that broadcast to them -> (B, Q, T, C)."""
        query, key, value = self.qkv(slots).chunk(3, dim=3)
        to_query, to_key, _ = F.linear(positions, self.qkv.weight).chunk(3, dim=-1)  # far fewer rows than the slots
        query, key, value = (z.flatten(0, 1) for z in (query + to_query, key + to_key, value))
        mixed = attend(query, key, value, self.heads, None, self.dropout if self.training else 0.0)
        return self.project(mixed).view_as(slots)


class _Layer(nn.Module):
    def __init__(self, settings: TESTRSettings) -> None:
        super().__init__()
        self.within, self.within_norm = _GuidedAttention(settings), nn.LayerNorm(settings.width)
        self.between, self.between_norm = _GuidedAttention(settings), nn.LayerNorm(settings.width)
        self.cross = DeformableAttention(settings.width, settings.heads, settings.levels, settings.decoder_samples)
        self.cross_norm = nn.LayerNorm(settings.width)
        self.feed_forward = FeedForward(settings.width, settings.hidden_width, settings.dropout)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, slots: Tensor, positions: Tensor, boxes: Tensor, memory: Memory) -> Tensor:
        """Slots (B, Q, T, C), positions that broadcast to them, and boxes (B, Q, 4) -> (B, Q, T, C).

        Where all of a picture's queries are alike, one may stand for them: (B, 1, T, C).
        """
        slots = self.within_norm(slots + self.dropout(self.within.guided(slots, positions)))

        by_slot = slots.transpose(1, 2)
        mixed = self.between(by_slot.flatten(0, 1)).view_as(by_slot).transpose(1, 2)
        slots = self.between_norm(slots + self.dropout(mixed)).expand(-1, boxes.shape[1], -1, -1)

        references = boxes[:, :, None].expand(-1, -1, slots.shape[2], -1)
        queries, references = (z.flatten(1, 2).transpose(0, 1) for z in (slots + positions, references))
        read = self.cross(queries, references, self.cross.sampler(memory.tokens, memory.levels))
        return self.feed_forward(self.cross_norm(slots + self.dropout(read.transpose(0, 1).view_as(slots))))


class _Decoder(nn.Module):
    def __init__(self, settings: TESTRSettings, slots: int) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.randn(slots, settings.width))
        self.layers = nn.ModuleList(_Layer(settings) for _ in range(settings.decoder_layers))

    def _states(self, queries: int, positions: Tensor, boxes: Tensor, memory: Memory) -> list[Tensor]:
        states = [self.start.expand(boxes.shape[0], queries, -1, -1)]
        for layer in self.layers:
            states.append(layer(states[-1], positions, boxes, memory))
        return states[1:]


class LocationDecoder(_Decoder):
    def __init__(self, settings: TESTRSettings) -> None:
        super().__init__(settings, settings.points)
        self.overhang = 0.5 if settings.outline == "bezier" else 0.0  # control points may lie outside the picture
        self.classify = Linear(settings.width, 1)
        self.regress = Regressor(settings.width, 2)
        nn.init.constant_(self.classify.bias, PRIOR_LOGIT)
        for parameter in self.regress.last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, proposals: Proposals, memory: Memory) -> list[Tensor]:
        """Each layer's state, (B, Q, P, C)."""
        boxes = proposals.chosen_boxes
        return self._states(boxes.shape[1], proposals.chosen_codes[:, :, None], boxes, memory)

    def locate(self, states: Tensor, proposals: Proposals) -> tuple[Tensor, Tensor]:
        """(..., B, Q, P, C) -> logits (..., B, Q, P), and points (..., B, Q, P, 2) in fractions of the picture."""
        span = 1 + 2 * self.overhang
        centres = (proposals.chosen_boxes[:, :, None, :2] + self.overhang) / span
        anchors = (centres.clamp(min=_LOGIT_MARGIN) / (1 - centres).clamp(min=_LOGIT_MARGIN)).log()
        points = (self.regress(states).float() + anchors).sigmoid() * span - self.overhang
        return self.classify(states)[..., 0].float(), points


class CharacterDecoder(_Decoder):
    positions: Tensor

    def __init__(self, settings: TESTRSettings, classes: int) -> None:
        super().__init__(settings, settings.slots)
        self.classify = Linear(settings.width, classes)
        angles = phases(torch.arange(1, settings.slots + 1) / settings.slots, settings.width // 2)
        self.register_buffer("positions", torch.cat([angles.sin(), angles.cos()], dim=1), persistent=False)

    def forward(self, proposals: Proposals, memory: Memory) -> list[Tensor]:
        """Each layer's state, (B, Q, T, C)."""
        boxes = proposals.chosen_boxes
        # Until they first read the picture, only dropout tells the queries apart.
        return self._states(boxes.shape[1] if self.training else 1, self.positions, boxes, memory)
