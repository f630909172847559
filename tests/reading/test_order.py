import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textspot.core import ribbon
from textspot.core.geometry import box_corners, rotation, transform
from textspot.reading.order import Spotted, arrange
from textspot.synth.bends import Arc


def box(x, y, width=60):
    return ribbon.from_quads(box_corners(x, y, x + width, y + 20))


def texts(words):
    return [" ".join(word.text for word in line) for line in arrange(words)]


@given(st.floats(-180, 180), st.randoms())
def test_a_heading_then_two_columns_at_any_angle(angle, random):
    boxes = {"title": box(0, 0, 330)}
    for column, left in (("l", 0), ("r", 200)):
        boxes |= {f"{column}{row}{i}": box(left + 70 * i, 50 + 24 * row) for row in range(2) for i in range(2)}
    words = [Spotted(transform(outline, rotation(angle)), text, 1) for text, outline in boxes.items()]
    random.shuffle(words)
    assert texts(words) == ["title", "l00 l01", "l10 l11", "r00 r01", "r10 r11"]


def test_a_ring_of_words_is_one_line_with_each_word_once():
    flat = [box(70 * index, 0) for index in range(8)]
    ring = [np.stack(Arc(560 / 2 / np.pi).forward(f[..., 0], f[..., 1]), axis=-1) for f in flat]
    (line,) = texts([Spotted(outline, str(index), 1) for index, outline in enumerate(ring)])
    assert len(line) == 15
    assert line.replace(" ", "") in "01234567" * 2
