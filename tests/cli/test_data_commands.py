import json
import os

import numpy as np
import pytest
from pictures import sign
from PIL import Image

from textspot.data.dataset import Label, LabelledImage, read_dataset, write_labels
from textspot.data.sheet import GUESSED, SHOWN

LINE = "170,95,310,95,310,145,170,145,North\n"


@pytest.fixture
def run(textspot, tmp_path):
    """In a folder that has ICDAR labels and their picture in `set`."""
    (tmp_path / "set").mkdir()
    sign("North").save(tmp_path / "set/a.png")
    (tmp_path / "set/gt_a.txt").write_text(LINE)
    return lambda *arguments: textspot(*arguments, cwd=tmp_path)


def test_convert_writes_a_dataset_folder_that_passes_the_check(run, tmp_path):
    done = run("data", "convert", "set", "out")
    assert (done.returncode, done.stderr) == (0, "")
    (image,) = read_dataset(tmp_path / "out").images
    assert (image.image, image.width, image.height, image.words[0].text) == ("images/a.png", 480, 240, "North")
    checked = run("data", "check", "out")
    assert (checked.returncode, checked.stdout) == (0, "Images checked: 1. Problems: none.\n")


def test_prelabel_correct_and_come_back(run, tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/read.jsonl").write_text(run("read", "set/a.png", "--format", "jsonl").stdout, "utf-8")
    assert run("data", "convert", "results/read.jsonl", "studio", "--to", "labelstudio").returncode == 0
    (task,) = json.loads((tmp_path / "studio/tasks.json").read_text("utf-8"))
    corrected = json.loads(json.dumps(task["predictions"]).replace("North", "Nord"))
    (tmp_path / "export.json").write_text(json.dumps([task | {"annotations": corrected}]))
    assert run("data", "convert", "export.json", "back", "--images", "studio").returncode == 0
    dataset = read_dataset(tmp_path / "back")
    assert [word.text for word in dataset.images[0].words] == ["Nord"]
    assert dataset.path_of(dataset.images[0]).read_bytes() == (tmp_path / "set/a.png").read_bytes()


def test_a_broken_line_is_one_line_and_leaves_no_output(run, tmp_path):
    (tmp_path / "set/gt_b.txt").write_text(LINE + "1,2,3,South\n")
    done = run("data", "convert", "set", "out")
    (line,) = done.stderr.splitlines()
    assert "gt_b.txt:2: found 4 fields" in line
    assert (done.returncode, os.listdir(tmp_path)) == (1, ["set"])


def test_turning_leaves_no_output_after_a_missing_picture_and_can_be_run_again(run, tmp_path):
    (tmp_path / "set/gt_b.txt").write_text(LINE)
    done = run("data", "turn", "set", "out", "--angle", "90")
    assert "b.jpg" in done.stderr
    assert (done.returncode, os.listdir(tmp_path)) == (1, ["set"])
    (tmp_path / "set/gt_b.txt").unlink()
    assert run("data", "turn", "set", "out", "--angle", "90").returncode == 0
    assert run("data", "check", "out").returncode == 0


@pytest.mark.parametrize(("command", "output"), [("convert", "set"), ("show", "set/a.png")])
def test_nothing_is_overwritten(run, tmp_path, command, output):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    done = run("data", command, "set", output)
    assert (done.returncode, "exists already" in done.stderr) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_check_fails_on_a_fault(run, tmp_path):
    (tmp_path / "set/a.png").unlink()
    done = run("data", "check", "set")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "Images checked: 1. Problems: missing image 1.")


def test_show_points_each_word_its_way_and_marks_a_guess(run, tmp_path):
    (tmp_path / "set/gt_a.txt").write_text("310,80,170,80,170,30,310,30,Upside\n170,95,170,145,310,145,310,95,North\n")
    assert run("data", "show", "set").returncode == 0
    sheet = np.asarray(Image.open(tmp_path / "sheet.png"))
    # An arrow is thickest at its head.
    shown, guessed = ((sheet == colour).all(axis=2).sum(axis=0).argmax() for colour in (SHOWN, GUESSED))
    assert 0 < shown < sheet.shape[1] / 2 < guessed


def test_turn_moves_pictures_and_labels_together(textspot, tmp_path):
    picture = Image.new("RGB", (100, 40))
    picture.paste("white", (10, 5, 30, 15))
    picture.save(tmp_path / "a.png")
    write_labels(tmp_path, [LabelledImage("a.png", (Label(((10, 5), (30, 5), (30, 15), (10, 15)), "ab"),))])
    assert textspot("data", "turn", tmp_path, tmp_path / "turned", "--angle", 90).returncode == 0
    (image,) = read_dataset(tmp_path / "turned").images
    assert image.words[0].polygon == ((35, 10), (35, 30), (25, 30), (25, 10))
    with Image.open(tmp_path / "turned" / image.image) as turned:
        assert turned.convert("L").point(lambda level: level > 128).getbbox() == (25, 10, 35, 30)
