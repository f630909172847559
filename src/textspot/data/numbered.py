"""Pictures that we make, saved with their labels as a dataset folder."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image

from textspot.core.arrays import Pixels
from textspot.data.convert import drafting, refuse_existing
from textspot.data.dataset import Label, LabelledImage, write_labels


def write_numbered(folder: Path, pictures: Iterable[tuple[Pixels, list[Label]]], suffix: str, **saving: int) -> None:
    """Into a new or empty folder. `saving` holds Pillow's options for the suffix's format."""
    refuse_existing(folder)

    def saved(draft: Path) -> Iterator[LabelledImage]:
        for index, (pixels, words) in enumerate(pictures):
            name = f"images/{index:06}{suffix}"
            Image.fromarray(pixels).save(draft / name, None, **saving)
            yield LabelledImage(name, tuple(words), pixels.shape[1], pixels.shape[0])

    with drafting(folder) as draft:
        (draft / "images").mkdir(parents=True)
        write_labels(draft, saved(draft))
