"""Where the reader is unsure, a common word is likelier than a string of letters that is none."""

import gzip
import math
import re
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from textspot.core.alphabet import BLANK, LATIN, Alphabet
from textspot.core.arrays import Floats
from textspot.reading.compact.decoder import IN_A_WORD, WordDecoder

WORD_LIST = Path(__file__).with_name("words") / "words.txt.gz"

_WORD = re.compile(f"{IN_A_WORD}+")
_PUNCTUATION = "".join(character for character in LATIN if not character.isalnum())
# A word's lead is its log frequency, against that of as many letters in any order.
_LEAD_PER_LETTER, _LEAD_OF_ANY_WORD, _GREATEST_LEAD = 2.5, 8.0, 16.0
_NUMBER, _LEAD_OF_A_NUMBER = re.compile(r"\d[\d.,:/-]*"), 6.0  # or a soft "50" would become "SO"
_HOPELESS, _SURE_OF_A_WORD, _SURE = -7.0, -0.3, -0.05  # log chances beyond which a reading stands
_BEAM_WIDTH = 6
_LEAST_SHARE = 0.002  # of the best text's chance, for another to be followed
_LEAST_CHANCE = 0.003  # a character that the reader gives less is never put in
_PREFIX_FAVOUR = 100  # keeps the start of a word in the beam until its lead counts


@cache
def _lines() -> list[str]:
    return gzip.decompress(WORD_LIST.read_bytes()).decode().splitlines()


def _bare(text: str) -> str:
    return text.strip(_PUNCTUATION).lower()


@lru_cache(maxsize=2**15)
def _look_up(text: str) -> tuple[bool, float]:
    """Whether some word or number begins so, and the text's lead if it is one."""
    lines, bare = _lines(), _bare(text)
    if _NUMBER.fullmatch(bare):
        return True, _LEAD_OF_A_NUMBER
    word, rarity = lines[min(bisect_left(lines, bare), len(lines) - 1)].split()
    lead = _LEAD_PER_LETTER * len(word) + _LEAD_OF_ANY_WORD - int(rarity) if word == bare else 0
    return word.startswith(bare), min(max(lead, 0), _GREATEST_LEAD)


class Vocabulary(WordDecoder):
    def __init__(self, alphabet: Alphabet, weight: float) -> None:
        self._weight, self._other_case = weight, alphabet.other_case
        self._characters = alphabet.characters

    def lead_of(self, text: str) -> float:
        return sum(_look_up(word)[1] for word in _WORD.findall(text))

    def likeliest(self, text: str, log_chance: float, chances: Floats) -> tuple[str, float]:
        """The log chance is among all readings, each weighed by its lead."""
        is_open = _HOPELESS < log_chance < (_SURE_OF_A_WORD if self.lead_of(text) else _SURE)
        readings = (self._readings(chances) if is_open else {}) or {text: math.exp(log_chance)}
        weighed = {word: chance * math.exp(self._weight * self.lead_of(word)) for word, chance in readings.items()}
        best = max(weighed, key=weighed.__getitem__)
        alike = sum(weight for reading, weight in weighed.items() if _bare(reading) == _bare(best))
        everything = sum(weighed.values()) + max(1 - sum(readings.values()), 0)
        return best, math.log(alike / everything + 1e-9)

    def _readings(self, chances: Floats) -> dict[str, float]:
        """The likeliest few and their chances, by CTC's prefix search."""
        beam = {"": [1.0, 0.0]}  # the chance of each text, with its last step blank and not
        for blank, options in zip(chances[:, BLANK].tolist(), self._options(chances), strict=True):
            following = {text: [(ended + held) * blank, 0.0] for text, (ended, held) in beam.items()}
            least = max(map(sum, beam.values())) * _LEAST_SHARE
            for text, (ended, held) in beam.items() if options else ():
                last = text[-1:].lower()
                for character, chance in options:
                    if repeats := character.lower() == last:
                        following[text][1] += held * chance
                    if (longer := (ended if repeats else ended + held) * chance) > least:
                        following.setdefault(text + character, [0.0, 0.0])[1] += longer
            beam = _most_promising(following) if options else following
        return {text: sum(ways) for text, ways in beam.items() if text and any(ways)}

    def _options(self, chances: Floats) -> list[list[tuple[str, float]]]:
        """Each step's characters. A letter comes in its likelier case, with the chance of both."""
        options: list[list[tuple[str, float]]] = [[] for _ in chances]
        steps, classes = np.nonzero(chances > _LEAST_CHANCE)
        others = self._other_case[classes]
        pairs = chances[steps, classes].tolist(), (chances[steps, others] * (others != classes)).tolist()
        for step, index, own, other in zip(steps.tolist(), classes.tolist(), *pairs, strict=True):
            if own >= other and index != BLANK and (character := self._characters[index - 1]) != " ":
                options[step].append((character, own + other))
        return options


def _most_promising(beam: dict[str, list[float]]) -> dict[str, list[float]]:
    promise = {text: sum(ways) * (_PREFIX_FAVOUR if _look_up(text)[0] else 1) for text, ways in beam.items()}
    ranked = sorted(promise, key=promise.__getitem__, reverse=True)[:_BEAM_WIDTH]
    return {text: beam[text] for text in ranked if promise[text] >= promise[ranked[0]] * _LEAST_SHARE}
