"""The languages that text can be drawn in, and their word lists."""

import unicodedata
from collections import Counter
from functools import cache
from itertools import chain, islice

from PIL import features
from wordfreq import available_languages, get_frequency_list

from textspot.core.alphabet import Alphabet
from textspot.core.errors import TrainingError

LATIN_MIX = "latin"  # stands for the shipped model's languages
# English leads because it is on signs everywhere; Vietnamese follows because it has the most letters to learn.
_OTHERS = "it pt nl pl cs sk sl sh hu ro tr sv da nb fi is lt lv ca id ms fil".split()
LATIN_LANGUAGES = {"en": 66.0, "vi": 9.0, "fr": 2.5, "de": 2.5, "es": 2.5} | dict.fromkeys(_OTHERS, 0.9)
UNSPACED = ("zh", "ja")  # written, and so labelled, by the line
SHAPED = {"hi": "DEVANAGARI", "bn": "BENGALI", "ta": "TAMIL"}  # their letters join and change places
_SCRIPTS: dict[str, str | tuple[str, ...]] = {
    "el": "GREEK",
    "ko": "HANGUL",
    "zh": "CJK",
    "ja": ("CJK", "HIRAGANA", "KATAKANA"),
}
_SCRIPTS |= SHAPED | dict.fromkeys(("ru", "uk", "bg", "mk"), "CYRILLIC")
_VOCABULARY_SIZE = {"en": 90_000, "vi": 6_000}


def check_language(code: str) -> None:
    """Raises TrainingError."""
    known = sorted([*LATIN_LANGUAGES, *_SCRIPTS])
    if code not in (LATIN_MIX, *known):
        is_listed = code in available_languages("small")
        cause = "runs right to left, which textspot cannot draw or read" if is_listed else "has no word list"
        raise TrainingError(f"The language {code!r} {cause}. Choose from {LATIN_MIX}, {', '.join(known)}.")
    if code in SHAPED and not features.check("raqm"):
        raise TrainingError(f"Drawing {code!r} needs Pillow's Raqm layout. Install FriBiDi (Debian's libfribidi0).")


def list_size(language: str) -> str:
    """Of wordfreq's lists, the one that is used."""
    return "best" if language == "en" else "small"


@cache
def vocabulary(language: str) -> list[str]:
    """The commonest words first."""
    latin = Alphabet()

    def is_usable(word: str) -> bool:
        if language in _SCRIPTS:
            return all(unicodedata.name(character, "").startswith(_SCRIPTS[language]) for character in word)
        return word.replace("'", "").isalpha() and latin.covers(word + word.upper())

    words = chain.from_iterable(get_frequency_list(language, list_size(language)))
    usable = islice(filter(is_usable, words), _VOCABULARY_SIZE.get(language, 20_000))
    return [word[:-1] + "ς" if word.endswith("σ") else word for word in usable]  # the lists fold the final sigma


@cache
def letters(language: str) -> str:
    """Those of its words, the commonest first."""
    return "".join(letter for letter, _ in Counter("".join(vocabulary(language))).most_common())
