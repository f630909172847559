import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from textspot.core import geometry


def test_rotation_is_clockwise_on_the_screen():
    assert geometry.transform(np.array([1.0, 0.0]), geometry.rotation(90)) == pytest.approx([0, 1])


def test_up_for_rightward_text_is_toward_the_top_of_the_screen():
    assert geometry.upward(np.array([1.0, 0.0])) == pytest.approx([0, -1])


def test_clockwise_area_is_positive():
    box = geometry.box_corners(0, 0, 4, 3)
    assert (geometry.signed_area(box), geometry.signed_area(box[::-1])) == (12, -12)


@given(st.floats(-180, 180), st.floats(0.15, 3))
def test_warp_moves_pixels_where_transform_moves_points(angle, scale):
    pixels = np.zeros((400, 500), np.uint8)
    pixels[180:220, 280:320] = 255
    matrix = geometry.translation(100.3, 90.7) @ geometry.rotation(angle) @ geometry.scaling(scale, scale)
    moved = geometry.warp(pixels, matrix @ geometry.translation(-300, -200), 200, 200).astype(float)
    y, x = np.indices(moved.shape) + 0.5
    assert [(moved * x).sum() / moved.sum(), (moved * y).sum() / moved.sum()] == pytest.approx([100.3, 90.7], abs=0.2)


def test_shrinking_fine_stripes_gives_grey():
    stripes = np.tile(np.array([0, 255], np.uint8), (400, 200))
    assert np.abs(geometry.resize(stripes, 57, 57).astype(int) - 128).max() <= 1


def test_a_bow_tie_keeps_both_halves_and_a_line_has_no_area():
    shapes = geometry.shapes_of([np.array([[0, 0], [4, 4], [4, 0], [0, 4]]), np.array([[0, 0], [3, 3]])])
    assert shapely.area(shapes).tolist() == [8, 0]


@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=9), max_size=4))
def test_any_polygon_becomes_a_valid_shape(polygons):
    shapes = geometry.shapes_of([np.array(polygon) for polygon in polygons])
    assert len(shapes) == len(polygons)
    assert shapely.is_valid(shapes).all()
