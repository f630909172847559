import unicodedata

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import features

from textspot import TrainingError
from textspot.core import ribbon
from textspot.core.alphabet import LATIN
from textspot.synth.backgrounds import Backgrounds
from textspot.synth.fonts import Fonts
from textspot.synth.languages import letters
from textspot.synth.scenes import draw_scene
from textspot.synth.strips import StripMaker
from textspot.synth.writing import Writing


def blocks(folder, characters):
    """A font that draws a square for each of the characters."""
    square, builder = TTGlyphPen(None), FontBuilder(1000)
    square.moveTo((100, 0))
    for corner in ((100, 700), (800, 700), (800, 0)):
        square.lineTo(corner)
    square.closePath()
    builder.setupGlyphOrder([".notdef", "block"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "block"))
    builder.setupGlyf(dict.fromkeys([".notdef", "block"], square.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "block"], (900, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Blocks", "styleName": "Regular"})
    builder.setupPost()
    builder.save(folder / "blocks.ttf")
    return Fonts([folder])


def scenes(writing, count=12):
    random = np.random.default_rng(0)
    return [draw_scene(random, writing, Backgrounds(), (320, 320), "signs").outlines for _ in range(count)]


@pytest.mark.parametrize(("language", "script"), [("ru", "CYRILLIC"), ("el", "GREEK"), ("vi", "HORN")])
def test_a_language_is_drawn_in_its_own_letters(language, script):
    writing = Writing(languages={language: 1})
    text = "".join(text for outlines in scenes(writing) for text in outlines.texts)
    assert sum(script in unicodedata.name(character) for character in text) > 5
    assert set(text) <= writing.characters | set(LATIN)


def test_chinese_is_drawn_by_the_line_and_in_columns_with_the_glyphs_that_there_are(tmp_path):
    known = letters("zh")[:600]
    writing = Writing(blocks(tmp_path, known), {"zh": 1})
    drawn = scenes(writing, 25)
    texts = [text for outlines in drawn for text in outlines.texts]
    assert set("".join(texts)) <= set(known)
    assert max(map(len, texts)) > 4
    chords = np.concatenate([ribbon.chord(outlines.ribbons) for outlines in drawn])
    assert (chords[:, 1] > 3 * np.abs(chords[:, 0])).mean() > 0.08
    draw = StripMaker(np.random.default_rng(0), writing, Backgrounds())
    assert set("".join(draw()[1] for _ in range(40))) <= set(known)


@pytest.mark.skipif(not features.check("raqm"), reason="needs FriBiDi, for Pillow to join letters")
def test_a_script_whose_letters_join_is_drawn(tmp_path):
    drawn = scenes(Writing(blocks(tmp_path, letters("hi")), {"hi": 1}), 3)
    assert any("DEVANAGARI" in unicodedata.name(text[0]) for outlines in drawn for text in outlines.texts)


def test_lines_are_labelled_whole():
    assert any(" " in text for outlines in scenes(Writing(by_line=True)) for text in outlines.texts)
    assert not any(" " in text for outlines in scenes(Writing()) for text in outlines.texts)


@pytest.mark.parametrize(
    ("language", "message"), [("ar", "right to left"), ("tlh", "no word list"), ("zh", "No font has the letters")]
)
def test_a_language_that_cannot_be_drawn_is_refused_by_cause(language, message):
    with pytest.raises(TrainingError, match=message):
        Writing(languages={language: 1})
