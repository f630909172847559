import json
import os
import shutil

import numpy as np
import pypdf
import pytest
from pictures import sign
from PIL import Image

from textspot import __version__
from textspot.core.model_folder import SHIPPED
from textspot.data.dataset import Label, LabelledImage, write_labels


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos/more").mkdir(parents=True)
    sign("North").save(tmp_path / "photos/a.png")
    sign("Café").save(tmp_path / "photos/more/a.JPG")
    (tmp_path / "photos/.DS_Store").write_bytes(b"junk")
    return tmp_path


def assert_one_line(done, message):
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert message in line


def test_version(textspot):
    assert textspot("--version").stdout == f"textspot {__version__}\n"


def test_one_file_prints_only_its_text_in_utf8(textspot, photos):
    done = textspot("read", "photos/more/a.JPG", cwd=photos, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stdout, done.stderr) == (0, "Café\n", "")


def test_a_folder_prints_each_file_under_its_name(textspot, photos):
    done = textspot("read", "photos", cwd=photos)
    assert (done.stdout, done.stderr) == ("==> photos/a.png <==\nNorth\n==> photos/more/a.JPG <==\nCafé\n", "")


def test_jsonl_keeps_order_and_names_and_agrees_with_python(textspot, photos, spotter):
    names = ["photos/more/a.JPG", "./photos//a.png"]
    lines = textspot("read", *names, "--format", "jsonl", cwd=photos).stdout.splitlines()
    assert list(map(json.loads, lines)) == [{"image": name} | spotter(photos / name).to_dict() for name in names]


def test_drawings_of_files_with_one_name_are_both_kept(textspot, photos):
    assert textspot("read", "photos", "--draw", "drawn", cwd=photos).returncode == 0
    assert sorted(os.listdir(photos / "drawn")) == ["a-2.words.png", "a.words.png"]
    assert (np.asarray(Image.open(photos / "drawn/a.words.png")) == (0, 230, 118)).all(axis=2).sum() > 300


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone.jpg", "gone.jpg: No such file"), ("notes.png", "notes.png: not a JPEG"), ("empty", "empty: there are no")],
)
def test_a_bad_path_is_named_and_the_rest_are_read(textspot, photos, name, message):
    (photos / "notes.png").write_text("not a picture")
    (photos / "empty").mkdir()
    done = textspot("read", name, "photos/a.png", cwd=photos)
    assert_one_line(done, message)
    assert done.stdout.endswith("North\n")


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.json", None, "not a model folder"),
        ("model.json", lambda data: data[:50], "damaged"),
        ("model.json", lambda data: b"[]", "damaged"),
        ("model.json", lambda data: data.replace(b'"alphabet": " ', b'"alphabet": "'), "damaged"),
        ("model.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 2, "new": 0'), "Upgrade"),
        ("reader.onnx", None, "reader.onnx: No such file"),
        ("reader.onnx", lambda data: data[:1000], "damaged"),
        ("detector.onnx", lambda data: data[:-99999] + bytes(9) + data[-99990:], "damaged"),
    ],
)
def test_a_bad_model_folder_gets_one_line(textspot, photos, file, change, message):
    path = shutil.copytree(SHIPPED, photos / "model") / file
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    assert_one_line(textspot("read", "photos/a.png", "--model", "model", cwd=photos), message)


def test_pages_before_a_bad_one_are_kept_and_it_is_named(textspot, tmp_path):
    sign("North").save(tmp_path / "a.pdf", resolution=200)
    writer = pypdf.PdfWriter(clone_from=tmp_path / "a.pdf")
    writer.add_blank_page(14400, 7200)
    writer.write(tmp_path / "a.pdf")
    done = textspot("read", "a.pdf", "--draw", "drawn", cwd=tmp_path)
    assert_one_line(done, "a.pdf: page 2: 40000×20000 is over the limit")
    assert (done.stdout, os.listdir(tmp_path / "drawn")) == ("North\n", ["a.words.png"])
    assert textspot("read", "a.pdf", "--output", "out", cwd=tmp_path).returncode == 1
    assert [path.name for path in (tmp_path / "out").glob("a*")] == ["a.pdf.txt.partial"]


def test_eval_gives_the_same_with_and_without_predictions(textspot, photos):
    box = ((170, 95), (310, 95), (310, 145), (170, 145))
    images = [LabelledImage("a.png", (Label(box, "NORTH"),)), LabelledImage("more/a.JPG", (Label(box, "Tea"),))]
    write_labels(photos / "photos", images)
    (photos / "read.jsonl").write_text(textspot("read", "photos", "--format", "jsonl", cwd=photos).stdout, "utf-8")
    given, own = (textspot("eval", "photos", *rest, "--json", cwd=photos).stdout for rest in (["read.jsonl"], []))
    assert given == own
    assert (json.loads(own)["detection"]["f"], json.loads(own)["end_to_end"]["f"]) == (1, 0.5)


def test_eval_names_missing_labels(textspot, tmp_path):
    assert_one_line(textspot("eval", tmp_path), "labels.jsonl: No such file")
