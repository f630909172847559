"""The compact family's reader: convolutions, then local and global mixing along the strip, trained with CTC."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.alphabet import Alphabet
from textspot.core.compact import ATTENTION_HEAD_WIDTH, STRIP_HEIGHT, CompactSettings


def _convolution(inputs: int, outputs: int, stride: tuple[int, int] = (1, 1)) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = _convolution(width, width)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)


class _Mixer(nn.Module):
    """A transformer layer. It learns order from each step's two neighbours, so strips can be of any width."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.neighbours = nn.Parameter(0.2 * torch.randn(2 * width))
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.project = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.ReLU(), nn.Linear(3 * width, width)
        )

    def forward(self, steps: Tensor) -> Tensor:
        """(B, T, C) -> (B, T, C)."""
        width = self.project.in_features
        padded = F.pad(steps, (0, 0, 1, 1))
        steps = steps + padded[:, :-2] * self.neighbours[:width] + padded[:, 2:] * self.neighbours[width:]
        qkv = self.qkv(self.attention_norm(steps)).unflatten(
            2, (3, width // ATTENTION_HEAD_WIDTH, ATTENTION_HEAD_WIDTH)
        )
        query, key, value = qkv.permute(2, 0, 3, 1, 4).unbind()  # each (B, heads, T, C / heads)
        attention = (query @ key.transpose(2, 3) * ATTENTION_HEAD_WIDTH**-0.5).softmax(-1)
        steps = steps + self.project((attention @ value).transpose(1, 2).flatten(2))
        return steps + self.mlp(steps)


class Reader(nn.Module):
    """Maps straightened words to a distribution over the alphabet for each four columns.

    A character's logit is the sum of its parts' (letter, case, each accent), so that a rare "Ậ" learns
    from every "a", every capital and every dot below.
    """

    composition: Tensor

    def __init__(self, settings: CompactSettings, alphabet: Alphabet) -> None:
        super().__init__()
        first, second, third = settings.reader_channels
        width = settings.reader_width
        self.convolutions = nn.Sequential(
            _convolution(1, first, (2, 2)),
            _convolution(first, second, (2, 2)),
            _Residual(second),
            _Residual(second),
            _convolution(second, third, (2, 1)),
            _Residual(third),
        )
        self.embed = nn.Linear(third * STRIP_HEIGHT // 8, width)
        self.mixers = nn.Sequential(*(_Mixer(width) for _ in range(settings.reader_layers)))
        self.norm = nn.LayerNorm(width)
        self.register_buffer("composition", torch.from_numpy(alphabet.composition()), persistent=False)
        self.head = nn.Parameter(0.02 * torch.randn(len(alphabet.parts), width))

    def forward(self, strips: Tensor) -> Tensor:
        """(B, 1, 32, W) -> logits (B, W/4, V), with the CTC blank first."""
        columns = self.convolutions(strips).permute(0, 3, 2, 1).flatten(2)  # (B, T, 4 C)
        steps = self.norm(self.mixers(self.embed(columns).float()))
        classes = F.embedding(self.composition, F.pad(self.head, (0, 0, 0, 1))).sum(dim=1)  # (V, C)
        return F.linear(steps, classes).float()
