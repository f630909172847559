"""The compact family's way from a picture to words: find, straighten, read, and weigh."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core import strips
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats, Pixels
from textspot.core.compact import CompactSettings
from textspot.core.geometry import unit
from textspot.reading.compact import score
from textspot.reading.compact.beam import BeamSearch
from textspot.reading.compact.columns import with_columns_joined
from textspot.reading.compact.decoder import WordDecoder
from textspot.reading.compact.outlines import Outline
from textspot.reading.compact.search import find_words
from textspot.reading.compact.transcribe import Transcriber, Transcript, own_transcriber
from textspot.reading.compact.vocabulary import Vocabulary
from textspot.reading.constraint import Constraint
from textspot.reading.order import Spotted, find_successors
from textspot.reading.runner import Runner

# How much the detector's sense of up, and being upright in the picture, count against the reader's log chance.
_UPNESS_WEIGHT = 1.0
_UPRIGHT_WEIGHT = 0.2
_JOINING_GAP = 0.15  # in heights: neighbours this close may be pieces of one word
_JOINING_ROUNDS = 2
_UNSURE = -0.15  # a log chance
_GIVEN_CONFIDENCE = 0.9  # an outline that the caller gives counts as one that the detector is sure of
_MANY_CHARACTERS = 10
_COMMON = 3.0  # the lead of a text that is surely a word
_CLEARLY_UP = 0.3


@dataclass(frozen=True, slots=True)
class _Reading:
    outline: Outline
    transcript: Transcript


class CompactSpotting:
    def __init__(self, runners: Mapping[str, Runner], settings: CompactSettings, alphabet: Alphabet) -> None:
        self._detector = runners["detector"]
        self._transcribe = self._own_transcribe = own_transcriber(runners["reader"], alphabet)
        self._unit = re.compile(r"\S(?:.*\S)?" if settings.by_line else r"[^\s•]+|•")  # a bullet parts words too
        self._score_weights = settings.score_weights
        self._alphabet, self._min_score = alphabet, settings.min_score
        has_prior = settings.word_prior and not settings.by_line
        self._decoder = Vocabulary(alphabet, settings.word_prior) if has_prior else WordDecoder()
        self._joins_columns = True

    def under(self, constraint: Constraint) -> "CompactSpotting":
        constrained = copy.copy(self)
        constrained._decoder = BeamSearch(self._alphabet, constraint)
        constrained._joins_columns = False  # the whole might not meet it
        return constrained

    def reading_with(self, transcriber: Transcriber) -> "CompactSpotting":
        other = copy.copy(self)
        other._transcribe, other._decoder = transcriber, WordDecoder()
        return other

    def __call__(self, pixels: Pixels) -> list[Spotted]:
        outlines = find_words(pixels, self._detector)
        if self._transcribe is not self._own_transcribe:
            outlines = self.reading_with(self._own_transcribe)._turned_where_sure(pixels, outlines)
        readings = self._right_way_up(pixels, self._read(pixels, outlines))
        for _ in range(_JOINING_ROUNDS):
            readings = self._with_pieces_joined(pixels, readings)
        words = [word for reading in readings for word in self._words(reading)]
        return with_columns_joined([w for w in words if w.score >= self._min_score]) if self._joins_columns else words

    def read_polygon(self, pixels: Pixels, polygon: Floats) -> Spotted | None:
        """All the text inside a polygon, as one word."""
        outlines = [Outline(ribbon, _GIVEN_CONFIDENCE, 0) for ribbon in _ways_to_read(polygon)]
        readings = self._right_way_up(pixels, self._read(pixels, outlines))
        best = max(readings, key=lambda r: r.transcript.log_chance + _lead_of(r.outline), default=None)
        if not best or not (words := list(self._words(best))):
            return None
        return Spotted(best.outline.ribbon, " ".join(word.text for word in words), min(word.score for word in words))

    def _words(self, reading: _Reading) -> Iterator[Spotted]:
        """One word, or several where the reader saw spaces that the detector did not."""
        outline, transcript = reading.outline, reading.transcript
        spans = [match.span() for match in self._unit.finditer(transcript.text)]
        for number, (start, end) in enumerate(spans):
            ribbon = outline.ribbon
            if len(spans) > 1:
                margin = strips.end_margin(ribbon)
                positions = np.clip(transcript.positions * (1 + 2 * margin) - margin, 0, 1)
                first = 0 if number == 0 else 0.7 * positions[start - 1] + 0.3 * positions[start]
                last = 1 if number == len(spans) - 1 else 0.7 * positions[end] + 0.3 * positions[end - 1]
                ribbon = ribbons.section(ribbon, (first, last))
            text, log_chance = transcript.text[start:end], float(transcript.log_chances[start:end].sum())
            if found := self._decoder.likeliest(text, log_chance, transcript.chances_of(start, end)):
                text, log_chance = found
                evidence = score.evidence(outline.confidence, log_chance, len(text))
                yield Spotted(ribbon, text, score.chance(evidence, self._score_weights))

    def _read(self, pixels: Pixels, outlines: Sequence[Outline]) -> list[_Reading]:
        return list(map(_Reading, outlines, self._transcribe(pixels, [o.ribbon for o in outlines])))

    def _right_way_up(self, pixels: Pixels, readings: list[_Reading]) -> list[_Reading]:
        """Read each word again upside down, wherever that reading could win."""
        to_beat = [reading.transcript.log_chance + _lead_of(reading.outline) for reading in readings]
        unsure = {i: r.outline for i, r in enumerate(readings) if to_beat[i] < 0 and not self._is_plainly_up(r)}
        turned = [replace(outline, ribbon=ribbons.turned_over(outline.ribbon)) for outline in unsure.values()]
        seconds = zip(unsure, self._read(pixels, turned), strict=True)
        better = {index: second for index, second in seconds if second.transcript.log_chance > to_beat[index]}
        return [better.get(index, reading) for index, reading in enumerate(readings)]

    def _is_plainly_up(self, reading: _Reading) -> bool:
        return _lead_of(reading.outline) > _CLEARLY_UP and self._decoder.lead_of(reading.transcript.text) > _COMMON

    def _turned_where_sure(self, pixels: Pixels, outlines: list[Outline]) -> list[Outline]:
        """Other recognisers can read a word either way up, and so cannot tell which it is."""
        readings = zip(outlines, self._right_way_up(pixels, self._read(pixels, outlines)), strict=True)
        return [replace(r.outline, upness=1) if r.transcript.log_chance > _UNSURE else found for found, r in readings]

    def _with_pieces_joined(self, pixels: Pixels, readings: list[_Reading]) -> list[_Reading]:
        """The detector can cut a word in two, most often at a point or hyphen. The reader says if there is a space."""
        if len(readings) < 2:
            return readings
        neighbours = find_successors(np.stack([reading.outline.ribbon for reading in readings]), _JOINING_GAP)
        pairs = [
            (a, b) for a, b in neighbours.items() if self._may_be_pieces(readings[a].transcript, readings[b].transcript)
        ]
        wholes = self._read(pixels, [_joined(readings[a].outline, readings[b].outline) for a, b in pairs])
        used: set[int] = set()
        joined = []
        for pair, whole in zip(pairs, wholes, strict=True):
            apart = sum(max(readings[index].transcript.log_chance, -2) for index in pair)
            is_one_word = " " not in whole.transcript.text and whole.transcript.log_chance > min(apart, _UNSURE)
            if is_one_word and used.isdisjoint(pair):
                used.update(pair)
                joined.append(whole)
        return joined + [reading for index, reading in enumerate(readings) if index not in used]

    def _may_be_pieces(self, first: Transcript, second: Transcript) -> bool:
        """Readings that meet letter to letter are two words if both are sure or common, unless they make a third."""
        left, right = first.text.rpartition(" ")[2], second.text.partition(" ")[0]
        if not (left[-1:] + right[:1]).isalpha():
            return not (left.endswith(tuple(",:;")) and (left[-2:-1] + right[:1]).isalpha())
        leads = self._decoder.lead_of(left), self._decoder.lead_of(right)
        is_unsure = min(first.log_chance, second.log_chance) < _UNSURE and min(leads) <= _COMMON
        return is_unsure or self._decoder.lead_of(left + right) > sum(leads) / 2


def _lead_of(outline: Outline) -> float:
    """By how much this way up is favoured before reading, as a log chance."""
    rightward = float(unit(ribbons.chord(outline.ribbon))[0])
    return _UPNESS_WEIGHT * outline.upness + _UPRIGHT_WEIGHT * rightward


def _joined(first: Outline, second: Outline) -> Outline:
    return Outline(ribbons.joined(first.ribbon, second.ribbon), max(first.confidence, second.confidence), first.upness)


def _ways_to_read(polygon: Floats) -> list[Floats]:
    """A tall box holds a narrow character, or a word that runs up or down."""
    fits = (ribbons.from_polygon(polygon, characters) for characters in (1, _MANY_CHARACTERS))
    ways = [fit[0] for fit in fits if fit]
    return ways[:1] if ways and np.allclose(ways[0], ways[-1]) else ways
