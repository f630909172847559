import pytest
from hypothesis import given
from hypothesis import strategies as st
from scoring.scenes import word

from textspot import LabelError
from textspot.data.dataset import Label, LabelledImage
from textspot.scoring.join import join
from textspot.scoring.plain import normalise, score, score_image
from textspot.scoring.tally import Tally

words = st.lists(
    st.builds(
        word, st.sampled_from(["a", "b", "A!", "..."]), st.integers(0, 300), st.integers(1, 150), st.integers(0, 9)
    ),
    max_size=6,
)


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("(Open!)", "open"),
        ("Joe's", "joe's"),
        ("STRAẞE", "strasse"),
        ("Cafe\u0301.", "café"),
        ("_$1.50_", "1.50"),
        ("#", ""),
    ],
)
def test_normalising(text, normal):
    assert normalise(text) == normal


def test_a_case_worked_by_hand():
    labels = [word("Open"), word("24", 200), word("hours", 400), word("", 600, ignore=True), word("&", 800)]
    guesses = [word("OPEN!"), word("21", 200), word("hours", 1000), word("x", 610, 50), word("y", 800), word("--", 400)]
    scores = score_image(labels, guesses)
    assert (scores.detection, scores.end_to_end, scores.words) == (Tally(2, 3, 3), Tally(1, 3, 3), Tally(2, 3, 3))


@pytest.mark.parametrize(("width", "right"), [(50, 0), (51, 1)])
def test_iou_must_be_above_half(width, right):
    assert score_image([word("a")], [word("a", width=width)]).detection.right == right


@pytest.mark.parametrize(("left", "predicted"), [(50, 1), (49, 0)])
def test_over_half_of_a_prediction_must_be_in_one_ignored_label(left, predicted):
    ignored = [word("", ignore=True), word("", 110, ignore=True)]
    assert score_image(ignored, [word("a", left)]).detection.predicted == predicted


def test_a_word_found_twice_counts_once():
    assert score_image([word("a")], [word("b"), word("a", 5), word("a", 9)]).end_to_end == Tally(1, 3, 1)


def test_words_f_counts_runs_and_chinese_characters():
    assert score_image([word("e-mail 中文ab")], [word("mail", 500), word("中", 700)]).words == Tally(2, 2, 5)


def test_figures_pool_over_images():
    tally = score([([word("a")], [word("a")]), ([word("a"), word("b", 200), word("c", 400)], [])]).end_to_end
    assert (tally.precision, tally.recall, tally.f) == (1, 0.25, 0.4)


@given(words, words)
def test_winding_and_start_do_not_matter_and_counts_are_bounded(labels, guesses):
    scores = score_image(labels, guesses)
    assert scores == score_image([Label(w.polygon[::-1], w.text) for w in labels], guesses)
    assert scores.end_to_end.right <= min(scores.detection.predicted, scores.detection.labelled)


@given(words)
def test_labels_predict_themselves(labels):
    legible = [label for label in labels if normalise(label.text)]
    assert score_image(legible, legible[::-1]).end_to_end == Tally(*[len(legible)] * 3)


def image(name, *texts):
    return LabelledImage(name, tuple(map(word, texts)))


def test_joining_by_path_then_by_unique_name(caplog):
    labels = [image("x/a.jpg", "1"), image("y/a.jpg", "2"), image("x/b.jpg", "3"), image("x/c.jpg", "4")]
    guesses = [image("C:\\set\\b.jpg", "3"), image("y/a.jpg", "2"), image("x/a.jpg", "1"), image("d.jpg", "5")]
    assert [[w.text for w in found] for _, found in join(labels, guesses)] == [["1"], ["2"], ["3"], []]
    assert "x/c.jpg" in caplog.text
    assert "d.jpg" in caplog.text


@pytest.mark.parametrize(
    ("names", "message"),
    [(["z/a.jpg"], "Several images"), (["x/a.jpg"] * 2, "two lines"), (["b.jpg"], "No prediction")],
)
def test_an_ambiguous_join_is_refused(names, message):
    with pytest.raises(LabelError, match=message):
        join([image("x/a.jpg"), image("y/a.jpg")], list(map(image, names)))
