import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from textspot.cli.app import app
from textspot.core.errors import TextspotError
from textspot.studies.layout import average_precision, for_layoutlm, for_layoutparser
from textspot.studies.layout_model import Page, Region
from textspot.studies.tesseract import tesseract_words


def region(left, right, kind="question", score=1.0):
    return Region(np.array([left, 0, right, 10.0]), kind, [], score)


def test_average_precision_counts_overlap_class_and_rank():
    truth = [[region(0, 100), region(200, 300, "answer")]]
    loose = average_precision(truth, [[region(0, 62), region(500, 600, "answer"), region(200, 300, "answer", 0.5)]])
    assert loose.pop("classes") == pytest.approx({"question": 0.3, "answer": 0.5})  # IoU 0.62 passes 3 of 10 bars
    assert loose == pytest.approx({"ap": 0.4, "ap50": 0.75, "ap75": 0.25})
    assert average_precision(truth, [[]])["ap"] == 0


def test_words_are_exported_in_each_tools_form():
    page = Page(["Date"], np.array([[50.0, 10, 250, 30]]), (200, 100))
    assert for_layoutlm(page) == {"words": ["Date"], "boxes": [[250, 100, 1000, 300]]}
    (block,) = for_layoutparser(page)["blocks"]
    assert block == {"x_1": 50, "y_1": 10, "x_2": 250, "y_2": 30, "block_type": "rectangle", "text": "Date", "id": 0}


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_a_tesseract_without_its_language_data_gives_its_own_reason(monkeypatch, tmp_path):
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    with pytest.raises(TextspotError, match="traineddata"):
        tesseract_words(np.zeros((40, 40, 3), np.uint8))


def test_better_words_give_better_regions(real_data, tmp_path):
    for split, count in (("train", 12), ("val", 2)):
        (tmp_path / split).mkdir()
        for name in ("images", "annotations"):
            (tmp_path / split / name).symlink_to(real_data / "funsd" / split / name)
        lines = (real_data / "funsd" / split / "labels.jsonl").read_text("utf-8").splitlines()[:count]
        (tmp_path / split / "labels.jsonl").write_text("\n".join(lines), "utf-8")
    halved = (record | {"words": record["words"][::2]} for record in map(json.loads, lines))
    (tmp_path / "half.jsonl").write_text("\n".join(map(json.dumps, halved)))
    arguments = [tmp_path / "train", tmp_path / "val", "--predictions", tmp_path / "half.jsonl", "--export", tmp_path]
    scores = json.loads(CliRunner().invoke(app, ["study", "layout", "--json", *map(str, arguments)]).stdout)
    assert scores["true words"]["ap"] > scores[str(tmp_path / "half.jsonl")]["ap"] > 0
    assert scores["textspot"]["ap50"] > 0
    assert len((tmp_path / "2-textspot.layoutlmv3.jsonl").read_text().splitlines()) == 2
