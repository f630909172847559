"""A model that knows Cyrillic or Greek gives each word in one script."""

import numpy as np
import pytest
from readings import chances

from textspot.core.alphabet import LATIN, Alphabet
from textspot.reading.compact.transcribe import Transcriber

OTHERS = "абвгдежзиклмнопрстухшэяαβεκοπτ"
ALPHABET = Alphabet(LATIN + OTHERS + OTHERS.upper())


def read(*steps, alphabet=ALPHABET):
    rows = chances(*steps, alphabet=alphabet)
    (transcript,) = Transcriber(lambda _: rows[None], alphabet, None).read([np.zeros((1, 32, 32))])
    return transcript


@pytest.mark.parametrize(
    ("seen", "wanted"),
    [
        ("S\u041d\u041e\u0420", "SHOP"),
        ("AПTEKA", "АПТЕКА"),
        ("c\u0430fe шкoлa", "cafe школа"),
        ("SMS-бaнк", "SMS-банк"),
        ("TOΠOB", "ΤΟΠΟΒ"),
        ("TOP", "TOP"),
        ("СОК", "СОК"),
        ("--", "--"),
    ],
)
def test_twins_follow_the_letters_that_only_one_script_has(seen, wanted):
    assert read(*seen).text == wanted


def test_doubt_between_twins_is_no_doubt():
    assert read(*"GG", {"O": 0.5, "\u041e": 0.5}).log_chance == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("text", ["TOYSЯUS", "окнаPVC", "USBкот", "5MΠ", "Hα"])
def test_a_word_in_two_scripts_and_a_symbol_stay_as_they_were_read(text):
    assert read(*text).text == text


def test_a_doubted_word_of_twins_follows_the_other_words():
    def doubted(likelier, other):
        return [{one: 0.7, two: 0.3} for one, two in zip(likelier, other, strict=True)]

    cyrillic = "\u0421\u041e\u041a"
    assert read(*"green ", *doubted(cyrillic, "COK")).text == "green COK"
    assert read(*"ЖИЛ ", *doubted("COK", cyrillic)).text == f"ЖИЛ {cyrillic}"


@pytest.mark.parametrize("text", ["Samsung Galaxy ТОРТ", "ЛЕГКО ЖИЛ 100 °C 10x20 HP"])
def test_a_sure_word_of_twins_stands(text):
    assert read(*text).text == text
