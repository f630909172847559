"""What the TESTR family's training and reading agree on: its settings, and the meaning of its character classes."""

from dataclasses import dataclass
from typing import Literal

PARTS = ("network",)
ALPHABET = "".join(map(chr, range(32, 127)))
UNKNOWN = "\N{REPLACEMENT CHARACTER}"
BEZIER_POINTS = 8
NORM_GROUP_WIDTH = 8


@dataclass(frozen=True, kw_only=True)
class TESTRSettings:
    """By default, Swin-TESTR as it reads Total-Text."""

    backbone: Literal["swin-t", "resnet-50", "vit-tiny", "convnet"] = "swin-t"
    dilated_block: bool = False
    levels: Literal[1, 4] = 4  # 1 is the authors' "Lite" model, which sees stride 32 alone
    width: int = 256
    hidden_width: int = 1024
    heads: int = 8
    encoder_layers: int = 6
    decoder_layers: int = 6
    encoder_samples: int = 4  # for each head and level
    decoder_samples: int = 4
    dropout: float = 0.1

    queries: int = 100
    outline: Literal["polygon", "bezier"] = "polygon"
    points: int = 20  # half on each long edge
    slots: int = 25  # the most characters in a word

    short_side: int = 1600  # pictures are read at this size, unless their long side would pass `longest_side`
    longest_side: int = 1824
    min_score: float = 0.45

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) is int and value < 1:
                raise ValueError(f"{name} must be 1 or more, got {value}")
        for name in ("dropout", "min_score"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must lie in [0, 1], got {getattr(self, name)}")
        if self.width % self.heads or self.width % NORM_GROUP_WIDTH:
            raise ValueError(f"width must be a multiple of heads and of {NORM_GROUP_WIDTH}, got {self.width}")
        if self.points < 4 or self.points % 2:
            raise ValueError(f"points must be even and 4 or more, got {self.points}")
        if self.outline == "bezier" and self.points != BEZIER_POINTS:
            raise ValueError(f"points must be {BEZIER_POINTS} for a bezier outline, got {self.points}")


PRESETS = {
    "swin-testr": TESTRSettings(),
    "testr": TESTRSettings(backbone="resnet-50", points=16),
    "testr-bezier": TESTRSettings(backbone="resnet-50", outline="bezier", points=BEZIER_POINTS),
    "tiny": TESTRSettings(
        backbone="convnet",
        width=64,
        hidden_width=128,
        heads=2,
        encoder_layers=1,
        decoder_layers=2,
        encoder_samples=1,
        dropout=0.0,
        queries=12,
        points=4,
        slots=8,
        short_side=256,
        longest_side=512,
        min_score=0.4,
    ),
}


def class_texts(characters: str) -> list[str]:
    """What each class reads as: the alphabet, then any other character, then the padding that fills a word's slots."""
    return [*characters, UNKNOWN, ""]
