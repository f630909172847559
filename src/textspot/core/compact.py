"""What the compact family's training and reading agree on: its settings, and the meaning of its arrays."""

from dataclasses import dataclass

import cv2
import numpy as np

from textspot.core.alphabet import LATIN
from textspot.core.arrays import Floats, Pixels

PARTS = ("detector", "reader")
ALPHABET = LATIN

CORE_STRIDE = 2
GEOMETRY_STRIDE = 4
SIZE_MULTIPLE = 32  # the detector's coarsest stride
INPUT_BLACK, INPUT_STEP = -2.0, 1 / 64  # what the detector gets for a byte of 0, and for each one more

# A word's core is the middle of its height, with each end shortened, so that neighbours' cores never touch.
CORE_THICKNESS = 0.4
CORE_END_TRIM = 0.3  # of the word's height, or of its length where that is less

# Channels of the detector's geometry map.
SMALL_TEXT = 0  # logit that text under SMALL_TEXT_HEIGHT is here, legible or not: the cue to look closer
LOG_HEIGHT = 1  # log(height / REFERENCE_HEIGHT)
AXIS = slice(2, 4)  # cosine and sine of twice the reading angle, which stay right where up is ambiguous
UP = slice(4, 6)  # unit vector from the bottom edge to the top edge
SLANT = 6  # how far the top edge is ahead of the bottom edge, in heights
GEOMETRY_CHANNELS = 7
REFERENCE_HEIGHT = 24.0
SMALL_TEXT_HEIGHT = 12.0

STRIP_HEIGHT = 32
STRIP_WIDTH_MULTIPLE = 16
ATTENTION_HEAD_WIDTH = 48

ScoreWeights = tuple[float, float, float, float, float]  # on the terms of `reading.compact.score.evidence`


@dataclass(frozen=True, kw_only=True)
class CompactSettings:
    """Sizes of the two networks, and how their outputs become scores."""

    pyramid_widths: tuple[int, int, int] = (32, 64, 96)  # at strides 4, 8 and 16
    reader_channels: tuple[int, int, int] = (32, 64, 128)
    reader_width: int = 192
    reader_layers: int = 4
    score_weights: ScoreWeights = (-5.44, 0.78, 0.58, 4.53, 0.52)  # benchmarks/calibrate.py fits a model its own
    min_score: float = 0.35
    word_prior: float = 0.5  # how much it counts that a reading is a common word
    by_line: bool = False  # it finds and reads whole lines, spaces and all
    breaks_after: str = ""  # marks that end a word: with "-", "555-0100" is "555-" and "0100"

    def __post_init__(self) -> None:
        if min(*self.pyramid_widths, *self.reader_channels, self.reader_width, self.reader_layers) < 1:
            raise ValueError("every size in the settings must be 1 or more")
        if not 0 <= self.word_prior <= 1:
            raise ValueError(f"word_prior must lie in [0, 1], got {self.word_prior}")
        if self.reader_width % ATTENTION_HEAD_WIDTH:
            raise ValueError(f"reader_width must be a multiple of {ATTENTION_HEAD_WIDTH}, got {self.reader_width}")


PRESETS = {
    "compact": CompactSettings(),
    "tiny": CompactSettings(pyramid_widths=(8, 8, 16), reader_channels=(8, 16, 16), reader_width=48, reader_layers=1),
}


def detector_input(pictures: Pixels) -> Floats:
    """RGB bytes (B, H, W, 3) -> (B, 3, H, W) in [-2, 2]."""
    planes = np.empty((len(pictures), 3, *pictures.shape[1:3]), np.uint8)
    for picture, channels in zip(pictures, planes, strict=True):
        cv2.split(picture, list(channels))
    scaled = np.multiply(planes, INPUT_STEP, dtype=np.float32)
    scaled += INPUT_BLACK
    return scaled
