"""Reads straightened words: batches for the reader, and its output turned into text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from textspot.core import strips
from textspot.core.alphabet import BLANK, Alphabet
from textspot.core.arrays import Floats, Indices, Pixels
from textspot.core.compact import STRIP_WIDTH_MULTIPLE
from textspot.reading.runner import Runner

_WIDEST_STRIP = 4096  # about 250 characters; attention's cost grows with the square of it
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
    def __init__(
        self, chances_of: Callable[[Floats], Floats], alphabet: Alphabet, cut: Callable[[Pixels, Floats], Floats]
    ) -> None:
        """`cut` gives a ribbon's strip, (C, H, W), and `chances_of` maps a batch of them to (B, T, V)."""
        self._chances_of, self._alphabet, self._cut = chances_of, alphabet, cut
        self._other_case = alphabet.other_case()

    def __call__(self, pixels: Pixels, ribbons: Iterable[Floats]) -> list[Transcript]:
        return self.read([self._cut(pixels, ribbon) for ribbon in ribbons])

    def read(self, cuts: Sequence[Floats]) -> list[Transcript]:
        """Only strips of one width share a batch, so nothing is padded."""
        by_width = defaultdict(list)
        for index, strip in enumerate(cuts):
            by_width[strip.shape[2]].append(index)
        transcripts: dict[int, Transcript] = {}
        for width, indices in by_width.items():
            size = max(_COLUMNS_PER_BATCH // width, 1)
            for batch in (indices[start : start + size] for start in range(0, len(indices), size)):
                chances = self._chances_of(np.stack([cuts[index] for index in batch]))
                transcripts.update(zip(batch, map(self.decode, chances), strict=True))
        return [transcripts[index] for index in range(len(cuts))]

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


def own_transcriber(reader: Runner, alphabet: Alphabet) -> Transcriber:
    def chances_of(batch: Floats) -> Floats:
        (logits,) = reader(batch)
        chances = np.exp(logits - logits.max(axis=2, keepdims=True))
        chances /= chances.sum(axis=2, keepdims=True)
        return chances

    return Transcriber(chances_of, alphabet, _cut)


def _cut(pixels: Pixels, ribbon: Floats) -> Floats:
    framed = strips.with_margins(ribbon)
    width = max(round(strips.natural_width(framed) / STRIP_WIDTH_MULTIPLE), 2) * STRIP_WIDTH_MULTIPLE
    colours = strips.straighten(pixels, framed, min(width, _WIDEST_STRIP))
    return strips.standardise(strips.principal_channel(colours))[None]
