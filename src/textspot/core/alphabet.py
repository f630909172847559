"""The characters that a model can read, and their classes in its output."""

import string
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textspot.core.arrays import Indices

BLANK = 0  # CTC's "no character"; character i of the alphabet is class i + 1

_SIGNS = "€£¥¢₫₹₩₺₽©®™°§±×÷µ²³½¼¾ºª¿¡«»„–—•·…"
_EUROPEAN = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿāăąćĉċčďđēėęěĝğġģĥħĩīįĵķĺļľłńņňŋōőœŕřśŝşšţťŧũūŭůűųŵŷźżžșțẁẃẅ"
_VIETNAMESE = "ơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹ"
_ACCENTED = _EUROPEAN + _VIETNAMESE
LATIN = " " + string.digits + string.ascii_letters + string.punctuation + _SIGNS + "ßıİ" + _ACCENTED + _ACCENTED.upper()

# Signs that look like one in the alphabet, and read as that one.
LOOKALIKES = {"‘": "'", "’": "'", "´": "'", "“": '"', "”": '"', "‐": "-", "−": "-"}
_TO_LOOKALIKE = str.maketrans(LOOKALIKES)


def spell(text: str) -> str:
    """The text as a model reads it: in NFC, with plain quotes and hyphens."""
    return unicodedata.normalize("NFC", text).translate(_TO_LOOKALIKE)


def _parts(character: str) -> list[str]:
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter == character and unicodedata.east_asian_width(letter) == "W":  # one of thousands, with no relatives
        return [letter]
    return [f"only {character}", letter.lower(), *accents, *(["capital"] if letter.isupper() else [])]


@dataclass(frozen=True)
class Alphabet:
    characters: str = LATIN

    def __post_init__(self) -> None:
        if not self.characters or len(set(self.characters)) != len(self.characters):
            raise ValueError("an alphabet needs at least one character, and none twice")

    @property
    def class_count(self) -> int:
        return len(self.characters) + 1

    @cached_property
    def _classes(self) -> dict[str, int]:
        return {character: index for index, character in enumerate(self.characters, start=1)}

    def covers(self, text: str) -> bool:
        return all(character in self._classes for character in text)

    def encode(self, text: str) -> list[int]:
        return [self._classes[character] for character in text]

    def decode(self, classes: Iterable[int]) -> str:
        return "".join(self.characters[index - 1] for index in classes)

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """What the classes are made of: the blank, each character itself, and their letters, case and accents."""
        return tuple(dict.fromkeys(["blank", *(part for character in self.characters for part in _parts(character))]))

    def composition(self) -> Indices:
        """(V, K): the numbers of each class's parts, padded with one past the last."""
        numbers = {part: number for number, part in enumerate(self.parts)}
        rows = [[numbers[part] for part in parts] for parts in [["blank"], *map(_parts, self.characters)]]
        longest = max(map(len, rows))
        return np.array([row + [len(numbers)] * (longest - len(row)) for row in rows], np.int64)

    def loose_classes(self) -> Indices:
        """(V,): the class that stands for each class where labels omit case, accents and punctuation."""
        loose = [
            self._classes.get(unicodedata.normalize("NFD", character)[0].lower(), index)
            if unicodedata.category(character)[0] in "LMNZ"
            else BLANK
            for character, index in self._classes.items()
        ]
        return np.array([BLANK, *loose])

    @cached_property
    def other_case(self) -> Indices:
        """(V,): the class of each letter's other case, or the class itself where there is none."""
        return np.array([BLANK, *(self._classes.get(c.swapcase(), index) for c, index in self._classes.items())])
