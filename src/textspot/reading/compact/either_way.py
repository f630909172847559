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

# How much each counts against the reader's log chance: the detector's sense of up, being upright in the picture,
# running the way of the picture's other words, and the lead of a common word.
_UPNESS_WEIGHT, _UPRIGHT_WEIGHT, _COMPANY_WEIGHT, _WORD_WEIGHT = 1.0, 0.2, 3.0, 0.05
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

    def merit(reading: Reading) -> float:
        return reading.transcript.log_chance + _WORD_WEIGHT * decoder.lead_of(reading.transcript.text)

    def best(leads: Floats, doubted: Sequence[bool]) -> list[Reading]:
        turned = {i: outlines[i].turned_over() for i in np.flatnonzero(doubted).tolist() if i not in seconds}
        transcripts = transcribe(pixels, [outline.ribbon for outline in turned.values()])
        seconds.update(zip(turned, map(Reading, turned.values(), transcripts), strict=True))
        wins = {
            index: second for index, second in seconds.items() if merit(second) > merit(firsts[index]) + leads[index]
        }
        return [wins.get(index, first) for index, first in enumerate(firsts)]

    leads = leads_of(outlines)
    alone = best(leads, [_is_doubted(r.transcript, lead, decoder) for r, lead in zip(firsts, leads, strict=True)])
    if not by_company:
        return alone
    leads = leads + _COMPANY_WEIGHT * (_company(alone) * _headings(outlines)).sum(axis=1)
    pairs = zip(alone, best(leads, (leads < 0).tolist()), strict=True)
    return [
        own if voted is own or _is_worse(voted.transcript, own.transcript, decoder) else voted for own, voted in pairs
    ]


def _is_doubted(first: Transcript, lead: float, decoder: WordDecoder) -> bool:
    """A reading stands on two of three: it is sure, the detector is clear about up, and it is a common word."""
    is_sure, is_up = first.log_chance + lead >= 0, lead > _CLEARLY_UP
    return not ((is_sure and is_up) or ((is_sure or is_up) and decoder.is_common(first.text)))


def _is_worse(voted: Transcript, own: Transcript, decoder: WordDecoder) -> bool:
    """Some words do run against the rest, as on book spines. So company gives neither a poor reading nor a non-word."""
    loses_a_word = own.log_chance > _POOR and decoder.is_common(own.text) and not decoder.is_common(voted.text)
    return loses_a_word or voted.log_chance <= min(own.log_chance, _POOR)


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
