"""Results of reading, as the prediction lines that scoring takes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from textspot.core.errors import ImageError, LabelError
from textspot.core.result import Result
from textspot.data.dataset import Dataset, Label, LabelledImage

Predictions = Iterable[LabelledImage] | Mapping[str, Result | Sequence[Result]]


def as_images(predictions: Predictions) -> list[LabelledImage]:
    """Raises LabelError for a score outside 0 to 1, which every threshold would misjudge."""
    if isinstance(predictions, Mapping):
        predictions = (
            _as_image(str(name), page)
            for name, pages in predictions.items()
            for page in ([pages] if isinstance(pages, Result) else pages)
        )
    images = list(predictions)
    for image in images:
        for word in image.words:
            if word.score is not None and not 0 <= word.score <= 1:
                raise LabelError(
                    f"{image.where(word) or image.image}: {word.text!r} has the score {word.score}, but scores run "
                    "from 0 to 1. Scale them, or leave them out."
                )
    return images


def _as_image(name: str, result: Result) -> LabelledImage:
    words = tuple(Label(word.polygon, word.text, score=word.score) for word in result.words)
    return LabelledImage(name, words, result.width, result.height, result.page)


def predict(
    dataset: Dataset, read_many: Callable[[list[Path]], Iterable[Sequence[Result] | ImageError]]
) -> Iterator[LabelledImage]:
    """Read each labelled page with `Spotter.read_many`, or the like. Raises ImageError and LabelError."""
    by_file: dict[Path, list[LabelledImage]] = {}
    for image in dataset.images:
        by_file.setdefault(dataset.path_of(image), []).append(image)
    for images, pages in zip(by_file.values(), read_many(list(by_file)), strict=True):
        if isinstance(pages, ImageError):
            raise pages
        for image in images:
            if not 1 <= image.page <= len(pages):
                raise LabelError(f"{dataset.path_of(image)}: it has no page {image.page}, but the labels name one.")
            result = pages[image.page - 1]
            dataset.check_size(image, result.width, result.height)
            yield _as_image(image.image, result)
