"""The compact family's way from a picture to words: find, straighten, read, and weigh."""

import re
from collections.abc import Iterator

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core import strips
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats, Pixels
from textspot.core.compact import STRIP_WIDTH_MULTIPLE
from textspot.core.geometry import unit
from textspot.reading.compact.outlines import Outline
from textspot.reading.compact.search import find_words
from textspot.reading.compact.transcribe import Transcriber, Transcript
from textspot.reading.order import Spotted
from textspot.reading.runner import Runner

_WIDEST_STRIP = 4096  # about 250 characters; attention's cost grows with the square of it
# How much the detector's sense of up, and being upright in the picture, count against the reader's log chance.
_UPNESS_WEIGHT = 1.0
_UPRIGHT_WEIGHT = 0.2
# A logistic model of "the word is there and read right", over the terms of `_evidence`.
_SCORE_WEIGHTS = np.array([-3.0, 1.0, 1.0, 5.0, 0.5])


class CompactSpotting:
    def __init__(self, detector: Runner, reader: Runner, alphabet: Alphabet) -> None:
        self._detector = detector
        self._transcribe = Transcriber(reader, alphabet)

    def __call__(self, pixels: Pixels) -> list[Spotted]:
        outlines = find_words(pixels, self._detector)
        cut = [cut_strip(pixels, outline.ribbon) for outline in outlines]
        transcripts = self._transcribe(cut)
        # A word is read again upside down wherever that reading could win.
        to_beat = [t.log_chance + _lead_of(outline) for t, outline in zip(transcripts, outlines, strict=True)]
        unsure = [i for i, bar in enumerate(to_beat) if bar < 0]
        for index, second in zip(unsure, self._transcribe([cut[i][::-1, ::-1] for i in unsure]), strict=True):
            if second.log_chance > to_beat[index]:
                outline = outlines[index]
                outlines[index] = Outline(ribbons.turned_over(outline.ribbon), outline.confidence, 0)
                transcripts[index] = second
        return [word for pair in zip(outlines, transcripts, strict=True) for word in _words(*pair)]


def cut_strip(pixels: Pixels, ribbon: Floats) -> Floats:
    framed = strips.with_margins(ribbon)
    width = max(round(strips.natural_width(framed) / STRIP_WIDTH_MULTIPLE), 2) * STRIP_WIDTH_MULTIPLE
    return strips.standardise(strips.principal_channel(strips.straighten(pixels, framed, min(width, _WIDEST_STRIP))))


def _lead_of(outline: Outline) -> float:
    """By how much this way up is favoured before reading, as a log chance."""
    rightward = float(unit(ribbons.chord(outline.ribbon))[0])
    return _UPNESS_WEIGHT * outline.upness + _UPRIGHT_WEIGHT * rightward


def _words(outline: Outline, transcript: Transcript) -> Iterator[Spotted]:
    """One word, or several where the reader saw spaces that the detector did not."""
    spans = [match.span() for match in re.finditer(r"\S+", transcript.text)]
    margin = strips.end_margin(outline.ribbon)
    positions = np.clip(transcript.positions * (1 + 2 * margin) - margin, 0, 1)
    for number, (start, end) in enumerate(spans):
        ribbon = outline.ribbon
        if len(spans) > 1:
            first = 0 if number == 0 else 0.7 * positions[start - 1] + 0.3 * positions[start]
            last = 1 if number == len(spans) - 1 else 0.7 * positions[end] + 0.3 * positions[end - 1]
            ribbon = ribbons.section(ribbon, (first, last))
        odds = _SCORE_WEIGHTS @ _evidence(outline, transcript.log_chances[start:end])
        yield Spotted(ribbon, transcript.text[start:end], float(1 / (1 + np.exp(-odds))))


def _evidence(outline: Outline, log_chances: Floats) -> Floats:
    doubt = -float(log_chances.sum())
    return np.array([1, -np.log(doubt + 0.01), -min(doubt, 5), outline.confidence, np.log(min(len(log_chances), 8))])
