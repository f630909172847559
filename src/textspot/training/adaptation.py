"""Swin-TESTR's equation 1: the source's loss, plus a weight times the target's.

The paper leaves the second term open. Ours is the ordinary loss on the target's labels or, where it has none, on
what the model reads there with confidence at the start of the stage.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from torch import Tensor

from textspot.core.cores import Device
from textspot.core.errors import ImageError, TrainingError
from textspot.core.model_folder import Model
from textspot.data.dataset import Label, LabelledImage, write_labels
from textspot.reading.files import find_pictures
from textspot.training.batches import Fields
from textspot.training.module import Lesson
from textspot.training.recipe import Adaptation
from textspot.training.samples import spotter_for

logger = logging.getLogger(__name__)

_PREFIX = "target/"
_DOUBTFUL = 0.1  # a reading between this and the confident ones is neither a word nor background


def with_target(source: Lesson, target: Lesson, weight: float) -> Lesson:
    """Each step takes a batch from both."""

    def batches(first: int) -> Iterator[Fields]:
        for one, other in zip(source.batches(first), target.batches(first), strict=True):
            yield one | {_PREFIX + key: value for key, value in other.items()}

    def losses(batch: Fields) -> dict[str, Tensor]:
        own = {key: value for key, value in batch.items() if not key.startswith(_PREFIX)}
        terms, others = source.losses(own), target.losses({key: batch[_PREFIX + key] for key in own})
        return terms | {_PREFIX + name: weight * term for name, term in others.items()}

    return replace(source, batches=batches, losses=losses)


def label_by_model(adaptation: Adaptation, model: Model, folder: Path, device: Device) -> None:
    """Writes a dataset folder of model-labelled words. Raises TextspotError."""
    spotter = spotter_for(model, device, min(_DOUBTFUL, adaptation.min_score))
    tasks, confident = list(find_pictures([str(adaptation.path.absolute())])), 0

    def images() -> Iterator[LabelledImage]:
        nonlocal confident
        for task, pages in zip(tasks, spotter.read_many(task.source for task in tasks), strict=True):
            if isinstance(pages, ImageError):
                raise pages
            for page in pages:
                words = tuple(Label(w.polygon, w.text, w.score < adaptation.min_score) for w in page.words)
                confident += sum(not word.ignore for word in words)
                yield LabelledImage(task.shown, words, page.width, page.height, page.page)
        if not confident:
            raise TrainingError(f"{adaptation.path}: no reading scores {adaptation.min_score}. Lower min_score.")

    write_labels(folder, images())
    logger.info("%s: %d confident readings stand in for labels", adaptation.path, confident)
