"""The detector's targets, given back as its output, must give the labels back."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.core import ribbon
from textspot.core.geometry import box_corners, lengths, rotation, transform, translation
from textspot.data.scene import Outlines
from textspot.models.compact.targets import detector_targets
from textspot.reading.compact.outlines import Outline, chances_at_ends, find_outlines
from textspot.reading.compact.pieces import possible_words
from textspot.synth.bends import STRAIGHT, Arc, Wave


def recovered(labels):
    targets = detector_targets(Outlines(labels, ("word",) * len(labels), np.ones(len(labels), bool)), 384)
    core = np.clip(targets["core"], 0.01, 0.99)
    return list(map(Outline, *find_outlines(np.log(core / (1 - core)), targets["geometry"].transpose(2, 0, 1))))


@given(
    st.sampled_from(
        [(STRAIGHT, 30), (STRAIGHT, 200), (Arc(90), 160), (Arc(-90), 160), (Arc(70), 320), (Wave(10, 0.025), 240)]
    ),
    st.floats(-180, 180),
    st.floats(20, 40),
)
def test_a_word_of_any_shape_and_angle_comes_back_the_right_way_up(shape, angle, height):
    bend, length = shape
    flat = ribbon.from_quads(box_corners(-length / 2, -height / 2, length / 2, height / 2))
    label = np.stack(bend.forward(flat[..., 0], flat[..., 1]), axis=-1)
    label = transform(label, translation(192, 192) @ rotation(angle))
    (outline,) = recovered(label[None])
    assert lengths(outline.ribbon - label).mean() < 0.12 * height
    assert outline.upness > 0.8


def test_words_that_touch_stay_apart_and_have_four_points():
    boxes = np.array([box_corners(x, y, x + 60, y + 14) for y in (20, 34) for x in (20, 80)])
    polygons = [ribbon.to_polygon(outline.ribbon) for outline in recovered(ribbon.from_quads(boxes))]
    assert np.array(polygons) == pytest.approx(boxes, abs=1.5)


@pytest.mark.parametrize(("trace", "sizes"), [(0.2, [2, 1]), (0.01, [1, 1, 1])])
def test_a_trace_of_core_between_neighbours_makes_them_possible_pieces(trace, sizes):
    boxes = np.array([box_corners(x, 20, x + 60, 40) for x in (20, 84, 148)])
    targets = detector_targets(Outlines(ribbon.from_quads(boxes), ("word",) * 3, np.ones(3, bool)), 256)
    core = np.clip(targets["core"], 0.01, 0.99)
    core[13:17, 35:47] = np.maximum(core[13:17, 35:47], trace)
    logits = np.log(core / (1 - core))
    found = find_outlines(logits, targets["geometry"].transpose(2, 0, 1))
    outlines = list(map(Outline, *found, chances_at_ends(found[0], logits)))
    assert list(map(len, possible_words(outlines))) == sizes
