"""The result formats, checked by readers that we did not write."""

import csv
import io
import json
import shutil
import subprocess
import sys
import types
import zipfile
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from lxml import etree, html
from pictures import arc, encoded, sign
from PIL import Image

from textspot import ImageError, Line, OptionError, Result, Word, export, word_crops
from textspot.core.geometry import box_corners, rotation, transform

TEXTS = ["=1+1", "<b>", "a&b", '"Phở"', "-5", "@home", "(x\\"]
BLANK = Image.new("RGB", (600, 800), "white")


def placed(text, centre, angle=0):
    corners = transform(box_corners(-60, -15, 60, 15), rotation(angle)) + centre
    return Word(text, 0.9, tuple(map(tuple, corners.round(1).tolist())), angle)


def result_of(*words):
    return Result(tuple(Line((word,)) for word in words), *BLANK.size)


HOSTILE = result_of(*(placed(text, (200, 50 + 60 * row)) for row, text in enumerate(TEXTS)))


def run_tool(name, *arguments):
    command = [sys.executable, "-X", "utf8", Path(sys.executable).with_name(name), *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True)


def test_csv_has_a_row_for_each_word_and_no_formula():
    rows = list(csv.DictReader(io.StringIO(export(BLANK, HOSTILE, "csv", name="=cmd.png").decode())))
    assert [row["text"] for row in rows] == ["'=1+1", "<b>", "a&b", '"Phở"', "'-5", "'@home", "(x\\"]
    assert [rows[0][key] for key in ("image", "left", "top", "width", "height")] == [
        "'=cmd.png",
        "140",
        "35",
        "120",
        "30",
    ]
    assert json.loads(rows[0]["polygon"]) == [[140, 35], [260, 35], [260, 65], [140, 65]]


def test_hocr_passes_the_checker_and_keeps_text_as_text(tmp_path):
    (tmp_path / "a.hocr").write_bytes(content := export(BLANK, HOSTILE, "hocr", name='a"; bbox\x01.png'))
    verdicts = run_tool("hocr-check", tmp_path / "a.hocr").stderr.splitlines()
    assert len(verdicts) > len(TEXTS)
    assert all(verdict.startswith("ok") for verdict in verdicts)
    for tree in (etree.fromstring(content), html.fromstring(content)):
        words = tree.xpath("//*[@class='ocrx_word']")
        assert [word.text for word in words] == TEXTS
        assert words[0].get("title").startswith("bbox 140 35 260 65; x_wconf 90")


def test_alto_is_parsed_and_keeps_text_as_text(tmp_path):
    (tmp_path / "a.xml").write_bytes(content := export(BLANK, HOSTILE, "alto", name="<a>.png"))
    assert run_tool("alto-tools", tmp_path / "a.xml", "--text").stdout.split() == TEXTS
    first = etree.fromstring(content).find(".//{*}String")
    assert [float(first.get(key)) for key in ("HPOS", "VPOS", "WIDTH", "HEIGHT", "WC")] == [140, 35, 120, 30, 0.9]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_pdftotext_finds_each_word_in_its_place():
    angles = [0, 3, 30, 90, 135, 180, -60]
    centres = [(150 + 300 * (n % 2), 100 + 180 * (n // 2)) for n in range(len(TEXTS))]
    content = export(BLANK, result_of(*map(placed, TEXTS, centres, angles)), "pdf")
    done = subprocess.run(["pdftotext", "-bbox", "-r", "200", "-", "-"], input=content, capture_output=True)
    assert done.stderr == b""
    found = {
        word.text: [(float(word.get(f"{axis}Min")) + float(word.get(f"{axis}Max"))) / 2 for axis in "xy"]
        for word in etree.fromstring(done.stdout).iter("{*}word")
    }
    assert found.keys() == set(TEXTS)
    for text, centre, angle in zip(TEXTS, centres, angles, strict=True):
        # Poppler's boxes are level, and it hangs a slanting word's from one end.
        assert found[text] == pytest.approx(centre, abs=50 if 10 < angle % 90 < 80 else 4)


def test_hidden_text_follows_a_turned_word():
    word = placed("WORD", (300, 400), 30)
    page = pypdfium2.PdfDocument(export(BLANK, result_of(word), "pdf"))[0]
    matrix = next(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT])).get_matrix()
    assert np.degrees(np.arctan2(-matrix.b, matrix.a)) == pytest.approx(30, abs=0.5)


def test_a_pdf_shows_each_picture_and_hides_its_text(spotter):
    source = encoded(sign("First"), "TIFF", save_all=True, append_images=[sign("Second")])
    pages = list(pypdfium2.PdfDocument(export(source, spotter.pages(source), "pdf")))
    assert [page.get_textpage().get_text_bounded().strip() for page in pages] == ["First", "Second"]
    shown = np.asarray(pages[1].render(200 / 72).to_pil().convert("RGB"), float)[:240, :480]
    assert np.abs(shown - np.asarray(sign("Second"))).mean() < 2


def test_a_scanned_pdf_keeps_its_size(spotter):
    source = encoded(sign("Scan"), "PDF", resolution=600)
    assert pypdfium2.PdfDocument(export(source, spotter(source), "pdf"))[0].get_size() == pytest.approx(
        (57.6, 28.8), 1e-3
    )


@pytest.mark.parametrize("form", ["text", "jsonl", "csv", "hocr", "alto", "pdf", "crops", "drawings"])
def test_a_result_without_words_is_written(form):
    assert bool(export(BLANK, result_of(), form)) == (form != "text")


def test_a_curved_words_crop_is_straight_and_reads_the_same(spotter):
    (crop,) = word_crops(arc("RESTAURANT"), spotter(arc("RESTAURANT")))
    (word,) = spotter(crop).words
    assert (word.text, len(word.polygon)) == ("RESTAURANT", 4)


def test_text_never_becomes_a_path():
    archive = zipfile.ZipFile(io.BytesIO(export(BLANK, result_of(placed("../x", (99, 99))), "crops", name="../a.png")))
    assert archive.namelist() == ["a.crops/words.csv", "a.crops/0001.png"]


def test_a_wrong_format_or_picture_is_refused():
    with pytest.raises(OptionError, match="no format 'docx'"):
        export(BLANK, HOSTILE, "docx")
    with pytest.raises(ImageError, match="not the 600×800 picture"):
        export(sign("a"), HOSTILE, "pdf")


def test_a_notebook_shows_the_picture_and_text_as_text(spotter, monkeypatch):
    assert html.fromstring(HOSTILE._repr_html_()).find("pre").text.split() == TEXTS
    assert spotter(sign("North")).preview is None
    monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    result = spotter(sign("North"))
    assert html.fromstring(result._repr_html_()).find("img").get("src") == result.preview
