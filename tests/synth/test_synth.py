import shutil

import cv2
import numpy as np
import pytest
from fontTools import subset
from hypothesis import given
from hypothesis import strategies as st

from textspot import LabelError, TrainingError
from textspot.core import ribbon
from textspot.core.alphabet import Alphabet
from textspot.core.drawing import FONT_FILE
from textspot.core.geometry import rotation, signed_area, translation
from textspot.data.dataset import read_dataset
from textspot.scoring.plain import score
from textspot.synth.backgrounds import Backgrounds
from textspot.synth.bends import STRAIGHT, Arc, Wave
from textspot.synth.canvas import Canvas, Placement
from textspot.synth.fonts import Font, Fonts
from textspot.synth.scenes import draw_scene
from textspot.synth.strips import StripMaker
from textspot.synth.typeset import Voice, set_lines
from textspot.synth.write import write_dataset
from textspot.synth.writing import Writing

WRITING = Writing()
VOICE = Voice(Font(FONT_FILE), "en", str.upper, 24, 0, 0.6, False)


@given(st.sampled_from([STRAIGHT, Arc(90), Arc(-90), Wave(12, 0.03, 1)]), st.floats(-180, 180))
def test_all_ink_lies_inside_the_labels_and_fills_them(bend, angle):
    canvas = Canvas(np.zeros((480, 480, 3), np.uint8))
    block = set_lines(VOICE, [["NGUYỄN", "jumpy"]])
    surface, mask = canvas.add(Placement(block, translation(240, 240) @ rotation(angle), bend))
    surface[..., 0] = mask
    scene = canvas.finish(canvas.pixels)
    assert scene.outlines.texts == ("NGUYỄN", "jumpy")
    polygons = list(ribbon.boundary(scene.outlines.ribbons).round().astype(np.int32))
    inside, ink = cv2.fillPoly(np.zeros((480, 480), np.uint8), polygons, 1) > 0, scene.pixels[..., 0] > 128
    assert not ink[~inside].any()
    assert ink[inside].mean() > 0.15


@given(st.integers(0, 10**6), st.integers(64, 300), st.integers(64, 300))
def test_scenes_of_any_size_have_clockwise_labels_in_the_alphabet(seed, width, height):
    scene = draw_scene(np.random.default_rng(seed), WRITING, Backgrounds(), (width, height))
    assert (scene.pixels.shape, scene.pixels.dtype) == ((height, width, 3), np.uint8)
    assert all(text and Alphabet().covers(text) for text in scene.outlines.texts)
    assert all(signed_area(polygon) > 0 for polygon in ribbon.boundary(scene.outlines.ribbons))


def test_strips_leave_the_reader_a_step_for_each_character():
    draw = StripMaker(np.random.default_rng(0), WRITING, Backgrounds())
    for strip, text in (draw() for _ in range(300)):
        assert len(strip) == 32
        assert strip.shape[1] >= 4 * len(text)


def test_a_glyph_that_the_font_lacks_is_never_drawn(tmp_path):
    subset.main([str(FONT_FILE), "--text=ehtaxH ", f"--output-file={tmp_path / 'few.ttf'}"])
    voice = Voice(Font(tmp_path / "few.ttf"), "en", str.lower, 24, 0, 0.6, True)
    random = np.random.default_rng(0)
    assert set("".join(voice.say(random) for _ in range(30))) <= set("ehtaxH")


def test_a_language_beside_the_latin_mix_gets_only_fonts_with_its_letters(tmp_path):
    subset.main([str(FONT_FILE), "--text=EHTAX ", f"--output-file={tmp_path / 'capitals.ttf'}"])
    shutil.copy(FONT_FILE, tmp_path / "whole.ttf")
    writing, random = Writing(Fonts([tmp_path], packaged=False), {"latin": 6, "vi": 1}), np.random.default_rng(0)
    voices = [Voice.choose(random, writing) for _ in range(300)]
    assert {voice.font.path.stem for voice in voices if voice.language == "vi"} == {"whole"}


def test_a_folder_adds_fonts_and_a_bad_one_is_named(tmp_path):
    with pytest.raises(TrainingError, match=r"no \.ttf"):
        Fonts([tmp_path])
    shutil.copy(FONT_FILE, tmp_path / "NOTO.TTF")
    assert len(Fonts([tmp_path]).families) == len(WRITING.fonts.families) + 1
    (tmp_path / "bad.otf").write_text("not a font")
    with pytest.raises(TrainingError, match=r"bad\.otf"):
        Fonts([tmp_path])


@pytest.mark.parametrize("content", ["mixed", "strips"])
def test_the_seed_fixes_the_dataset_and_nothing_is_overwritten(tmp_path, content):
    def files(name, seed):
        write_dataset(tmp_path / name, WRITING, Backgrounds(), count=3, content=content, size_wh=(200, 200), seed=seed)
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.*"))]

    assert files("a", 1) == files("b", 1) != files("c", 2)
    with pytest.raises(LabelError, match="exists already"):
        files("a", 3)


def test_written_labels_say_what_the_pictures_show(tmp_path, spotter):
    write_dataset(tmp_path, WRITING, Backgrounds(), count=6, content="signs")
    dataset = read_dataset(tmp_path)
    assert score((image.words, spotter(dataset.path_of(image)).words) for image in dataset.images).end_to_end.f > 0.5
