"""Pictures as both papers' networks take them."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from textspot.core.arrays import Floats, Pixels

_MEAN = np.array([123.675, 116.28, 103.53], np.float32)[:, None, None]
_SPREAD = np.array([58.395, 57.12, 57.375], np.float32)[:, None, None]


def fitted_size(height: int, width: int, short_side: int, longest_side: int) -> tuple[int, int]:
    """Height and width once the short side is `short_side`, or the long one `longest_side` if it would be longer."""
    scale = min(short_side / min(height, width), longest_side / max(height, width))
    return max(int(height * scale + 0.5), 1), max(int(width * scale + 0.5), 1)


def resized(pixels: Pixels, short_side: int, longest_side: int) -> Pixels:
    """The authors' weights were trained through Pillow's filter, which OpenCV's does not match."""
    height, width = fitted_size(pixels.shape[0], pixels.shape[1], short_side, longest_side)
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR))


def network_input(pictures: Sequence[Pixels], size_multiple: int = 1) -> Floats:
    """RGB bytes of any sizes -> (B, 3, H, W), normalised, then padded with zeros on the right and at the bottom."""
    largest = np.max([picture.shape[:2] for picture in pictures], axis=0)
    batch = np.zeros((len(pictures), 3, *(largest + -largest % size_multiple)), np.float32)
    for planes, picture in zip(batch, pictures, strict=True):
        planes[:, : picture.shape[0], : picture.shape[1]] = (picture.transpose(2, 0, 1) - _MEAN) / _SPREAD
    return batch
