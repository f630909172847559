"""What SwinTextSpotter's training and reading agree on: its settings, its graphs and its classes."""

from dataclasses import dataclass, replace
from typing import Literal

from textspot.core.spelling import MARKS, Spelling

PARTS = ("detector", "recogniser", "decoder")
ALPHABET = "".join(map(chr, range(32, 127))) + MARKS + "´"
STOP = 0  # also starts and pads a word; character i of the alphabet is class i + 1

SIZE_MULTIPLE = 32
STRIDES = (4, 8, 16, 32)
MASK_SIDE = 28
QUERY_CLASSES = 2  # text, and a class that is never a target but that the authors' selection counts

_COUNTS = (
    "backbone_width window width heads queries candidates stages mask_codes entries samples_per_bin embedding_width "
    "max_length label_length taught_words short_side longest_side"
).split()


@dataclass(frozen=True, kw_only=True)
class SwinTextSpotterSettings:
    """The defaults are v2. docs/swintextspotter.md says which setting makes each ablation of the paper."""

    backbone_width: int = 96
    backbone_depths: tuple[int, int, int, int] = (2, 2, 6, 2)
    backbone_heads: tuple[int, int, int, int] = (3, 6, 12, 24)
    window: int = 7  # of the backbone and of TLSAM
    width: int = 256
    heads: int = 8
    dilated_pyramid: bool = False

    box_selection: bool = True  # or else the first boxes are learned
    candidates: int = 1000  # boxes from each level that box selection considers; twice as many in training
    queries: int = 300
    stages: int = 3
    mask_codes: int = 60
    box_nms: bool = True
    entries: int = 100  # the most words that one picture can give

    word_levels: Literal["finest", "by-size"] = "finest"
    word_size_hw: tuple[int, int] = (28, 28)  # the alignment samples twice as many columns, and halves them
    samples_per_bin: int = 2  # along each axis
    alignment: Literal["both", "local", "global", "convolutions", "none"] = "both"
    alignment_blocks: tuple[int, int] = (2, 4)  # before and after the deformable convolution
    offset_scale: float = 1.0  # on that convolution's offsets: at a high learning rate they leave the word for good
    conversion: bool = True
    conversion_layers: int = 3
    tlsam_blocks: int = 3
    decoder_size_hw: tuple[int, int] = (32, 32)
    embedding_width: int = 107
    spare_classes: int = 1  # after the alphabet's; they stand for no character
    max_length: int = 25  # in reading
    spelling: Spelling = "exact"

    label_length: int = 25  # decoder steps in training
    taught_words: int = 32  # for each picture, the most that teach the recogniser in one step
    teach_on_predictions: bool = False  # teach each word again, from its predicted box and mask
    drop_path: float = 0.2
    dropout: float = 0.1

    short_side: int = 1000
    longest_side: int = 1824
    min_score: float = 0.4
    outline: Literal["contour", "rectangle"] = "contour"

    def __post_init__(self) -> None:
        for name in (*_COUNTS, "backbone_depths", "backbone_heads", "alignment_blocks"):
            value = getattr(self, name)
            if (min(value) if isinstance(value, tuple) else value) < 1:
                raise ValueError(f"{name} must be 1 or more, got {value}")
        for name in ("conversion_layers", "tlsam_blocks", "spare_classes"):
            if getattr(self, name) < 0:
                raise ValueError(f"{name} must be 0 or more, got {getattr(self, name)}")
        for name in ("min_score", "drop_path", "dropout"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must lie in [0, 1], got {getattr(self, name)}")
        for name, multiple in (("word_size_hw", 4), ("decoder_size_hw", 2)):
            if any(side < 1 or side % multiple for side in getattr(self, name)):
                raise ValueError(f"{name} must be positive multiples of {multiple}, got {getattr(self, name)}")
        if self.heads % 4 or self.width % self.heads:
            raise ValueError(f"heads must be a multiple of 4 that divides width, got {self.heads} and {self.width}")
        if any(self.backbone_width * 2**stage % heads for stage, heads in enumerate(self.backbone_heads)):
            raise ValueError(f"backbone_heads must divide each stage's width, got {self.backbone_heads}")
        for name, most in (
            ("entries", QUERY_CLASSES * self.queries),
            ("queries", len(STRIDES) * self.candidates),
            ("mask_codes", MASK_SIDE**2),
            ("label_length", self.max_length),
        ):
            if getattr(self, name) > most:
                raise ValueError(f"{name} can be at most {most} with these settings, got {getattr(self, name)}")


_V2 = SwinTextSpotterSettings()
PRESETS = {
    "v2": _V2,
    "v1": replace(
        _V2,
        dilated_pyramid=True,
        box_selection=False,
        stages=6,
        box_nms=False,
        word_levels="by-size",
        alignment="convolutions",
        max_length=100,
        taught_words=128,
        teach_on_predictions=True,
    ),
    # Every part of v2, small enough to learn short words in small pictures on a CPU.
    "tiny": replace(
        _V2,
        backbone_width=24,
        backbone_depths=(1, 2, 1, 1),
        backbone_heads=(1, 2, 4, 8),
        window=4,
        width=48,
        heads=4,
        candidates=100,
        queries=16,
        stages=2,
        mask_codes=16,
        entries=12,
        word_size_hw=(8, 16),
        alignment_blocks=(1, 1),
        offset_scale=0.01,
        conversion_layers=1,
        tlsam_blocks=1,
        decoder_size_hw=(8, 24),
        embedding_width=32,
        max_length=8,
        label_length=8,
        drop_path=0.0,
        dropout=0.0,
        short_side=192,
        longest_side=384,
    ),
}
