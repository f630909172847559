"""Cyrillic and Greek have letters that look just like Latin ones. A word is written in one script."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Floats, Indices

# Each script's letters, over their Latin twins.
_TWINS = {
    "CYRILLIC": ("АВЕКМНОРСТУХІЈЅЁЇаеорсухіјѕёї", "ABEKMHOPCTYXIJSËÏaeopcyxijsëï"),
    "GREEK": ("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧοόν", "ABEZHIKMNOPTYXoóv"),
}
_TWIN_EVIDENCE = 0.1  # of its script, against a letter that only one script has
_COMPANY_EVIDENCE = 0.09  # for each letter: just under a twin's own, so that a sure reading stands
_LEAST_CHANCE = 0.01
_FEWEST_LETTERS = 3  # shorter ones are symbols, such as ΔT
_SURE = 0.9


class Twins:
    def __init__(self, alphabet: Alphabet) -> None:
        pairs = {
            script: known
            for script, letters in _TWINS.items()
            if (known := [alphabet.encode(a + b) for a, b in zip(*letters, strict=True) if alphabet.covers(a + b)])
        }
        every_pair = np.array([pair for known in pairs.values() for pair in known], int).reshape(-1, 2)
        to_latin = np.arange(alphabet.class_count)
        to_latin[every_pair[:, 0]] = every_pair[:, 1]
        self._spellings: list[Indices] = []  # for each script, the class that stands for each class
        for known in [[], *pairs.values()] if pairs else []:
            own, from_latin = [letter for letter, _ in known], {latin: letter for letter, latin in reversed(known)}
            spelling = np.array([from_latin.get(index, index) for index in to_latin.tolist()])
            spelling[own] = own
            self._spellings.append(spelling)
        scripts = np.array(["", *(unicodedata.name(c, "").partition(" ")[0] for c in alphabet.characters)])
        self._others = np.flatnonzero(np.isin(scripts, list(pairs)))
        self._evidence = (scripts[:, None] == ["LATIN", *pairs]).astype(np.float32)
        self._evidence[every_pair.ravel()] *= _TWIN_EVIDENCE
        self._telling = self._evidence == 1

    def may_be_in(self, chances: Floats) -> bool:
        return bool(len(self._others)) and chances[:, self._others].max() > _LEAST_CHANCE

    def company(self, strips: Iterable[Floats]) -> Floats:
        """From the steps of a picture's strips: each script's evidence for each letter of any word."""
        letters = np.zeros(self._telling.shape[1])
        for chances in strips if len(self._others) else ():
            letters += self._telling[chances.argmax(axis=1)].sum(axis=0)
        return _COMPANY_EVIDENCE * letters / (letters.sum() + 1)

    def in_one_script(self, chances: Floats, company: Floats) -> Floats:
        """One word's steps, (T, V), with each twin's chance moved to the script that the word is likeliest in."""
        is_mixed = ((chances @ self._evidence).max(axis=0, initial=0) > _SURE).sum() > 1
        greedy = chances.argmax(axis=1)
        read = greedy[np.diff(greedy, prepend=-1) != 0]
        letters = self._evidence[read].any(axis=1).sum()
        if is_mixed or (letters < _FEWEST_LETTERS and self._telling[read].any()):
            return chances
        spelling = self._spellings[int((chances.sum(axis=0) @ self._evidence + letters * company).argmax())]
        moved = np.flatnonzero(spelling != np.arange(len(spelling)))
        settled = chances.copy()
        settled[:, moved] = 0
        np.add.at(settled.T, spelling[moved], chances.T[moved])
        return settled


twins_in = lru_cache(maxsize=4)(Twins)
