"""Small pieces that the encoder and the decoders share."""

import math

import torch
from torch import Tensor, nn

from textspot.models.layers.linear import Linear

_LONGEST_WAVE = 10000.0


def phases(fractions: Tensor, count: int) -> Tensor:
    """(...) -> (..., count): angles of waves that start at one turn from 0 to 1, and grow longer."""
    rates = _LONGEST_WAVE ** (torch.arange(count, device=fractions.device) / -count)
    return fractions[..., None] * (2 * math.pi * rates)


def sines(fractions: Tensor, width: int) -> Tensor:
    """(...) -> (..., width): each wave's sine, then its cosine."""
    angles = phases(fractions, width // 2)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)


def xavier_linear(inputs: int, outputs: int) -> Linear:
    layer = Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    return layer


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden_width: int, dropout: float) -> None:
        super().__init__()
        self.widen, self.narrow = xavier_linear(width, hidden_width), xavier_linear(hidden_width, width)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens + self.dropout(self.narrow(self.dropout(self.widen(tokens).relu_()))))


class Regressor(nn.Sequential):
    def __init__(self, width: int, outputs: int) -> None:
        super().__init__(Linear(width, width), nn.ReLU(), Linear(width, width), nn.ReLU())
        self.last = Linear(width, outputs)
