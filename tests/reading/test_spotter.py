"""Reading with the shipped weights."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from pictures import arc, encoded, font, sign
from PIL import Image, ImageDraw

from textspot import ImageError, Spotter
from textspot.core.geometry import box_corners, signed_area
from textspot.core.model_folder import SHIPPED, read_model, stored_files, write_model
from textspot.core.ribbon import from_quads
from textspot.data.dataset import read_dataset
from textspot.reading.compact.outlines import Outline
from textspot.scoring.plain import score


@pytest.mark.parametrize(
    "text", ["Open 24 hours", "Price: $19.99", "Café Zürich", "Phở bò Hà Nội", "Gate 6906", "Left\nRight"]
)
def test_reads_case_digits_punctuation_accents_and_lines(spotter, text):
    assert spotter(sign(text)).text == text


def test_a_straight_word_has_four_points_from_its_top_left(spotter):
    (word,) = spotter(sign("MARKET")).words
    left, top, right, bottom = ImageDraw.Draw(sign("")).textbbox((240, 120), "MARKET", font(48), "mm")
    assert np.array(word.polygon) == pytest.approx(
        np.array([[left, top], [right, top], [right, bottom], [left, bottom]]), abs=12
    )
    assert word.score > 0.8


@pytest.mark.parametrize("angle", [30, 90, 135, 180, -60, -90])
def test_reads_turned_words_and_gives_their_angle(spotter, angle):
    result = spotter(sign("Fresh Bakery", (420, 420)).rotate(-angle, Image.Resampling.BICUBIC, fillcolor="white"))
    assert result.text == "Fresh Bakery"
    for word in result.words:
        assert abs((word.angle_deg - angle + 180) % 360 - 180) < 6
        assert signed_area(np.array(word.polygon)) > 0


def test_reads_a_curved_word_and_follows_it(spotter):
    (word,) = spotter(arc("RESTAURANT")).words
    assert word.text == "RESTAURANT"
    top, bottom = np.split(np.linalg.norm(np.subtract(word.polygon, 220), axis=1), 2)
    assert len(top) > 2
    assert (top > 175).all()
    assert (bottom < 155).all()


@pytest.mark.parametrize(
    ("text", "size", "text_size"),
    [
        ("SALE", (1500, 600), 520),
        ("Exit", (90, 40), 30),
        ("small print here", (3000, 2000), 30),
        ("batch 40417", (3000, 2000), 24),
        ("one thin strip", (1400, 26), 18),
    ],
)
def test_scale_is_chosen_for_the_picture(spotter, text, size, text_size):
    assert spotter(sign(text, size, text_size=text_size)).text == text


def test_tiles_leave_no_word_cut_or_doubled(spotter):
    text = "\n".join(["the quick brown foxes jumped over seven lazy dogs while " * 4 + "sleeping"] * 5)
    words = [word.text for word in spotter(sign(text, (2400, 400), text_size=19)).words]
    assert words == text.split()


@pytest.mark.parametrize("size", [(1, 1), (300, 200), (1, 5000), (5000, 1)])
def test_a_blank_picture_gives_an_empty_result(spotter, size):
    result = spotter(Image.new("RGB", size, "white"))
    assert (result.words, result.lines, result.text, (result.width, result.height)) == ((), (), "", size)


def test_the_result_does_not_depend_on_threads_or_company(spotter):
    pictures = [sign("Open 24 hours"), arc("RESTAURANT"), sign("tiny words", (1600, 1200), text_size=18)] * 2
    alone = list(map(Spotter(threads=1), pictures))
    assert [pages[0] for pages in Spotter(threads=3).read_many(pictures)] == alone
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(spotter, pictures)) == alone


def test_read_many_gives_an_error_in_the_place_of_a_bad_source(spotter):
    first, second, third = spotter.read_many([sign("North"), b"junk", sign("South")])
    assert (first[0].text, type(second), third[0].text) == ("North", ImageError, "South")


def test_read_many_takes_each_picture_before_it_asks_for_the_next(spotter):
    def frames():
        buffer = np.empty((240, 480, 3), np.uint8)
        for text in ("North", "South", "West"):
            buffer[:] = sign(text)
            yield buffer

    assert [pages[0].text for pages in spotter.read_many(frames())] == ["North", "South", "West"]
    with pytest.raises(TypeError, match="a list"):
        next(spotter.read_many("a.png"))


@pytest.mark.parametrize(("by_line", "texts"), [(False, ["Open", "late"]), (True, ["Open late"])])
def test_a_model_of_lines_keeps_their_spaces(by_line, texts, tmp_path, monkeypatch):
    line = Outline(from_quads(box_corners(122, 97, 358, 150)), 0.9, 1)
    monkeypatch.setattr("textspot.reading.compact.spot.find_words", lambda *_: [line])
    model = read_model(SHIPPED)
    write_model(
        tmp_path, replace(model.info, settings=replace(model.info.settings, by_line=by_line)), stored_files(model)
    )
    assert [word.text for word in Spotter(tmp_path)(sign("Open late")).words] == texts


def test_a_model_can_end_words_at_hyphens(tmp_path):
    model = read_model(SHIPPED)
    settings = replace(model.info.settings, breaks_after="-")
    write_model(tmp_path, replace(model.info, settings=settings), stored_files(model))
    spotter, picture = Spotter(tmp_path), sign("555-0147 in/out", text_size=40)
    assert spotter.constrained(pattern=r"\d{3}-\d{4}")(picture).text == "555-0147"
    assert spotter.read_polygons(picture, [box_corners(80, 95, 400, 148)]).text == "555-0147 in/out"
    words = spotter(picture).words
    assert [word.text for word in words] == ["555-", "0147", "in/out"]
    assert words[0].polygon[1][0] == pytest.approx(words[1].polygon[0][0], abs=12)


def test_pages_are_numbered_from_one(spotter):
    document = encoded(sign("First"), "PDF", save_all=True, append_images=[sign("Second")], resolution=200)
    assert [(page.page, page.text) for page in spotter.pages(document)] == [(1, "First"), (2, "Second")]


@pytest.mark.parametrize(("name", "least"), [("total-text", 0.6), ("icdar2015", 0.48)])
def test_reads_real_photos(spotter, real_data, name, least):
    dataset = read_dataset(real_data / name / "val")
    results = spotter.read_many(map(dataset.path_of, dataset.images))
    scores = score((image.words, pages[0].words) for image, pages in zip(dataset.images, results, strict=True))
    assert scores.end_to_end.f >= least
