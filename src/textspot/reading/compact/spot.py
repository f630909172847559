"""The compact family's way from a picture to words: find, straighten, read, and weigh."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, islice

import numpy as np

from textspot.core import ribbon as ribbons
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats, Pixels
from textspot.core.compact import CompactSettings
from textspot.reading.compact import pieces, score
from textspot.reading.compact.beam import BeamSearch
from textspot.reading.compact.columns import with_columns_joined
from textspot.reading.compact.decoder import WordDecoder
from textspot.reading.compact.either_way import Reading, leads_of, read_either_way
from textspot.reading.compact.outlines import Outline
from textspot.reading.compact.search import find_words
from textspot.reading.compact.splitting import Splitter
from textspot.reading.compact.transcribe import UNSURE, Transcriber, own_transcriber
from textspot.reading.compact.vocabulary import Vocabulary
from textspot.reading.constraint import Constraint
from textspot.reading.order import Spotted
from textspot.reading.runner import Runner

_GIVEN_CONFIDENCE = 0.9  # an outline that the caller gives counts as one that the detector is sure of
_MANY_CHARACTERS = 10


class CompactSpotting:
    def __init__(self, runners: Mapping[str, Runner], settings: CompactSettings, alphabet: Alphabet) -> None:
        self._detector = runners["detector"]
        self._transcribe = self._own_transcribe = own_transcriber(runners["reader"], alphabet)
        self._split = Splitter(settings, alphabet)
        self._split_at_spaces = Splitter(replace(settings, breaks_after=""), alphabet)
        self._score_weights = settings.score_weights
        self._alphabet, self._min_score = alphabet, settings.min_score
        has_prior = settings.word_prior and not settings.by_line
        self._decoder = Vocabulary(alphabet, settings.word_prior) if has_prior else WordDecoder()
        self._joins_columns = True

    def under(self, constraint: Constraint) -> "CompactSpotting":
        constrained = copy.copy(self)
        constrained._decoder = BeamSearch(self._alphabet, constraint)
        constrained._split, constrained._joins_columns = self._split_at_spaces, False  # so each word meets it
        return constrained

    def reading_with(self, transcriber: Transcriber) -> "CompactSpotting":
        other = copy.copy(self)
        other._transcribe, other._decoder = transcriber, WordDecoder()
        return other

    def __call__(self, pixels: Pixels) -> list[Spotted]:
        outlines = find_words(pixels, self._detector)
        if self._transcribe is not self._own_transcribe:
            outlines = self.reading_with(self._own_transcribe)._turned_where_sure(pixels, outlines)
        readings = self._read_whole_or_apart(pixels, pieces.possible_words(outlines))
        words = [word for reading in readings for word in self._words(reading, self._split)]
        return with_columns_joined([w for w in words if w.score >= self._min_score]) if self._joins_columns else words

    def read_polygon(self, pixels: Pixels, polygon: Floats) -> Spotted | None:
        """All the text inside a polygon, as one word."""
        outlines = [Outline(ribbon, _GIVEN_CONFIDENCE, 0) for ribbon in _ways_to_read(polygon)]
        readings = [self._read_either_way(pixels, [outline])[0] for outline in outlines]
        best = max(readings, key=lambda r: r.transcript.log_chance + leads_of([r.outline])[0], default=None)
        if not best or not (words := list(self._words(best, self._split_at_spaces))):
            return None
        return Spotted(best.outline.ribbon, " ".join(word.text for word in words), min(word.score for word in words))

    def _words(self, reading: Reading, split: Splitter) -> Iterator[Spotted]:
        outline, transcript = reading.outline, reading.transcript
        for ribbon, (start, end) in split(outline.ribbon, transcript, self._decoder):
            text, log_chance = transcript.text[start:end], float(transcript.log_chances[start:end].sum())
            if found := self._decoder.likeliest(text, log_chance, transcript.chances_of(start, end)):
                text, log_chance = found
                evidence = score.evidence(outline.confidence, log_chance, len(text))
                yield Spotted(ribbon, text, score.chance(evidence, self._score_weights))

    def _read_either_way(self, pixels: Pixels, outlines: Sequence[Outline]) -> list[Reading]:
        is_own = self._transcribe is self._own_transcribe  # for another, ours has weighed the company already
        return read_either_way(pixels, outlines, self._transcribe, self._decoder, by_company=is_own)

    def _turned_where_sure(self, pixels: Pixels, outlines: list[Outline]) -> list[Outline]:
        """Other recognisers can read a word either way up, and so cannot tell which it is."""
        readings = zip(outlines, self._read_either_way(pixels, outlines), strict=True)
        return [replace(r.outline, upness=1) if r.transcript.log_chance > UNSURE else found for found, r in readings]

    def _read_whole_or_apart(self, pixels: Pixels, groups: list[list[Outline]]) -> list[Reading]:
        """Pieces are read as one, and singly only where that is unsure: the reader says if there is a space."""
        readings = self._read_either_way(pixels, [reduce(Outline.joined, group) for group in groups])
        doubted = [i for i, group in enumerate(groups) if pieces.is_doubted(readings[i].transcript, len(group))]
        singly = iter(self._read_either_way(pixels, [piece for index in doubted for piece in groups[index]]))
        kept = [[whole] for whole in readings]
        for index in doubted:
            apart = list(islice(singly, len(groups[index])))
            if pieces.are_better(readings[index].transcript, [piece.transcript for piece in apart], self._decoder):
                kept[index] = apart
        return list(chain.from_iterable(kept))


def _ways_to_read(polygon: Floats) -> list[Floats]:
    """A tall box holds a narrow character, or a word that runs up or down."""
    fits = (ribbons.from_polygon(polygon, characters) for characters in (1, _MANY_CHARACTERS))
    ways = [fit[0] for fit in fits if fit]
    return ways[:1] if ways and np.allclose(ways[0], ways[-1]) else ways
