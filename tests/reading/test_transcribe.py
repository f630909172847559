import numpy as np
import pytest

from textspot.core.alphabet import Alphabet
from textspot.reading.compact.transcribe import Transcriber

CLASSES = "_abAc"  # the blank first


def decode(*steps):
    chances = np.array([[step.get(name, 0) for name in CLASSES] for step in steps], float)
    return Transcriber(None, Alphabet(CLASSES[1:]), None).decode(chances[None])[0]


def test_repeats_merge_unless_a_blank_parts_them():
    transcript = decode(*({name: 1} for name in "_aa_ab__"))
    assert (transcript.text, transcript.log_chance) == ("aab", 0)


def test_doubt_about_case_neither_doubles_a_letter_nor_lowers_its_chance():
    transcript = decode({"a": 0.4, "A": 0.6}, {"a": 0.6, "A": 0.4})
    assert (transcript.text, transcript.log_chance) == ("A", pytest.approx(0))


def test_a_rival_letter_or_a_possibly_missed_one_lowers_the_chance():
    transcript = decode({"a": 0.8, "b": 0.2}, {"_": 0.6, "c": 0.4}, {"_": 0.7, "b": 0.3}, {"b": 1})
    assert (transcript.text, np.exp(transcript.log_chance)) == ("ab", pytest.approx(0.8 * 0.6))


def test_nothing_read_loses_to_any_reading():
    assert decode({"_": 1}).log_chance == -np.inf


def test_a_strip_reads_the_same_in_any_batch():
    batch = np.random.default_rng(0).dirichlet([0.6, 0.1, 0.1, 0.1], (60, 3))
    transcriber = Transcriber(None, Alphabet(CLASSES[1:]), None)
    together = transcriber.decode(batch)
    assert {len(transcript.text) for transcript in together} >= {0, 1, 2}
    for chances, transcript in zip(batch, together, strict=True):
        (alone,) = transcriber.decode(chances[None])
        assert (transcript.text, transcript.log_chance) == (alone.text, pytest.approx(alone.log_chance))


def test_a_part_of_the_text_holds_no_trace_of_the_neighbours_that_touch_it():
    transcript = decode({"a": 1}, {"a": 1}, {"b": 1}, {"_": 0.6, "c": 0.4}, {"c": 1})
    assert transcript.text == "abc"
    assert transcript.chances_of(1, 2).tolist() == [[1, 0, 0, 0, 0], [0, 0, 1, 0, 0], [1, 0, 0, 0, 0]]
    assert transcript.chances[1, 1] == 1
