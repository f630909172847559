"""Settles which way up each word is: by the detector's sense, by reading it both ways, and by the other words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.arrays import Floats, Pixels
from textspot.core.geometry import unit
from textspot.reading.compact.decoder import WordDecoder
from textspot.reading.compact.outlines import Outline
from textspot.reading.compact.transcribe import Transcriber, Transcript

# How much each counts against the reader's log chance: the detector's sense of up, being upright in the picture, and
# running the way of the picture's other words.
_UPNESS_WEIGHT, _UPRIGHT_WEIGHT, _COMPANY_WEIGHT = 1.0, 0.2, 3.0
_CLEARLY_UP = 0.3
_POOR = -0.2  # a log chance
_AMBIGUOUS_LENGTH, _TELLING_LENGTH = 2, 8  # a word's vote grows between these numbers of characters
_ABSTENTIONS = 3  # so that one short word does not decide


@dataclass(frozen=True, slots=True)
class Reading:
    outline: Outline
    transcript: Transcript


def read_either_way(
    pixels: Pixels, outlines: Sequence[Outline], transcribe: Transcriber, decoder: WordDecoder, *, by_company: bool
) -> list[Reading]:
    """Read each word, and again upside down wherever that reading could win."""
    if not outlines:
        return []
    firsts = list(map(Reading, outlines, transcribe(pixels, [outline.ribbon for outline in outlines])))
    seconds: dict[int, Reading] = {}

    def best(leads: Floats, doubted: Floats) -> list[Reading]:
        turned = {i: outlines[i].turned_over() for i in np.flatnonzero(doubted).tolist() if i not in seconds}
        transcripts = transcribe(pixels, [outline.ribbon for outline in turned.values()])
        seconds.update(zip(turned, map(Reading, turned.values(), transcripts), strict=True))
        wins = {i: r for i, r in seconds.items() if r.transcript.log_chance > log_chances[i] + leads[i]}
        return [wins.get(index, first) for index, first in enumerate(firsts)]

    leads, log_chances = leads_of(outlines), np.array([first.transcript.log_chance for first in firsts])
    doubted = log_chances + leads < 0
    for index in np.flatnonzero(doubted & (leads > _CLEARLY_UP)):
        doubted[index] = not decoder.is_common(firsts[index].transcript.text)
    alone = best(leads, doubted)
    if not by_company:
        return alone
    leads = leads + _COMPANY_WEIGHT * (_company(alone) * _headings(outlines)).sum(axis=1)
    # Some words do run against the rest, as on book spines. So company never trades a reading for a poor one.
    return [
        voted if voted.transcript.log_chance > min(own.transcript.log_chance, _POOR) else own
        for own, voted in zip(alone, best(leads, leads < 0), strict=True)
    ]


def leads_of(outlines: Sequence[Outline]) -> Floats:
    """By how much each one's way up is favoured before reading, as a log chance."""
    upness = np.array([outline.upness for outline in outlines])
    return _UPNESS_WEIGHT * upness + _UPRIGHT_WEIGHT * _headings(outlines)[:, 0]


def _headings(outlines: Sequence[Outline]) -> Floats:
    return unit(ribbons.chord(np.stack([outline.ribbon for outline in outlines])))


def _company(readings: Sequence[Reading]) -> Floats:
    """(N, 2): for each word, the mean heading of the others. It tells NOW from MON, and 10 from OL."""
    lengths = np.array([len(reading.transcript.text) for reading in readings]).clip(_AMBIGUOUS_LENGTH, _TELLING_LENGTH)
    weights = ((lengths - _AMBIGUOUS_LENGTH) * np.exp([reading.transcript.log_chance for reading in readings]))[:, None]
    votes = weights * _headings([reading.outline for reading in readings])
    return (votes.sum(axis=0) - votes) / (weights.sum() - weights + _ABSTENTIONS)
