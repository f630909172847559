"""Scales, directions and layouts that trip other readers, with the shipped weights."""

import pytest
from pictures import arc, encoded, font, sign
from PIL import Image, ImageDraw

WORDS = "garden window silver market yellow bridge pocket winter orange castle simple travel".split()


def page(size, placed, text_size):
    picture = Image.new("RGB", size, "white")
    for corner, text in placed:
        ImageDraw.Draw(picture).text(corner, text, "black", font(text_size))
    return picture


@pytest.mark.parametrize("digit", "0123456789")
def test_a_lone_digit(spotter, digit):
    assert spotter(sign(digit, (320, 240), text_size=72)).text == digit


@pytest.mark.parametrize("digit", "0123456789")
def test_a_digit_that_fills_its_picture(spotter, digit):
    assert spotter(sign(digit, (40, 56), text_size=44)).text == digit


@pytest.mark.parametrize(("text", "text_size"), [("Platform", 20), ("OPEN", 64), ("Museum", 400)])
def test_a_tight_crop(spotter, text, text_size):
    left, top, right, bottom = font(text_size).getbbox(text)
    assert spotter(page((right - left + 2, bottom - top + 2), [((1 - left, 1 - top), text)], text_size)).text == text


@pytest.mark.xfail(reason="the shipped model joins or cuts a word in a few of the 60 lines")
def test_a_long_screenshot(spotter):
    lines = [f"{WORDS[row % 12]} {WORDS[(row * 5 + 1) % 12]} {row + 100}" for row in range(60)]
    picture = page((600, 12000), [((30, 20 + 200 * row), line) for row, line in enumerate(lines)], 16)
    assert spotter(picture).text.splitlines() == lines


def test_small_print_in_fifty_megapixels(spotter):
    picture = page((8660, 5774), [((700, 900), "best before June"), ((6900, 5100), "batch 40417")], 30)
    assert spotter(encoded(picture, "JPEG")).text == "best before June\nbatch 40417"


@pytest.mark.parametrize("text", ["6906", "9069", "1961", "806", "NOON", "pod"])
def test_upright_is_preferred_where_both_ways_fit(spotter, text):
    assert spotter(sign(text)).text == text


def test_a_page_that_is_upside_down_is_read(spotter):
    lines = [" ".join(WORDS[(row + 2 * place) % 12] for place in range(5)) for row in range(8)]
    picture = page((700, 420), [((30, 20 + 48 * row), line) for row, line in enumerate(lines)], 26).rotate(180)
    assert sum(word.text in WORDS for word in spotter(picture).words) >= 36


@pytest.mark.parametrize("text", ["NOW", "ON", "pod", "906"])
def test_a_word_that_reads_either_way_up_follows_the_others(spotter, text):
    lines = ["garden window", text, "silver market"]
    picture = page((420, 260), [((40, 30 + 70 * row), line) for row, line in enumerate(lines)], 40).rotate(180)
    assert spotter(picture).text.splitlines() == lines


@pytest.mark.parametrize("title", ["War and Peace", "Room 100"])
def test_a_spine_that_runs_against_the_others_keeps_its_words(spotter, title):
    picture = Image.new("RGB", (400, 480))
    for place, text in enumerate(["Silver garden", "Winter market", "Yellow bridge", title]):
        picture.paste(
            sign(text, (480, 100), text_size=40).rotate(90 if text == title else 270, expand=True), (100 * place, 0)
        )
    assert title in spotter(picture).text.splitlines()


def test_each_word_has_a_direction_of_its_own(spotter):
    picture = Image.new("RGB", (900, 300))
    for place, (text, angle) in enumerate([("Garden", 0), ("Market", 180), ("Bridge", 90)]):
        picture.paste(sign(text, (300, 300)).rotate(angle), (300 * place, 0))
    found = {word.text: round(word.angle_deg / 90) % 4 for word in spotter(picture).words}
    assert found == {"Garden": 0, "Market": 2, "Bridge": 3}


@pytest.mark.parametrize("text", ["HOTEL", "PARKING"])
def test_stacked_letters_read_downward(spotter, text):
    picture = Image.new("RGB", (240, 480), "white")
    for row, letter in enumerate(text):
        ImageDraw.Draw(picture).text((120, 70 + 50 * row), letter, "black", font(52), "mm")
    assert spotter(picture).text == text


def test_letters_that_begin_lines_do_not_make_a_column(spotter):
    lines = ["A garden", "B window", "C silver"]
    assert (
        spotter(page((300, 200), [((30, 30 + 40 * n), line) for n, line in enumerate(lines)], 34)).text.split("\n")
        == lines
    )


def test_digits_in_a_grid_stay_apart(spotter):
    cells = [((45 + 64 * (n % 5), 30 + 64 * (n // 5)), str((7 * n + 2) % 10)) for n in range(25)]
    picture = page((380, 380), cells, 36)
    for line in range(6):
        ImageDraw.Draw(picture).line([(24 + 64 * line, 24), (24 + 64 * line, 344)], "black")
        ImageDraw.Draw(picture).line([(24, 24 + 64 * line), (344, 24 + 64 * line)], "black")
    assert sorted(word.text for word in spotter(picture).words) == sorted(text for _, text in cells)


def test_columns_are_read_one_after_the_other(spotter):
    lines = [" ".join(WORDS[(row + step) % 12] for step in (0, 5, 7)) for row in range(12)]
    picture = page((760, 260), [((30 + 380 * (n // 6), 30 + 30 * (n % 6)), line) for n, line in enumerate(lines)], 20)
    assert spotter(picture).text.splitlines() == lines


def test_a_bullet_parts_words(spotter):
    assert [word.text for word in spotter(sign("WINE•BEER")).words if word.text != "•"] == ["WINE", "BEER"]


def test_words_on_a_curve_make_one_line(spotter):
    assert spotter(arc("FRESH FISH DAILY", text_size=40)).text == "FRESH FISH DAILY"


@pytest.mark.parametrize("ink", ["black", "white"])
def test_text_on_a_transparent_background(spotter, ink):
    assert spotter(encoded(sign("Welcome", ink=ink, paper=(0, 0, 0, 0), mode="RGBA"))).text == "Welcome"
