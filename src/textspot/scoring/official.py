"""The protocols of the field's official scorer, as SwinTextSpotter v2 runs it.

Several rules look like accidents. Published figures include them, so they stay, and stay in this module.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textspot.core.errors import LabelError
from textspot.scoring.matching import Judgement, Matching, Sieve
from textspot.scoring.options import Options
from textspot.scoring.words import Words, find_overlaps

_LOW_SCORE = 0.1
_MARKS = "!?.:,*\"()[]/'·"
_MARKS_TO_SPACES = str.maketrans(_MARKS, " " * len(_MARKS))
_SPOTTED_WORD = re.compile("[-A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01bf\u01c4-\u027f\u0386\u0388-\u03ff]{3,}")


def sift_predictions(predictions: Words, options: Options) -> Sieve:
    sieve = Sieve.of(predictions).without("low_score", predictions.scores <= _LOW_SCORE)
    return options.apply_threshold(predictions, sieve).without("invalid_polygon", ~predictions.outlines.valid)


def sift_labels(labels: Words, texts: Sequence[str]) -> Sieve:
    for index in np.flatnonzero(~labels.outlines.valid):
        image = labels.image[index]
        raise LabelError(
            f"{labels.names[image]}: the polygon of label {index - labels.spans[image].start + 1} "
            f"({labels.texts[index]!r}) crosses itself or has no area, which this protocol forbids "
            f"({np.count_nonzero(~labels.outlines.valid)} in all). Correct it, or use the plain protocol."
        )
    return Sieve.of(labels).without("ignored", labels.ignored | np.array([text == "###" for text in texts], bool))


@dataclass(frozen=True, kw_only=True)
class Official:
    word_spotting: bool
    ascii_only: bool = True

    def reading(self, text: str) -> str:
        """A prediction's text as the lexicon gets it."""
        if self.ascii_only and not text.isascii():
            text = text.encode("ascii", "ignore").decode()
        return text.strip().partition(": ")[0].strip()

    def truth(self, text: str) -> str:
        """A label's text as a prediction should give it."""
        text = _unquoted(text.strip())
        return _cleaned(text) if self.word_spotting else text

    def judge(self, labels: Words, predictions: Words, options: Options) -> Judgement:
        truths = [_unquoted(text.strip()) for text in labels.texts]
        legible, usable = sift_labels(labels, truths), sift_predictions(predictions, options)
        overlaps = find_overlaps(labels, predictions)
        detection = Matching.in_order(overlaps, legible, usable)

        if self.word_spotting:
            truths = list(map(_cleaned, truths))
            legible = legible.without("word_spotting", [not _SPOTTED_WORD.fullmatch(text) for text in truths])
        readings, usable = options.apply_lexicon(predictions, list(map(self.reading, predictions.texts)), usable)
        truths, readings = [text.upper() for text in truths], [_unquoted(text).upper() for text in readings]
        matching = Matching.in_order(overlaps, legible, usable)
        # A cleaned label has no marks, so that only its very text passes.
        right = [_accepts(truths[label], readings[prediction]) for label, prediction in matching.candidates]
        return Judgement(labels, predictions, detection, matching.marked(right), truths, readings)


def _unquoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1].replace("\\\\", "\\").replace('\\"', '"')
    return text


def _cleaned(text: str) -> str:
    if text.isalnum():
        return text
    return (text[:-2] if text.endswith(("'s", "'S")) else text).strip("-").translate(_MARKS_TO_SPACES).strip()


def _accepts(truth: str, reading: str) -> bool:
    """A mark at either end of the label may be left out."""
    if truth == reading or not truth:
        return truth == reading
    start, end = int(truth[0] in _MARKS), len(truth) - (truth[-1] in _MARKS)
    return reading in (truth[start:], truth[:end], truth[start:end])
