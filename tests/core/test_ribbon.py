import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.core import ribbon, strips
from textspot.core.geometry import box_corners, rotation, signed_area, transform

BOX = box_corners(10, 20, 110, 40)


def arch(top_points, bottom_points, sweep):
    """Clockwise from the top left, 30 tall."""

    def edge(radius, count):
        angles = np.linspace(-sweep / 2, sweep / 2, count)
        return radius * np.stack([np.sin(angles), -np.cos(angles)], axis=1)

    return np.concatenate([edge(150, top_points), edge(120, bottom_points)[::-1]])


@given(st.floats(-180, 180))
def test_a_box_keeps_its_corners_size_and_direction(angle):
    polygon = transform(BOX, rotation(angle))
    found, directed = ribbon.from_polygon(polygon, 5)
    assert directed
    assert ribbon.to_polygon(found) == pytest.approx(polygon)
    assert (ribbon.length(found), ribbon.height(found)) == pytest.approx((100, 20))


@given(st.integers(3, 8), st.integers(3, 8), st.floats(0.8, 2.5), st.integers(0, 15), st.booleans())
def test_edges_are_found_from_any_count_start_and_winding(top, bottom, sweep, start, backward):
    polygon = arch(top, bottom, sweep)
    found, _ = ribbon.from_polygon(np.roll(polygon[::-1] if backward else polygon, start, axis=0), 6)
    if ribbon.chord(found)[0] < 0:  # starting at the bottom right is how an upside-down word is labelled
        found = ribbon.turned_over(found)
    assert found[[0, 0, 1, 1], [0, -1, -1, 0]] == pytest.approx(polygon[[0, top - 1, top, -1]])
    assert signed_area(ribbon.to_polygon(found)) > 0


@pytest.mark.parametrize("start", range(5))
def test_a_rounded_corner_is_part_of_the_end_and_not_of_an_edge(start):
    polygon = np.array([[0.0, 0], [100, 0], [104, 16], [99, 30], [0, 30]])
    found, _ = ribbon.from_polygon(np.roll(polygon, start, axis=0), 4)
    assert np.sort(found[..., 1], axis=0) == pytest.approx(np.array([[0] * 13, [30] * 13]))


def test_a_tall_box_of_many_letters_reads_downward_as_a_guess():
    found, directed = ribbon.from_polygon(box_corners(0, 0, 20, 100), 6)
    assert not directed
    assert ribbon.chord(found) == pytest.approx([0, 100])


def test_a_tall_box_of_one_letter_stays_upright():
    found, directed = ribbon.from_polygon(box_corners(0, 0, 20, 100), 1)
    assert directed
    assert ribbon.chord(found) == pytest.approx([20, 0])


@pytest.mark.parametrize("polygon", [BOX[:3], BOX[[0, 0, 1, 1]], np.array([[0.0, 0], [1, 1], [2, 2], [3, 3]])])
def test_a_polygon_without_two_ends_has_no_ribbon(polygon):
    assert ribbon.from_polygon(polygon, 3) is None


def test_a_section_can_reach_past_the_ends():
    part = ribbon.section(ribbon.from_quads(BOX), (0.5, 1.1), (-0.5, 1))
    assert ribbon.to_polygon(part) == pytest.approx(box_corners(60, 10, 120, 40))


def test_straightening_a_box_is_cropping_it():
    pixels = np.random.default_rng(0).integers(0, 256, (80, 120, 3), np.uint8)
    strip = strips.straighten(pixels, ribbon.from_quads(box_corners(10, 20, 74, 52)), 64)
    assert np.array_equal(strip, pixels[20:52, 10:74])


def test_a_strip_does_not_depend_on_polarity_and_keeps_colours_of_equal_brightness_apart():
    strip = np.full((32, 64, 3), (200, 0, 0), np.uint8)
    strip[10:22, ::4] = (0, 200, 0)
    plain, inverted = (strips.standardise(strips.principal_channel(s)) for s in (strip, 255 - strip))
    assert plain == pytest.approx(inverted, abs=1e-3)
    assert plain[16, 0] > 2
