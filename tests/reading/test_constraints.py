"""Reading under `allow`, `pattern` and `lexicon`, and inside given polygons."""

import pytest
from pictures import sign
from PIL import Image
from readings import ALPHABET, chances

from textspot import OptionError, Spotter
from textspot.reading.compact.beam import BeamSearch
from textspot.reading.constraint import Constraint

DIGITS = "0123456789"


@pytest.mark.parametrize(
    ("steps", "allow", "pattern", "lexicon", "wanted"),
    [
        (["4", {"A": 0.7, "4": 0.2, "9": 0.1}, "7"], DIGITS, None, None, "447"),
        ("1O5", DIGITS, None, None, "105"),
        ("0K-1O", None, r"[A-Z]{2}-\d{2}", None, "OK-10"),
        ("Exit:", None, None, ["exit", "edit"], "exit"),
        (["c", {"a": 0.6, "u": 0.3, "o": 0.1}, "t"], None, None, ["cot", "cut"], "cut"),
        (["c", {"a": 0.6, "o": 0.3, "u": 0.1}, "t"], None, None, ["cot", "cut"], "cot"),
        ("HARBOR", None, None, ["HARBOUR", "HARD"], "HARBOUR"),
        ("cafe", None, None, ["café"], "café"),
        ("12", None, r"\d{9}", None, None),
    ],
)
def test_the_search_weighs_what_the_reader_saw(steps, allow, pattern, lexicon, wanted):
    found = BeamSearch(ALPHABET, Constraint(ALPHABET, allow, pattern, lexicon)).search(chances(*steps))
    assert (found and found[0]) == wanted


def test_allow_reads_lookalikes_as_digits_and_leaves_other_words_out(spotter):
    assert spotter.constrained(allow=DIGITS)(sign("Warehouse\n47O29")).text == "47029"


def test_a_pattern_picks_out_the_serial_number():
    spotter = Spotter(pattern=r"[A-Z]{2}-\d{4}")
    assert spotter(sign("Serial number\nKM-2O48")).text == "KM-2048"


def test_a_lexicon_mends_a_near_word_and_forces_no_far_one(spotter):
    picture = sign("Restaurent\nParking")
    assert spotter.constrained(lexicon=["Restaurant", "Hotel"])(picture).text == "Restaurant"
    assert spotter(picture).text == "Restaurent\nParking"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"allow": ""}, "no characters"),
        ({"allow": "12中"}, "cannot read: '中'"),
        ({"pattern": "(a"}, "not a regular expression"),
        ({"pattern": r"AB \d+"}, "needs a space"),
        ({"pattern": "(a{999}){999}"}, "repeat counts"),
        ({"lexicon": "words.txt"}, "list of words"),
        ({"lexicon": ["中文"]}, "no word"),
    ],
)
def test_a_bad_option_is_refused_by_cause(spotter, option, message):
    with pytest.raises(OptionError, match=message):
        spotter.constrained(**option)


def test_a_runaway_pattern_is_stopped():
    with pytest.raises(OptionError, match="too long"):
        Constraint(ALPHABET, None, "(a|a)+b", None).admits("a" * 60 + "cb", deadline=0, whole=True)


def box(left, top, right, bottom):
    return ((left, top), (right, top), (right, bottom), (left, bottom))


def test_given_polygons_are_read_in_their_order_and_none_is_lost(spotter):
    polygons = [box(135, 128, 345, 188), box(165, 58, 315, 114), box(0, 0, 80, 30), box(5, 5, 5, 5)]
    words = spotter.read_polygons(sign("North\nGate two"), polygons).words
    assert [word.text for word in words] == ["Gate two", "North", "", ""]
    assert [word.polygon for word in words] == polygons


@pytest.mark.parametrize("turn", [Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270])
def test_an_upright_box_round_a_sideways_word_is_read(spotter, turn):
    assert spotter.read_polygons(sign("Market", (200, 56)).transpose(turn), [box(0, 10, 56, 190)]).text == "Market"


@pytest.mark.parametrize("polygon", [[1, 2, 3, 4], box(0, 0, 9, float("nan")), box(900, 0, 990, 9), [[0, 0], [1]]])
def test_a_bad_polygon_is_refused_by_number(spotter, polygon):
    with pytest.raises(OptionError, match="polygon 2"):
        spotter.read_polygons(sign("a"), [box(0, 0, 9, 9), polygon])


def test_a_later_constraint_keeps_what_it_does_not_name(spotter):
    assert spotter.constrained(allow="0123456789").constrained(min_score=0.3)(sign("Gate 42")).text == "42"


@pytest.mark.parametrize("pattern", [r"\d{2}|\d{10}|\d{12}|\d{13}|\d{14}|\d{15}", r"\d+( \d+)?"])
def test_counts_side_by_side_and_optional_spaces_are_allowed(spotter, pattern):
    assert spotter.constrained(pattern=pattern)(sign("42")).text == "42"


def test_a_polygon_longer_than_opencvs_coordinates_is_read(spotter):
    assert len(spotter.read_polygons(sign("", (40000, 30)), [[(0, 0), (40000, 0), (40000, 30), (0, 30)]]).words) == 1
