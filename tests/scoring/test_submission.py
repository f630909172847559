import zipfile

import pytest
from scoring.scenes import images, word

from textspot import TextspotError
from textspot.data.dataset import Label, LabelledImage
from textspot.scoring import Lexicon, Options, write_submission

ROOF = Label(((0, 4), (50, 0), (100, 4), (100, 20), (0, 20)), "two\nlines")
ANTICLOCKWISE = Label(((1.9, 0), (1, 9), (20, 9), (20, 0)), "café, bar")
PREDICTIONS = [
    LabelledImage("test/img_1.jpg", (ANTICLOCKWISE, ROOF, word("unsure", score=0.1), word("flat", height=0))),
    LabelledImage("test/img_2.jpg", ()),
]


def entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_icdar_takes_clockwise_quadrilaterals(tmp_path):
    assert write_submission(tmp_path / "a.zip", PREDICTIONS, "icdar2015") == {"low_score": 1, "invalid_polygon": 1}
    lines = "1,0,20,0,20,9,1,9,caf, bar\n0,0,100,0,100,20,0,20,two lines\n"
    assert entries(tmp_path / "a.zip") == {"res_img_1.txt": lines, "res_img_2.txt": ""}


def test_the_curved_benchmarks_keep_every_point(tmp_path):
    write_submission(tmp_path / "a.zip", PREDICTIONS, "vintext")
    lines = "1,9,20,9,20,0,1,0,####café, bar\n0,20,100,20,100,4,50,0,0,4,####two lines\n"
    assert entries(tmp_path / "a.zip") == {"img_1.txt": lines, "img_2.txt": ""}


def test_rects_is_one_text_file(tmp_path):
    write_submission(tmp_path / "a.txt", images([word("北京")], []), "rects")
    assert (tmp_path / "a.txt").read_text("utf-8") == "0.jpg\n0,0,100,0,100,10,0,10,北京\n1.jpg\n"


def test_a_lexicon_corrects_what_is_submitted(tmp_path):
    options = Options(lexicon=Lexicon(["Open"]))
    left_out = write_submission(tmp_path / "a.zip", images([word("opem"), word("shut")]), "icdar2015", options)
    assert left_out["not_in_lexicon"] == 1
    assert entries(tmp_path / "a.zip") == {"res_0.txt": "0,0,100,0,100,10,0,10,Open\n"}


@pytest.mark.parametrize(
    ("predictions", "protocol", "message"),
    [
        (PREDICTIONS, "plain", "no submission layout"),
        (PREDICTIONS * 2, "rects", "named img_1"),
        ([], "rects", "no pred"),
        (PREDICTIONS, "rects", "is a .txt file"),
        (images([word("a", score=87)]), "icdar2015", "from 0 to 1"),
    ],
)
def test_what_cannot_be_submitted_leaves_no_file(tmp_path, predictions, protocol, message):
    with pytest.raises(TextspotError, match=message):
        write_submission(tmp_path / "a.zip", predictions, protocol)
    assert not list(tmp_path.iterdir())
