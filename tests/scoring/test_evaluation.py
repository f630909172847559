import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import sign
from scoring.scenes import crowds, images, judged, word

from textspot import Line, Result, TextspotError, Word
from textspot.core.geometry import box_corners, rotation, transform
from textspot.data.dataset import LabelledImage, write_labels
from textspot.scoring import Options, evaluate
from textspot.scoring.breakdowns import shape_and_height
from textspot.scoring.tally import Tally
from textspot.scoring.threshold import best_threshold

protocols = st.sampled_from(["plain", "total-text", "icdar2015", "rects"])


def reading_right(flags):
    """One word in each image, read right where its flag is set."""
    return evaluate(images(*[[word("a")]] * len(flags)), images(*([word("a" if flag else "b")] for flag in flags)))


def test_results_in_memory_are_scored():
    result = Result((Line((Word("a", 0.9, word("").polygon, 0), Word("b", 0.2, word("", 200).polygon, 0))),), 400, 10)
    predictions = {"photos/0.jpg": result, "photos/1.jpg": [result]}
    assert evaluate(images([word("a")], []), predictions, options=Options(min_score=0.5)).end_to_end == Tally(1, 2, 1)


def named(*names):
    return [LabelledImage(name, (word(f"w{index}"),)) for index, name in enumerate(names)]


@pytest.mark.parametrize(
    ("labels", "predictions"),
    [
        (["a.jpg", "b.jpg"], ["photos/a.webp", "b.jpg"]),
        (["x/a.jpg", "y/a.jpg"], ["set/x/a.png", "set/y/a.png"]),
        (["a.jpg", "a.png"], ["set/a.jpg", "set/a.png"]),
    ],
)
def test_the_extension_is_dropped_as_the_last_resort(labels, predictions):
    assert evaluate(named(*labels), named(*predictions)).end_to_end == Tally(2, 2, 2)


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (named("a.png", "a.webp"), "Several images are named a"),
        ([LabelledImage("a.jpg", (), 50, 25)], "for a 50×25 picture, but the labels of a.jpg are for 100×50"),
        ([LabelledImage("a.jpg", (word("a", score=87),), label_file="p.jsonl", line=3)], "p.jsonl:3: .*score 87"),
        ([LabelledImage("a.jpg", (word("a", score=-3),))], "a.jpg: .*score -3"),
    ],
)
def test_predictions_that_cannot_be_judged_are_refused(predictions, message):
    with pytest.raises(TextspotError, match=message):
        evaluate([LabelledImage("a.jpg", (), 100, 50)], predictions)


def test_an_interval_is_the_binomial_one_where_images_are_single_words():
    row = reading_right([True] * 320 + [False] * 80).to_dict()["end_to_end"]
    assert row["intervals"]["recall"] == pytest.approx([0.8 - 1.96 * 0.02, 0.8 + 1.96 * 0.02], abs=0.006)


def test_pairing_detects_a_gain_that_the_separate_intervals_hide():
    better, worse = reading_right([True] * 58 + [False] * 42), reading_right([True] * 50 + [False] * 50)
    summary = better.to_dict(against=worse)
    gain = summary["comparison"]["end_to_end"]["f"]
    assert summary["end_to_end"]["intervals"]["f"][0] < worse.end_to_end.f
    assert gain["difference"] == pytest.approx(0.08)
    assert 0 < gain["interval"][0] < 0.08 < gain["interval"][1]
    assert gain["p"] < 0.01
    assert summary["comparison"]["detection"]["f"] == {"difference": 0, "interval": [0, 0], "p": 1}


def test_a_comparison_needs_the_same_labels():
    with pytest.raises(TextspotError, match="same labels"):
        reading_right([True]).to_dict(against=reading_right([True, True]))


@given(crowds, crowds, protocols)
def test_the_best_threshold_is_the_best_of_scoring_at_each(labels, predictions, protocol):
    whole = judged(labels, predictions, protocol)
    tried = {least: judged(labels, predictions, protocol, min_score=least) for least in (0.05, 0.3, 0.5, 0.7, 0.9)}
    for name, matching in whole.judgement.matchings.items():
        least, tally = best_threshold(matching, whole.judgement.predictions) or (0.05, getattr(whole, name))
        assert tally == getattr(tried[least], name)
        assert tally.f == max(getattr(evaluation, name).f for evaluation in tried.values())


