"""The word list settles what the reader is unsure of, and nothing else."""

import math
import string

import numpy as np
import pytest
from pictures import sign
from readings import ALPHABET, chances

from textspot.core.compact import CompactSettings
from textspot.core.geometry import box_corners
from textspot.core.ribbon import from_quads
from textspot.reading.compact.splitting import Splitter
from textspot.reading.compact.transcribe import own_transcriber
from textspot.reading.compact.vocabulary import Vocabulary


def likeliest(*steps):
    rows = chances(*steps)
    (greedy,) = own_transcriber(None, ALPHABET).decode(rows[None])
    text, log_chance = Vocabulary(ALPHABET, 0.5).likeliest(greedy.text, greedy.log_chance, rows)
    return text, math.exp(log_chance)


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        ([{"W": 0.7, "Y": 0.3}, *"ACHTS"], "YACHTS"),
        (["(", {"l": 0.8, "I": 0.2}, *"deal),"], "(Ideal),"),
        ([*"ngư", {"ỡ": 0.6, "ờ": 0.4}, "i"], "người"),
        ([*"coffe", {"c": 0.6, "e": 0.4}], "coffee"),
        ([*"Restaur", {"e": 0.96, "a": 0.04}, *"nt"], "Restaurent"),
        ([*"Hous", {"x": 0.6, "z": 0.399, "e": 0.001}], "Housx"),
        ([*"K7", {"8": 0.6, "B": 0.4}, *"-2"], "K78-2"),
        ([{"5": 0.7, "S": 0.3}, {"0": 0.7, "O": 0.3}], "50"),
        ([{"0": 0.6, "O": 0.4}], "0"),
        ([*"19", {"B": 0.6, "8": 0.4}, "7"], "1987"),
    ],
)
def test_a_common_word_wins_only_where_the_reader_saw_it(steps, wanted):
    assert likeliest(*steps)[0] == wanted


def test_a_word_is_surer_than_letters_that_were_seen_as_well():
    assert likeliest(*"marke", {"t": 0.6, "q": 0.4})[1] > 0.95
    assert likeliest(*"xqzke", {"t": 0.6, "q": 0.4})[1] == pytest.approx(0.6, abs=0.01)


def test_sure_letters_always_stand():
    random = np.random.default_rng(0)
    for _ in range(200):
        text = "".join(random.choice(list(string.ascii_letters + "019-é"), random.integers(1, 8)))
        assert likeliest(*text) == (text, pytest.approx(1, abs=0.01))


@pytest.mark.parametrize(
    ("left", "space", "right", "count"),
    [("pocket", 0.2, "winter", 2), ("pocket", 0.01, "winter", 1), ("sun", 0.2, "day", 1), ("xqzk", 0.2, "winter", 1)],
)
def test_a_faint_space_parts_two_words_that_make_no_third(left, space, right, count):
    rows = chances(*left, {" ": space}, *right)
    rows[2 * len(left), 0] = 1 - space
    (greedy,) = own_transcriber(None, ALPHABET).decode(rows[None])
    ribbon = from_quads(box_corners(0, 0, 200, 20))
    assert len(list(Splitter(CompactSettings(), ALPHABET)(ribbon, greedy, Vocabulary(ALPHABET, 0.5)))) == count


def test_a_clear_misprint_is_read_as_it_stands(spotter):
    assert spotter(sign("Recieve\nKitchan")).text == "Recieve\nKitchan"
