"""What every protocol does: set words aside by its rules, then pair the rest one to one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from textspot.core.arrays import Indices
from textspot.scoring.tally import Measure
from textspot.scoring.words import Mask, Overlaps, Words

_LEAST_IOU = 0.5
RULES = {
    "ignored": "marked as don't-care",
    "empty": "no letter or digit",
    "word_spotting": "not a word that word spotting counts",
    "low_score": "a score of 0.1 or less",
    "below_threshold": "a score below the threshold",
    "invalid_polygon": "an invalid polygon",
    "not_in_lexicon": "too far from every lexicon entry",
    "in_dont_care": "over half inside a don't-care label",
}


@dataclass(frozen=True)
class Sieve:
    """Which words still count, and how many each rule set aside. A word falls to the first rule that takes it."""

    kept: Mask
    set_aside: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, words: Words) -> "Sieve":
        return cls(np.ones(len(words), bool))

    def without(self, rule: str, taken: Mask | Sequence[bool]) -> "Sieve":
        assert rule in RULES
        mask = np.asarray(taken, bool)
        return Sieve(self.kept & ~mask, {**self.set_aside, rule: int((self.kept & mask).sum())})


@dataclass(frozen=True)
class Matching:
    labels: Sieve
    predictions: Sieve
    candidates: Overlaps  # in order of priority: each becomes a pair unless an earlier one took a member
    right: Mask  # of the candidates: would be a correct pair

    @classmethod
    def in_order(cls, overlaps: Overlaps, labels: Sieve, predictions: Sieve) -> "Matching":
        """Set aside the predictions in labels that do not count. Every other close pair is a correct candidate."""
        excused = np.zeros(len(predictions.kept), bool)
        excused[overlaps.prediction[~labels.kept[overlaps.label]]] = True
        predictions = predictions.without("in_dont_care", excused)
        close = overlaps[predictions.kept[overlaps.prediction] & (overlaps.iou > _LEAST_IOU)]
        return cls(labels, predictions, close, np.ones(len(close), bool))

    def marked(self, right: Sequence[bool]) -> "Matching":
        return Matching(self.labels, self.predictions, self.candidates, np.array(right, bool))

    def ranked(self, order: Indices) -> "Matching":
        return Matching(self.labels, self.predictions, self.candidates[order], self.right[order])

    @cached_property
    def contested(self) -> Mask:
        """Of the candidates: shares a member with another."""
        label, prediction = self.candidates.label, self.candidates.prediction
        return (np.bincount(label)[label] > 1) | (np.bincount(prediction)[prediction] > 1)

    @cached_property
    def paired(self) -> Mask:
        """Of the candidates: becomes a pair."""
        paired = ~self.contested
        paired[self.contested] = first_come(self.candidates[self.contested])
        return paired

    @property
    def pairs(self) -> Overlaps:
        return self.candidates[self.paired]

    @property
    def correct_pairs(self) -> Overlaps:
        return self.candidates[self.paired & self.right]

    @property
    def wrong_pairs(self) -> Overlaps:
        return self.candidates[self.paired & ~self.right]


def first_come(candidates: Iterable[tuple[int, int]]) -> list[bool]:
    """Whether each label and prediction become a pair, when none may be in two and the earlier candidate wins."""
    labels, predictions, paired = set(), set(), []
    for label, prediction in candidates:
        free = label not in labels and prediction not in predictions
        paired.append(free)
        if free:
            labels.add(label)
            predictions.add(prediction)
    return paired


@dataclass(frozen=True)
class Judgement:
    """All that a protocol decided."""

    labels: Words
    predictions: Words
    detection: Matching
    end_to_end: Matching
    truths: Sequence[str]  # the texts as the end-to-end matching compared them
    readings: Sequence[str]
    own_measures: Mapping[str, Measure] = field(default_factory=dict)

    @property
    def matchings(self) -> dict[str, Matching]:
        return {"detection": self.detection, "end_to_end": self.end_to_end}

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return {name: self.count(matching) for name, matching in self.matchings.items()} | dict(self.own_measures)

    def count(self, matching: Matching, labels: Mask | bool = True, predictions: Mask | bool = True) -> Measure:
        """Each image's tally, of all words or of the chosen ones."""
        counted = matching.labels.kept & labels
        right = matching.correct_pairs.label
        columns = [
            self.labels.per_image(right[counted[right]]),
            self.predictions.per_image(matching.predictions.kept & predictions),
            self.labels.per_image(counted),
        ]
        return Measure(np.stack(columns, axis=1))
