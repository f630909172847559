"""The picture that labels are for."""

from pathlib import Path

from textspot.core.arrays import Pixels
from textspot.core.image import Size, load_image, peek_size
from textspot.data.dataset import Dataset, LabelledImage


def pixels_of(dataset: Dataset, image: LabelledImage) -> Pixels:
    """Raises ImageError, and LabelError if the labels are for another size."""
    pixels = load_image(dataset.path_of(image), page=image.page)
    dataset.check_size(image, pixels.shape[1], pixels.shape[0])
    return pixels


def size_of(path: Path, page: int = 1) -> Size:
    """Without decoding, where the header tells. Raises ImageError."""
    if page == 1 and (size := peek_size(path)):
        return size
    height, width, _ = load_image(path, page=page).shape
    return Size(width, height)
