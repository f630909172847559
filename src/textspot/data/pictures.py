"""The size of the picture that labels are for, without decoding it where its header tells."""

from pathlib import Path

from textspot.core.image import Size, load_image, peek_size


def size_of(path: Path, page: int = 1) -> Size:
    """Raises ImageError."""
    if page == 1 and (size := peek_size(path)):
        return size
    height, width, _ = load_image(path, page=page).shape
    return Size(width, height)
