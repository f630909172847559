"""Decodes the reader's output under a constraint, by a beam search over CTC paths."""

import heapq
import time
import unicodedata
from functools import cache, lru_cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from textspot.core.alphabet import BLANK, Alphabet
from textspot.core.arrays import Floats
from textspot.reading.compact.decoder import WordDecoder
from textspot.reading.constraint import Constraint

_BEAM_WIDTH = 16
_CHOICES = 4  # of a next character, for each path at each step
_SECONDS_FOR_A_WORD = 10  # a thousand times the usual: only a runaway pattern takes this long
# How much of one character's chance counts for another, where the constraint asks for that one.
_OTHER_CASE, _LOOKALIKE, _LEFT_OUT = 0.95, 0.7, 0.7
_LOOKALIKES = ("0Oo", "1Il|", "2Zz", "5Ss", "8B", "-–—", ".,")
_GREATEST_STEP_COST = 3.0  # however sure the reader was of something else, it is one wrong character
_DOUBT_PER_COST = 1.5  # a word's doubt is its cost for each character times this, so long words bear one fault


class _Path(NamedTuple):
    log_chance: float
    cost: float


class BeamSearch(WordDecoder):
    def __init__(self, alphabet: Alphabet, constraint: Constraint) -> None:
        self._constraint = constraint
        self._characters = sorted(constraint.characters)
        self._stands_for = _stand_ins(alphabet)[:, [*alphabet.encode("".join(self._characters)), BLANK]]

    def likeliest(self, text: str, log_chance: float, chances: Floats) -> tuple[str, float] | None:
        return (text, log_chance) if self._admits(text) else self.search(chances)

    def _admits(self, text: str) -> bool:
        return self._constraint.admits(text, time.monotonic() + _SECONDS_FOR_A_WORD, whole=True)

    def search(self, chances: Floats) -> tuple[str, float] | None:
        """The likeliest word for (T, V) that meets the constraint, and its log chance."""
        may_begin = cache(
            partial(self._constraint.admits, deadline=time.monotonic() + _SECONDS_FOR_A_WORD, whole=False)
        )
        paths = {("", True): _Path(0, 0)}  # by text, and by whether the last step was blank
        for *row, blank in np.log(np.clip(chances @ self._stands_for, 1e-12, 1)).tolist():
            log_chance_of = dict(zip(self._characters, row, strict=True))
            likeliest = sorted(self._characters, key=log_chance_of.__getitem__, reverse=True)
            following: dict[tuple[str, bool], _Path] = {}
            for (text, after_blank), path in paths.items():
                held = "" if after_blank else text[-1]  # the same character again would merge with this one
                options = islice((c for c in likeliest if c != held and may_begin(text + c)), _CHOICES)
                moves = [((text, True), blank), *(((text + c, False), log_chance_of[c]) for c in options)]
                for state, step in [*moves, *([((text, False), log_chance_of[held])] if held else [])]:
                    moved = _Path(path.log_chance + step, path.cost + min(-step, _GREATEST_STEP_COST))
                    following[state] = max(moved, following.get(state, moved))
            paths = dict(heapq.nlargest(_BEAM_WIDTH, following.items(), key=lambda item: item[1]))
        for (text, _), path in paths.items():  # the best first
            if text and self._admits(text):
                return text, -path.cost * min(_DOUBT_PER_COST / len(text), 1)
        return None


@lru_cache(maxsize=4)
def _stand_ins(alphabet: Alphabet) -> Floats:
    """(V, V): how much of each row's chance counts for each column."""
    groups = {character: group for group in _LOOKALIKES for character in group}
    letters = np.array(["", *(unicodedata.normalize("NFD", c)[0].lower() for c in alphabet.characters)])
    shapes = np.array(["", *(groups.get(c, c) for c in alphabet.characters)])
    weights = _LOOKALIKE * ((letters[:, None] == letters) | (shapes[:, None] == shapes))
    weights[1:, BLANK] = [_LEFT_OUT * (not character.isalnum()) for character in alphabet.characters]
    weights[np.arange(alphabet.class_count), alphabet.other_case] = _OTHER_CASE
    np.fill_diagonal(weights, 1)
    return weights.astype(np.float32)
