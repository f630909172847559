"""The `plain` protocol: every word counts, whatever its case and the punctuation round it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from textspot.core.result import Word
from textspot.data.dataset import Label
from textspot.scoring.matching import Judgement, Matching, Sieve
from textspot.scoring.options import Options
from textspot.scoring.tally import Measure, Tally
from textspot.scoring.words import Words, find_overlaps

_CHINESE = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_RUN = re.compile(f"[{_CHINESE}]|[^\\W_{_CHINESE}]+")
_FIRST_TO_LAST_ALPHANUMERIC = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Scores:
    detection: Tally
    end_to_end: Tally
    words: Tally  # each image's bag of letter and digit runs, wherever they are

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
    pairs = list(images)
    labels, predictions = (Words([""] * len(pairs), [pair[side] for pair in pairs]) for side in (0, 1))
    measures = judge(labels, predictions, Options()).measures
    return Scores(**{name: Tally(*measure.totals()) for name, measure in measures.items()})


def score_image(labels: Sequence[Label], predictions: Sequence[Label | Word]) -> Scores:
    return score([(labels, predictions)])


def judge(labels: Words, predictions: Words, options: Options) -> Judgement:
    truths, readings = list(map(normalise, labels.texts)), list(map(normalise, predictions.texts))
    legible = Sieve.of(labels).without("ignored", labels.ignored).without("empty", [not text for text in truths])
    usable = options.apply_threshold(predictions, Sieve.of(predictions))
    usable = usable.without("empty", [not text for text in readings])
    overlaps = find_overlaps(labels, predictions)
    overlaps = overlaps[np.argsort(-overlaps.iou, kind="stable")]  # so that the order of the words does not matter
    detection = Matching.in_order(overlaps, legible, usable)
    bags = _bag_tallies(_bags(labels, truths, legible), _bags(predictions, readings, detection.predictions))

    readings, usable = options.apply_lexicon(predictions, readings, usable)
    readings = readings if options.lexicon is None else list(map(normalise, readings))
    matching = Matching.in_order(overlaps, legible, usable)
    matching = matching.marked([truths[label] == readings[prediction] for label, prediction in matching.candidates])
    end_to_end = matching.ranked(np.argsort(~matching.right, kind="stable"))  # a wrong text never blocks a right one
    return Judgement(labels, predictions, detection, end_to_end, truths, readings, {"words": bags})


def _bags(words: Words, texts: Sequence[str], sieve: Sieve) -> Iterable[Counter[str]]:
    return (Counter(_RUN.findall(" ".join(compress(texts[span], sieve.kept[span])))) for span in words.spans)


def _bag_tallies(labelled: Iterable[Counter[str]], predicted: Iterable[Counter[str]]) -> Measure:
    pairs = zip(labelled, predicted, strict=True)
    rows = [((wanted & given).total(), given.total(), wanted.total()) for wanted, given in pairs]
    return Measure(np.array(rows, int).reshape(-1, 3))
