import json
from pathlib import Path

import pytest
from hypothesis import given
from scoring.scenes import crowds, images, judged, word
from shapely import Polygon

from textspot import LabelError, TextspotError
from textspot.data.dataset import Label, read_dataset
from textspot.scoring import Lexicon, Options, evaluate, read_lexicon
from textspot.scoring.tally import Tally

BOW_TIE = ((0, 0), (100, 10), (100, 0), (0, 10))


def test_the_official_scorers_figures_are_reproduced():
    """The cases are synthetic, and were scored by SwinTextSpotter v2's evaluator at commit 491221c."""
    cases = sorted(Path(__file__).parent.glob("cases/*/expected.json"))
    assert len(cases) == 9
    for case in (path.parent for path in cases):
        expected = json.loads((case / "expected.json").read_text())
        labels, predictions = (read_dataset(case / f"{name}.jsonl").images for name in ("labels", "predictions"))
        lexicon = expected["lexicon"] and read_lexicon(case / expected["lexicon"], labels)
        evaluation = evaluate(labels, predictions, expected["protocol"], Options(lexicon=lexicon))
        for name in ("detection", "end_to_end"):
            assert getattr(evaluation, name).figures() == pytest.approx(expected[name], abs=1e-9), case.name
        rows = map(json.loads, (case / "per_image.jsonl").read_text().splitlines())
        counts = {row["image"]: [row["correct"], row["predictions"], row["labels"]] for row in rows}
        assert evaluation.judgement.measures["end_to_end"].per_image.tolist() == [counts[i.image] for i in labels]


@pytest.mark.parametrize(
    ("protocol", "label", "right", "wrong"),
    [
        ("total-text", "Joe's", ["joe"], ["Joe's"]),
        ("total-text", "SALE...", ["sale", " sale "], ["SALE..."]),
        ("total-text", "-drive-in-", ["drive-in"], ["drive in"]),
        ("total-text", "shop-.", ["shop-"], ["shop"]),
        ("total-text", "café", [], ["café", "cafe"]),
        ("total-text", "caf", ["café"], []),
        ("icdar2015-spotting", "Straße", ["strasse"], ["straße"]),
        ("vintext", "café", ["CAFÉ"], ["cafe\u0301", "caf"]),
        ("icdar2015", "(SALE)", ["(sale)", "sale)", "(sale", "sale"], ["sal", "[sale]"]),
        ("icdar2015", "SALE...", ["sale.."], ["sale"]),
        ("icdar2015", "SALE", ['"sale"', "sale : now: on"], ["sale.", "sale:"]),
        ("icdar2015", "", ["", "é"], ["a"]),
        ("ctw1500", "Open: daily", [], ["Open: daily"]),
        ("ctw1500", "10:30 a,####b", ["10:30 a,####b"], ["10:30a,####b"]),
        ("ctw1500", r' "a\"b\\c" ', [r'a"b\c'], [r"a\"b\\c"]),
    ],
)
def test_which_readings_are_right(protocol, label, right, wrong):
    tallies = [judged([word(label)], [word(text)], protocol).end_to_end for text in right + wrong]
    assert tallies == [Tally(1, 1, 1)] * len(right) + [Tally(0, 1, 1)] * len(wrong)


@pytest.mark.parametrize("text", ["No.", "24h", "shop.com", "Joe's.", "A&B", "việt", "a×b", ""])
def test_word_spotting_excuses_a_label_end_to_end_only(text):
    evaluation = judged([word(text)], [word("x")], "total-text")
    assert (evaluation.detection, evaluation.end_to_end) == (Tally(1, 1, 1), Tally(0, 0, 0))


