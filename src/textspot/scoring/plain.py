"""The `plain` protocol: every word counts, whatever its case and the punctuation round it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from textspot.core.arrays import Floats, Indices
from textspot.core.geometry import shapes_of
from textspot.core.result import Word
from textspot.data.dataset import Label

_LEAST_IOU = 0.5
_CHINESE = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_RUN = re.compile(f"[{_CHINESE}]|[^\\W_{_CHINESE}]+")
_FIRST_TO_LAST_ALPHANUMERIC = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Tally:
    right: int = 0
    predicted: int = 0
    labelled: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.right + other.right, self.predicted + other.predicted, self.labelled + other.labelled)

    @property
    def precision(self) -> float:
        return self.right / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.labelled, 1)

    @property
    def f(self) -> float:
        return 2 * self.right / max(self.predicted + self.labelled, 1)

    def to_dict(self) -> dict[str, float]:
        return {key: getattr(self, key) for key in ("precision", "recall", "f", "right", "predicted", "labelled")}


@dataclass(frozen=True, slots=True)
class Scores:
    detection: Tally = Tally()
    end_to_end: Tally = Tally()
    words: Tally = Tally()  # each image's bag of letter and digit runs, wherever they are

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(self.detection + other.detection, self.end_to_end + other.end_to_end, self.words + other.words)

    def to_dict(self) -> dict[str, dict[str, float]]:
        return {key: getattr(self, key).to_dict() for key in ("detection", "end_to_end", "words")}


def normalise(text: str) -> str:
    """NFC, case-folded, with everything but letters and digits stripped from both ends."""
    match = _FIRST_TO_LAST_ALPHANUMERIC.search(
        unicodedata.normalize("NFC", unicodedata.normalize("NFC", text).casefold())
    )
    return match[0] if match else ""


def score(images: Iterable[tuple[Sequence[Label], Sequence[Label | Word]]]) -> Scores:
    """Score pairs of one image's labels and its predictions."""
    return sum((score_image(labels, predictions) for labels, predictions in images), Scores())


def score_image(labels: Sequence[Label], predictions: Sequence[Label | Word]) -> Scores:
    truths = ["" if label.ignore else normalise(label.text) for label in labels]
    readings = [normalise(prediction.text) for prediction in predictions]
    label_shapes, shapes = (shapes_of([np.array(word.polygon) for word in words]) for words in (labels, predictions))
    guess, truth = shapely.STRtree(label_shapes).query(shapes)
    shared = shapely.area(shapely.intersection(shapes[guess], label_shapes[truth]))
    areas, label_areas = shapely.area(shapes)[guess], shapely.area(label_shapes)[truth]

    cared_for, counted = (np.array([bool(text) for text in texts], bool) for texts in (truths, readings))
    counted[guess[~cared_for[truth] & (shared > areas / 2)]] = False
    overlap = shared / np.maximum(areas + label_areas - shared, 1e-12)
    close = counted[guess] & cared_for[truth] & (overlap > _LEAST_IOU)
    alike = np.array([readings[g] == truths[t] for g, t in zip(guess, truth, strict=True)], bool)
    found, read = (_count_pairs(guess[pairs], truth[pairs], overlap[pairs]) for pairs in (close, close & alike))

    wanted = Counter(run for text in truths for run in _RUN.findall(text))
    given = Counter(run for text, kept in zip(readings, counted, strict=True) if kept for run in _RUN.findall(text))
    totals = int(counted.sum()), int(cared_for.sum())
    return Scores(
        Tally(found, *totals), Tally(read, *totals), Tally((wanted & given).total(), given.total(), wanted.total())
    )


def _count_pairs(guesses: Indices, truths: Indices, overlaps: Floats) -> int:
    """Pair one to one, the closest first, so that the order of the words does not matter."""
    paired_guesses, paired_truths = set(), set()
    for index in np.argsort(-overlaps, kind="stable"):
        if guesses[index] not in paired_guesses and truths[index] not in paired_truths:
            paired_guesses.add(guesses[index])
            paired_truths.add(truths[index])
    return len(paired_truths)
