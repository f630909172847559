"""Scores before and after fine-tuning: on the user's images, and on general text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from textspot.core.cores import Device
from textspot.core.model_folder import Model
from textspot.data.dataset import LABELS_FILE, Dataset, LabelledImage, read_dataset
from textspot.outputs.table import Table
from textspot.reading.spotter import Spotter
from textspot.scoring.plain import score
from textspot.scoring.predictions import predict
from textspot.synth.backgrounds import Backgrounds
from textspot.synth.write import write_dataset
from textspot.synth.writing import Writing
from textspot.training.samples import spotter_for

_GENERAL_SCENES, _GENERAL_SEED = 40, 7
_FEW_IMAGES = 6


@dataclass(frozen=True)
class Marks:
    """End-to-end F under `plain`, from 0 to 1."""

    own: float
    general: float
    detection: float  # on the user's images


@dataclass(frozen=True)
class Blend:
    """The shares of training's change that a candidate keeps, and how its gain is discounted for what it forgets."""

    detector: float
    rest: float
    price: float = 0
    discount: float = 1

    def share_of(self, tensor_name: str) -> float:
        return self.detector if tensor_name.startswith("detector.") else self.rest


# The more is kept, the more is forgotten of real photos, which drawn text does not show. A detector forgets soonest.
READER_ALONE, AVERAGE, WHOLE = Blend(0, 0.7), Blend(0.3, 0.7, price=0.02), Blend(1, 1, price=0.05, discount=0.5)


@dataclass(frozen=True)
class Verdict:
    before: Marks
    after: Marks
    is_aside: bool  # or else the user's images were too few, and it was judged on those that it learnt from
    blend: Blend = AVERAGE

    @property
    def is_worse(self) -> bool:
        return (self.after.own, self.after.detection) < (self.before.own, self.before.detection)

    @property
    def merit(self) -> tuple[bool, float]:
        """Any that is no worse comes first. Then what is lost on general text counts against what is gained."""
        gain = self.after.own - self.before.own - max(self.before.general - self.after.general, 0)
        net = gain - self.blend.price
        return not self.is_worse, min(net, net * self.blend.discount)

    def lines(self) -> Iterator[str]:
        own = "Your images that were set aside" if self.is_aside else "Your images, which it learnt from"
        rows = [
            [name, *(f"{100 * getattr(marks, key):.1f}" for marks in (self.before, self.after))]
            for name, key in ((own, "own"), ("General text, drawn", "general"))
        ]
        yield Table(["End-to-end F", "Before", "After"], rows).as_text()
        if not self.is_aside:
            yield "There were too few different images to set any aside, so expect less on new ones."
        if self.before.own == 1:
            yield "The starting model reads every label as it stands. If they are its own readings, correct them first."
        if self.is_worse:
            yield "Training made the model worse, so the starting model is kept. Add photos, or run anew for longer."


def examiner(own_folder: Path, cache: Path, device: Device, *, is_slow: bool) -> Callable[[Model], Marks]:
    """A function from a model to its marks. A slow model reads only a few images of each kind."""
    if not ((general_folder := cache / "general") / LABELS_FILE).exists():
        count = _FEW_IMAGES if is_slow else _GENERAL_SCENES
        write_dataset(general_folder, Writing(), Backgrounds(), count=count, content="signs", seed=_GENERAL_SEED)
    own, general = read_dataset(own_folder), read_dataset(general_folder)
    if is_slow:
        own = replace(own, images=own.images[:_FEW_IMAGES])

    def examine(model: Model) -> Marks:
        spotter = spotter_for(model, device)
        on_own, on_general = (score(_pairs(dataset, spotter)) for dataset in (own, general))
        return Marks(on_own.end_to_end.f, on_general.end_to_end.f, on_own.detection.f)

    return examine


def _pairs(dataset: Dataset, spotter: Spotter) -> Iterator[tuple[tuple, tuple]]:
    found: dict[tuple[str, int], LabelledImage] = {(i.image, i.page): i for i in predict(dataset, spotter.read_many)}
    return ((image.words, found[image.image, image.page].words) for image in dataset.images)
