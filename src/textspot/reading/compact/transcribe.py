"""Reads straightened words: batches for the reader, and its output turned into text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textspot.core.alphabet import BLANK, Alphabet
from textspot.core.arrays import Floats, Indices
from textspot.reading.runner import Runner

_COLUMNS_PER_BATCH = 2048  # keeps a batch's features in the processor's cache


@dataclass(frozen=True, slots=True)
class Transcript:
    text: str
    positions: Floats  # of each character, from 0 to 1 along the strip
    log_chances: Floats  # of each character, and that nothing was missed beside it
    chances: Floats  # (T, V): what it was decoded from

    @property
    def log_chance(self) -> float:
        return float(self.log_chances.sum()) if self.text else -np.inf

    def chances_of(self, start: int, end: int) -> Floats:
        """The steps of characters `start` to `end`, and the blanks round them."""
        steps = [-1, *(self.positions * len(self.chances)).astype(int).tolist(), len(self.chances)]
        return self.chances[steps[start] + 1 : steps[end + 1]]


class Transcriber:
    def __init__(self, reader: Runner, alphabet: Alphabet) -> None:
        self._reader, self._alphabet = reader, alphabet
        self._other_case = alphabet.other_case()

    def __call__(self, strips: Sequence[Floats]) -> list[Transcript]:
        """Only strips of one width share a batch, so nothing is padded."""
        by_width = defaultdict(list)
        for index, strip in enumerate(strips):
            by_width[strip.shape[1]].append(index)
        transcripts: dict[int, Transcript] = {}
        for width, indices in by_width.items():
            size = max(_COLUMNS_PER_BATCH // width, 1)
            for batch in (indices[start : start + size] for start in range(0, len(indices), size)):
                (logits,) = self._reader(np.stack([strips[index] for index in batch])[:, None])
                chances = np.exp(logits - logits.max(axis=2, keepdims=True))
                chances /= chances.sum(axis=2, keepdims=True)
                transcripts.update(zip(batch, map(self.decode, chances), strict=True))
        return [transcripts[index] for index in range(len(strips))]

    def decode(self, chances: Floats) -> Transcript:
        """Greedy CTC decoding of (T, V). Doubt between a letter's two cases is not doubt about the letter."""
        steps = np.arange(len(chances))

        def either_case(classes: Indices) -> Floats:
            other = self._other_case[classes]
            return chances[steps, classes] + chances[steps, other] * (other != classes)

        best = chances[:, 1:].argmax(axis=1) + 1
        strength = either_case(best)
        letters = np.where(strength > chances[:, BLANK], np.minimum(best, self._other_case[best]), BLANK)
        begins = (letters != BLANK) & (letters != np.concatenate([[BLANK], letters[:-1]]))
        starts = np.flatnonzero(begins)
        if not len(starts):
            return Transcript("", np.empty(0), np.empty(0), chances)

        # A step agrees with the text if it is blank, or says the character before or after it.
        before = np.maximum(begins.cumsum() - 1, 0)
        after = np.minimum(before + (steps >= starts[0]), len(starts) - 1)
        previous, following = letters[starts][before], letters[starts][after]
        agreement = chances[:, BLANK] + either_case(previous) + either_case(following) * (following != previous)
        peaks = np.maximum.reduceat(strength * (letters != BLANK), starts)
        between = np.bincount(before, np.log(np.clip(agreement, 1e-6, 1)) * (letters == BLANK), len(starts))
        text = self._alphabet.decode(best[starts].tolist())
        return Transcript(text, (starts + 0.5) / len(steps), np.log(np.clip(peaks, 1e-6, 1)) + between, chances)
