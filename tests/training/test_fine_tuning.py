from dataclasses import replace

import pytest
from pictures import sign
from PIL import Image

from textspot import LabelError, Spotter
from textspot.core.alphabet import Alphabet
from textspot.core.model_folder import SHIPPED, read_model
from textspot.data.dataset import Label, LabelledImage, read_dataset, write_labels
from textspot.training import verdict
from textspot.training.conventions import settings_for
from textspot.training.fine_tuning import FineTuning
from textspot.training.holdout import split
from textspot.training.run import Run

BOX = ((140, 95), (340, 95), (340, 145), (140, 145))
WORDS = "garden window silver market yellow bridge pocket winter orange castle".split()


def dataset(folder, labels, pictures=None):
    folder.mkdir()
    for index, text in enumerate(pictures or labels):
        sign(text).save(folder / f"{index}.png")
    write_labels(folder, (LabelledImage(f"{i}.png", (Label(BOX, text),)) for i, text in enumerate(labels)))
    return folder


def test_the_command_reports_both_scores_and_writes_what_the_plain_install_reads(textspot, tmp_path):
    done = textspot("train", dataset(tmp_path / "set", WORDS), "--output", tmp_path / "model", "--minutes", 0.05)
    assert done.returncode == 0, done.stderr
    rows = [line.split("  ")[0] for line in done.stdout.splitlines()[1:3]]
    assert rows == ["Your images that were set aside", "General text, drawn"]
    assert "' as '" in done.stderr  # sample readings
    assert read_model(tmp_path / "model").graphs
    assert Spotter(tmp_path / "model")(sign("Open daily")).text == "Open daily"


@pytest.mark.parametrize(
    ("texts", "by_line"), [(["open", "shut"], False), (["open late", "shut"], True), (["中文"], True)]
)
def test_labels_of_lines_make_a_model_of_lines(tmp_path, texts, by_line):
    recipe = FineTuning(tmp_path, read_model(SHIPPED))._recipe(dataset(tmp_path / "set", texts))
    assert (recipe.settings_from(None).by_line, recipe.grow_alphabet) == (by_line, True)


@pytest.mark.parametrize(
    ("texts", "gap", "marks"),
    [
        (("555-", "0100"), 0, "-"),
        (("555-", "0100"), 20, ""),
        (("555-", "01-00"), 0, ""),
        (("Dear,", "Sir"), 0, ""),
    ],
)
def test_labels_that_end_words_at_hyphens_make_a_model_that_does(texts, gap, marks):
    beside = tuple((x + 200 + gap, y) for x, y in BOX)
    images = [LabelledImage("a.png", tuple(map(Label, (BOX, beside), texts)))] * 10
    assert settings_for(images) == {"by_line": False, "breaks_after": marks}


def test_a_model_that_got_worse_is_not_kept(tmp_path, monkeypatch):
    def spoil(self, recipe):
        info, network = learn(self, recipe)
        network.reader.head.data.neg_()
        return info, network

    learn = Run.learn
    monkeypatch.setattr(Run, "learn", spoil)
    monkeypatch.setattr(verdict, "_GENERAL_SCENES", 2)
    outcome = FineTuning(dataset(tmp_path / "set", WORDS), read_model(SHIPPED), 0.01)(Run(tmp_path / "model"))
    assert "the starting model is kept" in list(outcome.lines())[-1]
    assert read_model(tmp_path / "model").info == read_model(SHIPPED).info


def test_a_candidate_that_gains_is_taken_before_one_that_only_forgets_less():
    before = verdict.Marks(own=0.5, general=0.7, detection=0.6)
    gains, keeps = (verdict.Verdict(before, verdict.Marks(*marks, 0.6), True) for marks in [(0.52, 0.6), (0.49, 0.7)])
    assert gains.merit > keeps.merit


@pytest.mark.parametrize(
    ("averaged", "whole", "is_taken"), [(0.45, 0.57, False), (0.2, 0.24, False), (0.25, 0.5, True)]
)
def test_the_whole_change_is_taken_only_where_the_average_gives_up_most_of_the_gain(averaged, whole, is_taken):
    def merit(own, blend):
        return verdict.Verdict(verdict.Marks(0.2, 0.7, 0.6), verdict.Marks(own, 0.7, 0.6), True, blend).merit

    assert (merit(whole, verdict.WHOLE) > merit(averaged, verdict.READER_ALONE)) == is_taken


def test_a_loss_is_not_discounted():
    before = verdict.Marks(0.5, 0.7, 0.6)
    cautious = verdict.Verdict(before, verdict.Marks(0.52, 0.6, 0.6), True, verdict.READER_ALONE)
    assert cautious.merit > verdict.Verdict(before, verdict.Marks(0.52, 0.58, 0.6), True, verdict.WHOLE).merit


def test_copies_of_a_picture_stay_on_one_side(tmp_path):
    folder = dataset(tmp_path / "set", WORDS * 2)
    for index in range(10, 20):
        Image.open(folder / f"{index}.png").resize((456, 228)).save(folder / f"{index}.png")
    taught, aside = ([image.words[0].text for image in side] for side in split(read_dataset(folder), Alphabet()))
    assert (len(taught), len(aside), set(taught) & set(aside)) == (18, 2, set())


def test_too_few_images_are_all_learnt_from(tmp_path):
    assert list(map(len, split(read_dataset(dataset(tmp_path / "set", WORDS[:3])), Alphabet()))) == [3, 0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "1.png").write_bytes(b"junk"), r"labels.jsonl:2: unreadable image: 1.png"),
        (lambda folder: (folder / "1.png").unlink(), "missing image: 1.png"),
        (lambda folder: (folder / "labels.jsonl").write_text(""), "no images"),
        (lambda f: write_labels(f, [LabelledImage("0.png", (Label(BOX, "a", True),))]), "marked as `ignore`"),
        (lambda f: write_labels(f, [replace(read_dataset(f).images[0], width=99, height=99)]), "wrong size"),
    ],
)
def test_data_that_cannot_be_learnt_from_is_refused_by_cause(tmp_path, spoil, message):
    spoil(folder := dataset(tmp_path / "set", WORDS[:3]))
    with pytest.raises(LabelError, match=message):
        FineTuning(folder, read_model(SHIPPED))(Run(tmp_path / "model"))
    assert not (tmp_path / "model/model.json").exists()
