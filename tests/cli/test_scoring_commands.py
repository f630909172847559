import json
import zipfile

import pytest
import typer
from scoring.scenes import images, word
from typer.testing import CliRunner

from textspot.cli.submission import submission
from textspot.data.dataset import write_labels


@pytest.fixture
def folder(tmp_path):
    write_labels(tmp_path, images([word("Open"), word("hours", 200), word("24h", 400)]))
    guesses = [word("opem", score=0.9), word("huors", 200, score=0.6), word("24h", 400, score=0.1)]
    words = [{"polygon": w.polygon, "text": w.text, "score": w.score} for w in guesses]
    (tmp_path / "read.jsonl").write_text(json.dumps({"image": "0.jpg", "words": words}))
    (tmp_path / "keys.txt").write_text("OPEM\nHOURS\n")
    (tmp_path / "pairs.txt").write_text("OPEM open\nHOURS hours\n")
    return tmp_path


@pytest.mark.parametrize(
    ("options", "recall"),
    [
        ("--protocol total-text --lexicon keys.txt --pairs pairs.txt", 0.5),
        ("--protocol total-text --full-lexicon --delete-at never", 1),
        ("--full-lexicon --delete-at 3 --min-score 0.5", 2 / 3),
    ],
)
def test_options_reach_the_scorer(textspot, folder, options, recall):
    done = textspot("eval", ".", "read.jsonl", "--json", *options.split(), cwd=folder)
    assert json.loads(done.stdout)["end_to_end"]["recall"] == recall


def test_every_table_is_printed_and_reported(textspot, folder):
    options = "--protocol rects --training . --against labels.jsonl --report out/report.html"
    done = textspot("eval", ".", "read.jsonl", *options.split(), cwd=folder)
    page = (folder / "out/report.html").read_text("utf-8")
    for text in ("rects (unofficial)", "1-NED", "0.1 or less", "best threshold", "by shape", "in vocabulary", "-100.0"):
        assert text in done.stdout
        assert text in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--protocol icdar", "no protocol 'icdar'"),
        ("--lexicon gone.txt", "gone.txt: No such file"),
        ("--pairs pairs.txt", "needs --lexicon"),
        ("--full-lexicon --delete-at often", "a whole number or never"),
    ],
)
def test_a_bad_option_is_named(textspot, folder, options, message):
    done = textspot("eval", ".", "read.jsonl", *options.split(), cwd=folder)
    assert (bool(done.returncode), done.stdout) == (True, "")
    assert message in done.stderr.splitlines()[-1]


def test_a_submission_says_what_it_left_out(folder):
    app = typer.Typer()
    app.command()(submission)
    done = CliRunner().invoke(app, [str(folder / "read.jsonl"), str(folder / "a.zip"), "--protocol", "icdar2015"])
    assert (done.exit_code, done.stderr) == (0, "Left out 1 predictions: a score of 0.1 or less.\n")
    assert zipfile.Path(folder / "a.zip", "res_0.txt").read_text().count("\n") == 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("submission read.jsonl read.jsonl --protocol icdar2015", "is an input"),
        ("submission read.jsonl labels.jsonl --protocol icdar2015", "is a .zip file"),
        ("submission read.jsonl keys.txt --protocol rects --lexicon .", "is an input"),
        ("eval . read.jsonl --report read.jsonl", "must be an .html file"),
        ("eval . read.html --report ./read.html", "is an input"),
    ],
)
def test_an_input_is_never_overwritten(textspot, folder, command, message):
    (folder / "read.html").write_bytes((folder / "read.jsonl").read_bytes())
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = textspot(*command.split(), cwd=folder)
    assert (bool(done.returncode), message in done.stderr) == (True, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_other_inputs_may_lie_among_the_labels(textspot, folder):
    (folder / "labels.jsonl").unlink()
    (folder / "gt_0.txt").write_text("0,0,100,0,100,10,0,10,open\n")
    done = textspot("eval", ".", "read.jsonl", "--json", "--lexicon", "keys.txt", "--pairs", "pairs.txt", cwd=folder)
    assert (json.loads(done.stdout)["end_to_end"]["recall"], done.stderr) == (1, "")
