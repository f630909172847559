"""The whole network: backbone, encoder, box proposals, and the two decoders."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from textspot.core.alphabet import Alphabet
from textspot.core.testr import TESTRSettings, class_texts
from textspot.models.testr.backbones import Backbone
from textspot.models.testr.decoders import CharacterDecoder, LocationDecoder
from textspot.models.testr.encoder import Encoder, Sizes
from textspot.models.testr.proposals import Proposer


class Predictions(NamedTuple):
    """Of every token, and of each of the D decoder layers. Places are fractions of the unpadded picture."""

    token_logits: Tensor  # (B, S)
    token_boxes: Tensor  # (B, S, 4): centre and size
    point_logits: Tensor  # (D, B, Q, P)
    points: Tensor  # (D, B, Q, P, 2): along the top edge in reading direction, then back along the bottom
    character_logits: Tensor  # (D, B, Q, T, V)


class TESTR(nn.Module):
    def __init__(self, settings: TESTRSettings, alphabet: Alphabet) -> None:
        super().__init__()
        self.settings, self.alphabet = settings, alphabet
        self.backbone = Backbone(settings)
        self.encoder = Encoder(settings, self.backbone.channels)
        self.proposer = Proposer(settings)
        self.location = LocationDecoder(settings)
        self.characters = CharacterDecoder(settings, len(class_texts(alphabet.characters)))

    def forward(self, pictures: Tensor, sizes_hw: Sizes | None = None, layers: slice = slice(None)) -> Predictions:
        """Normalised pictures (B, 3, H, W), their sizes if they are padded, and which decoder layers to report."""
        memory = self.encoder(self.backbone(pictures), sizes_hw)
        proposals = self.proposer(memory)
        point_logits, points = self.location.locate(torch.stack(self.location(proposals, memory)[layers]), proposals)
        character_logits = self.characters.classify(torch.stack(self.characters(proposals, memory)[layers]))
        return Predictions(proposals.logits, proposals.boxes, point_logits, points, character_logits)


class Reading(nn.Module):
    """The graph that reading runs."""

    def __init__(self, network: TESTR) -> None:
        super().__init__()
        self.network = network

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(1, 3, H, W) -> scores (Q,), points (Q, P, 2) and classes (Q, T)."""
        last = self.network(picture, layers=slice(-1, None))
        return last.point_logits[0, 0].mean(dim=1).sigmoid(), last.points[0, 0], last.character_logits[0, 0].argmax(2)
