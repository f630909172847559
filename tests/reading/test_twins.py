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


@pytest.mark.parametrize(
    ("seen", "wanted"),
    [
        ("green \u0422\u0415\u0410 24-\u0412", "green TEA 24-B"),
        ("ЛЕГКО COK", "ЛЕГКО СОК"),
        ("green шар", "green шар"),
    ],
)
def test_a_word_of_twins_alone_follows_the_other_words(seen, wanted):
    assert read(*seen).text == wanted
