"""Reads straightened words: batches for the reader, and its output turned into text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from textspot.core import strips
from textspot.core.alphabet import BLANK, Alphabet
from textspot.core.arrays import Floats, Indices, Pixels
from textspot.core.compact import STRIP_WIDTH_MULTIPLE
from textspot.reading.compact.twins import twins_in
from textspot.reading.runner import Runner

UNSURE = -0.15  # a log chance
_WIDEST_STRIP = 4096  # about 250 characters; attention's cost grows with the square of it
_COLUMNS_PER_BATCH = 2048  # keeps a batch's features in the processor's cache


@dataclass(frozen=True, slots=True)
class Transcript:
    text: str
    steps: Indices  # at which each character begins
    log_chances: Floats  # of each character, and that nothing was missed beside it
    chances: Floats  # (T, V): what it was decoded from

    @property
    def log_chance(self) -> float:
        return float(self.log_chances.sum()) if self.text else -np.inf

    @property
    def positions(self) -> Floats:
        """Of each character, from 0 to 1 along the strip."""
        return (self.steps + 0.5) / len(self.chances)

    def chances_of(self, start: int, end: int) -> Floats:
        """The steps of characters `start` to `end`, and those round them, where their neighbours count as blank."""
        if start == 0 and end == len(self.text):
            return self.chances
        steps = [-1, *self.steps.tolist(), len(self.chances)]
        previous, following = steps[start], steps[end + 1]
        part = self.chances[previous + 1 : following].copy()
        before, after = part[: steps[start + 1] - previous - 1], part[steps[end] - previous :]
        for edge, step in ((before, previous), (after, following)):
            if 0 <= step < len(self.chances):
                neighbour = self.chances[step, 1:].argmax() + 1
                edge[:, BLANK] += edge[:, neighbour]
                edge[:, neighbour] = 0
        return part


class Transcriber:
    def __init__(
        self,
        chances_of: Callable[[Floats], Floats],
        alphabet: Alphabet,
        cut: Callable[[Pixels, Floats], Iterable[Floats]],
    ) -> None:
        """`cut` gives each ribbon's strip, (C, H, W), and `chances_of` maps a batch of them to (B, T, V)."""
        self._chances_of, self._alphabet, self._cut = chances_of, alphabet, cut
        self._other_case = alphabet.other_case
        self._twins = twins_in(alphabet)

    def __call__(self, pixels: Pixels, ribbons: Sequence[Floats]) -> list[Transcript]:
        return self.read(list(self._cut(pixels, strips.with_margins(np.stack(ribbons))))) if ribbons else []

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
                transcripts.update(zip(batch, self.decode(chances), strict=True))
        company = self._twins.company(transcript.chances for transcript in transcripts.values())
        return [self._in_one_script(transcripts[index], company) for index in range(len(cuts))]

    def _in_one_script(self, transcript: Transcript, company: Floats) -> Transcript:
        """Each word, and each part of a name such as "SMS-банк", on its own."""
        if not self._twins.may_be_in(transcript.chances):
            return transcript
        breaks = [not character.isalnum() for character in transcript.text]
        words = np.split(transcript.chances, transcript.steps[breaks])
        return self.decode(np.concatenate([self._twins.in_one_script(word, company) for word in words])[None])[0]

    def decode(self, chances: Floats) -> list[Transcript]:
        """Greedy CTC decoding of (B, T, V). Doubt between a letter's two cases is not doubt about the letter."""
        count = chances.shape[1]
        rows, steps, blank = np.arange(len(chances))[:, None], np.arange(count), chances[..., BLANK]

        def either_case(classes: Indices) -> Floats:
            other = self._other_case[classes]
            return chances[rows, steps, classes] + chances[rows, steps, other] * (other != classes)

        best = chances[..., 1:].argmax(axis=2) + 1
        strength = either_case(best)
        letters = np.where(strength > blank, np.minimum(best, self._other_case[best]), BLANK)
        begins = (letters != BLANK) & (np.diff(letters, prepend=BLANK) != 0)
        starts, begun = np.flatnonzero(begins), begins.cumsum(axis=1)
        if not len(starts):
            return [Transcript("", starts, np.empty(0), row) for row in chances]

        # A step agrees with the text if it is blank, or says the character before or after it.
        sizes = begun[:, -1:]
        ends = sizes.cumsum(axis=0)
        before, after = (ends - sizes + np.minimum(nth, sizes - 1) for nth in (np.maximum(begun - 1, 0), begun))
        previous, following = letters.ravel()[starts[before]], letters.ravel()[starts[after]]
        agreement = blank + either_case(previous) + either_case(following) * (following != previous)
        doubts = np.log(np.clip(agreement, 1e-6, 1)) * ((letters == BLANK) & (sizes > 0))
        peaks = np.maximum.reduceat((strength * (letters != BLANK)).ravel(), starts)
        log_chances = np.log(np.clip(peaks, 1e-6, 1)) + np.bincount(before.ravel().clip(0), doubts.ravel(), len(starts))
        classes, firsts = best.ravel()[starts].tolist(), starts % count
        return [
            Transcript(self._alphabet.decode(classes[start:end]), firsts[start:end], log_chances[start:end], row)
            for (start, end), row in zip(pairwise([0, *ends.ravel().tolist()]), chances, strict=True)
        ]


def own_transcriber(reader: Runner, alphabet: Alphabet) -> Transcriber:
    def chances_of(batch: Floats) -> Floats:
        (logits,) = reader(batch)
        chances = np.exp(logits - logits.max(axis=2, keepdims=True))
        chances /= chances.sum(axis=2, keepdims=True)
        return chances

    return Transcriber(chances_of, alphabet, _cut)


def _cut(pixels: Pixels, framed: Floats) -> Iterator[Floats]:
    widths = np.round(strips.natural_width(framed) / STRIP_WIDTH_MULTIPLE).clip(2) * STRIP_WIDTH_MULTIPLE
    for ribbon, width in zip(framed, widths.tolist(), strict=True):
        colours = strips.straighten(pixels, ribbon, int(min(width, _WIDEST_STRIP)))
        yield strips.standardise(strips.principal_channel(colours))[None]