def test_a_threshold_can_hand_a_label_to_a_later_prediction():
    summary = judged([word("a")], [word("b", score=0.3), word("a", score=0.8)], "icdar2015").to_dict()
    assert summary["best_threshold"]["end_to_end"] == {"min_score": 0.8, **Tally(1, 1, 1).to_dict()}


def arc(radius, height, sweep):
    angles = np.linspace(-sweep / 2, sweep / 2, 7)
    circle = np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    return np.concatenate([(radius + height) * circle, radius * circle[::-1]])


@pytest.mark.parametrize(
    ("polygon", "angle_deg", "shape"),
    [
        (box_corners(0, 0, 100, 20), 10, "straight"),
        (box_corners(0, 0, 100, 20)[::-1], 0, "straight"),
        (box_corners(0, 0, 100, 20), -40, "turned"),
        (box_corners(0, 0, 100, 20), 180, "turned"),
        (box_corners(0, 0, 100, 20), -85, "vertical"),
        (box_corners(0, 0, 20, 100), 0, "vertical"),
        (arc(60, 20, 1.5), 70, "curved"),
        (arc(1000, 20, 0.1), 0, "straight"),
        (np.array([[0, 20], [50, 0], [100, 20.0]]), 0, "straight"),
    ],
)
def test_shapes_and_heights(polygon, angle_deg, shape):
    assert shape_and_height(transform(polygon, rotation(angle_deg)), 5) == (shape, pytest.approx(20, abs=0.5))


def test_breakdowns_worked_by_hand():
    labels = [word("Open!", height=16), word("zebra", 200)]
    predictions = [word("open", height=15), word("open", 200), word("yak", 400, height=70)]
    groups = judged(labels, predictions, "plain").to_dict(breakdowns=True, training=images([word("OPEN")]))[
        "breakdowns"
    ]

    def counts(name):
        return [
            [rows["end_to_end"][key] for key in ("right", "predicted", "labelled")] for rows in groups[name].values()
        ]

    assert counts("height") == [[0, 1, 1], [1, 1, 1], [0, 0, 0], [0, 1, 0]]
    assert counts("vocabulary") == [[1, 1, 1], [0, 2, 1]]


@pytest.mark.parametrize("protocol", ["plain", "total-text", "rects"])
@pytest.mark.parametrize("count", [0, 40])
def test_groups_and_rules_account_for_every_word(protocol, count):
    random = np.random.default_rng(0)
    labels, predictions = (
        [
            word(str(random.choice(["abc", "24h", "?"])), left, 60, 0, score < 0.1, score, height)
            for left, height, score in random.uniform((0, 5, 0), (600, 90, 1), (count, 3)).tolist()
        ]
        for _ in range(2)
    )
    summary = judged(labels, predictions, protocol).to_dict(breakdowns=True, training=images([word("abc")]))
    assert json.loads(json.dumps(summary)) == summary
    for name, sides in summary["set_aside"].items():
        assert summary[name]["labelled"] + sum(sides["labels"].values()) == count
        assert summary[name]["predicted"] + sum(sides["predictions"].values()) == count
        for groups in summary["breakdowns"].values():
            for key in ("right", "predicted", "labelled"):
                assert sum(rows[name][key] for rows in groups.values()) == summary[name][key]


@pytest.mark.parametrize("options", [{"min_score": 50}, {"min_score": float("nan")}, {"delete_at": 0}])
def test_options_check_themselves(options):
    with pytest.raises(TextspotError, match="must"):
        Options(**options)


def test_the_manuals_python_runs(repository, tmp_path, monkeypatch, capsys):
    write_labels(tmp_path / "signs", images([word("North", 170, 140, 95, height=50)]))
    sign("North").save(tmp_path / "signs/0.jpg")
    monkeypatch.chdir(tmp_path)
    exec(re.findall("```python\n(.*?)```", (repository / "docs/scoring.md").read_text("utf-8"), re.DOTALL)[0], {})
    assert capsys.readouterr().out == "1.0 [1.0, 1.0]\n"
    assert (tmp_path / "report.html").exists()