def test_each_rule_counts_what_it_set_aside():
    labels = [word("open"), word('"###"', 200), word("a", 400, ignore=True), word("24h", 600)]
    unusable = [word("open", score=0.1), word("open", score=0.1004), Label(BOW_TIE, "open"), word("open", width=0.9)]
    predictions = [*unusable, word("xyz"), word("open", score=0.4996), word("open", 200), word("open", 600)]
    evaluation = judged(labels, predictions, "total-text", min_score=0.5, lexicon=Lexicon(["open"]))
    prepared = {"low_score": 1, "below_threshold": 1, "invalid_polygon": 2}
    assert evaluation.to_dict()["set_aside"] == {
        "detection": {"labels": {"ignored": 2}, "predictions": prepared | {"in_dont_care": 1}},
        "end_to_end": {
            "labels": {"ignored": 2, "word_spotting": 1},
            "predictions": prepared | {"not_in_lexicon": 1, "in_dont_care": 2},
        },
    }
    assert (evaluation.detection, evaluation.end_to_end) == (Tally(2, 3, 2), Tally(1, 1, 1))


@pytest.mark.parametrize(("left", "width", "right"), [(0, 50.9, 0), (0, 51, 1), (-100.9, 200.9, 0), (-99.9, 199.9, 1)])
def test_coordinates_are_truncated_toward_zero(left, width, right):
    assert judged([word("a")], [word("a", left, width)], "ctw1500").detection.right == right


def test_the_first_prediction_takes_the_label_even_when_wrong():
    predictions = [word("b", 20, score=0.2), word("a", score=0.9)]
    assert judged([word("a")], predictions, "icdar2015").end_to_end == Tally(0, 2, 1)


@given(crowds, crowds)
def test_matching_agrees_with_the_rules_written_as_loops(labels, predictions):
    def share(prediction, label, whole):
        shape, other = Polygon(prediction.polygon), Polygon(label.polygon)
        return (shape & other).area / whole(shape, other).area

    excusing = [label for label in labels if label.ignore]
    free = [p for p in predictions if p.score > 0.1 and all(share(p, x, lambda own, _: own) <= 0.5 for x in excusing)]
    predicted, right = len(free), 0
    for label in (label for label in labels if not label.ignore):
        if pair := next((p for p in free if share(p, label, Polygon.union) > 0.5), None):
            free.remove(pair)
            right += pair.text.upper() in {"ABC!": ("ABC!", "ABC")}.get(label.text, (label.text.upper(),))
    assert judged(labels, predictions, "ctw1500").end_to_end == Tally(right, predicted, len(labels) - len(excusing))


def test_bad_input_is_named():
    with pytest.raises(LabelError, match=r"1\.jpg: the polygon of label 2"):
        evaluate(images([word("a")], [word("a"), Label(BOW_TIE, "b")]), [], "ctw1500")
    with pytest.raises(LabelError, match=r"no labels, such as 1\.jpg"):
        evaluate(images([]), images([], []), "ctw1500")
    with pytest.raises(TextspotError, match="Choose from plain, total-text"):
        evaluate(images([]), [], "totaltext")


def test_one_minus_ned_worked_by_hand():
    labels = [word("北京烤鸭"), word("KFC", 200), word("missed", 400), word("###", 800)]
    predictions = [word("北京烤鸡"), word("ｋｆｃ", 200), word("stray", 600), word("x", 800)]
    summary = judged(labels, predictions, "rects").to_dict()
    assert (summary["one_minus_ned"]["value"], summary["unofficial"]) == (0.4375, True)
    assert (summary["detection"]["right"], summary["end_to_end"]["right"]) == (2, 1)


def test_rects_keeps_the_closest_claimant_and_leaves_the_other_unpaired():
    evaluation = judged([word("a"), word("b", 20)], [word("b", 5), word("a")], "rects")
    assert (evaluation.detection, evaluation.end_to_end) == (Tally(2, 2, 2), Tally(1, 2, 2))
    assert evaluation.to_dict()["one_minus_ned"]["value"] == pytest.approx(1 / 3)


def test_rects_gives_a_tie_to_the_earlier():
    assert judged([word("a"), word("b")], [word("a"), word("b")], "rects").end_to_end == Tally(1, 2, 2)
