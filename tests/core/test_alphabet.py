import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.core.alphabet import BLANK, LATIN, Alphabet, spell

ALPHABET = Alphabet()


@pytest.mark.parametrize(
    "text",
    [
        "Tiếng Việt đẹp lắm, người ơi ở Huế",
        "Příliš žluťoučký kůň úpěl ďábelské ódy",
        "Zażółć gęślą jaźń",
        "Árvíztűrő tükörfúrógép",
        "Pijamalı hasta yağız şoföre çabucak güvendi İ",
        "Þú færð góðan; Straße, cœur, niño, șapte țări, ķēķis, ąžuolų ė, ħobż ġ ċ, dŵr",
        "$1 €2 £3 ¥4 5₫ «a» 20°C © — …",
    ],
)
def test_covers_the_languages_in_both_cases(text):
    assert ALPHABET.covers(text + text.upper())


@given(st.text(LATIN))
def test_encoding_round_trips_and_stays_nfc(text):
    assert ALPHABET.decode(ALPHABET.encode(text)) == text == unicodedata.normalize("NFC", text)


def test_spelling_composes_accents_and_plains_quotes():
    assert spell("“Cafe\u0301’s”") == '"Café\'s"'


def test_loose_classes_drop_case_accents_and_punctuation_but_not_spaces():
    classes = ALPHABET.loose_classes()[ALPHABET.encode("Ậb-1 É!")]
    assert ALPHABET.decode(classes[classes != BLANK]) == "ab1 e"


def test_related_characters_share_parts_and_no_two_are_alike():
    parts = ALPHABET.composition()
    capital, small, unrelated = (set(row) - {len(ALPHABET.parts)} for row in parts[ALPHABET.encode("Ậậ7")])
    assert (len(capital & small), len(capital & unrelated)) == (3, 0)  # the letter and two accents
    assert len(np.unique(parts, axis=0)) == ALPHABET.class_count
