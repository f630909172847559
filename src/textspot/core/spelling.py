"""The ways in which SwinTextSpotter's authors spell a text for the decoder, and back.

`alphanumeric` keeps lower-case letters, digits and `_`. `vietnamese` writes each shape mark after its letter and the
tone at the end of the word, so that nine marks stand in for 134 accented letters.
"""

import re
import unicodedata
from typing import Literal

Spelling = Literal["exact", "alphanumeric", "vietnamese"]

# From each combining accent to the mark that stands for it.
_TONES = {"\u0300": "ˋ", "\u0301": "ˊ", "\u0323": "﹒", "\u0309": "ˀ", "\u0303": "˜"}
_SHAPES = {"\u0306": "ˇ", "\u0302": "ˆ", "\u031b": "˒"}
_STROKE = "\u2011"
_STROKED = {"đ": "d" + _STROKE, "Đ": "D-"}
MARKS = "".join([*_TONES.values(), *_SHAPES.values(), _STROKE])

_ACCENTS = {mark: accent for accent, mark in (_TONES | _SHAPES).items()}
_SHAPED_VOWELS = "ăâêôơư"
_VOWELS = re.compile(f"(?:qu|gi)?([aeiouy{_SHAPED_VOWELS}]+)", re.IGNORECASE)  # in qu and gi, neither is a vowel


def spelt(text: str, spelling: Spelling) -> str:
    """The characters that the decoder should give for this text."""
    if spelling == "vietnamese":
        return " ".join(map(_with_marks, text.split(" ")))
    return re.sub(r"\W", "", text.lower()) if spelling == "alphanumeric" else text


def unspelt(characters: str, spelling: Spelling) -> str:
    """The text that the decoder's characters stand for, in NFC."""
    if spelling == "vietnamese":
        characters = " ".join(map(_with_accents, characters.split(" ")))
    elif spelling == "alphanumeric":
        characters = re.sub(rf"[\WA-Z{MARKS}]", "", characters)
    return unicodedata.normalize("NFC", characters).strip()


def _with_marks(word: str) -> str:
    pieces = unicodedata.normalize("NFD", word)
    letters = "".join((_SHAPES | _STROKED).get(piece, piece) for piece in pieces if piece not in _TONES)
    return unicodedata.normalize("NFC", letters) + "".join(_TONES[piece] for piece in pieces if piece in _TONES)


def _with_accents(word: str) -> str:
    tones = [_ACCENTS[mark] for mark in word if mark in _TONES.values()]
    for letter, written in _STROKED.items():
        word = word.replace(written, letter)
    word = re.sub(f"(?<=[aeouAEOU])[{''.join(_SHAPES.values())}]", lambda mark: _ACCENTS[mark[0]], word)
    word = unicodedata.normalize("NFC", re.sub(f"[{MARKS}]", "", word))
    runs = list(_VOWELS.finditer(word))
    if not tones or not runs:
        return word
    start, end = runs[-1].span(1)
    shaped = [place for place in range(start, end) if word[place].lower() in _SHAPED_VOWELS]
    ends_open = end - start > 1 and not word[end : end + 1].isalpha()
    place = shaped[-1] if shaped else end - 1 - ends_open
    return word[: place + 1] + tones[-1] + word[place + 1 :]
