import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scoring.scenes import judged, word

from textspot import LabelError
from textspot.core.geometry import shapes_of
from textspot.scoring.outlines import Outlines
from textspot.scoring.tally import Tally

# On so small a grid, edges often touch, coincide and cross.
grid_polygons = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=6)


@st.composite
def stars(draw):
    random = np.random.default_rng(draw(st.integers(0, 999)))
    count = draw(st.sampled_from([4, 5, 14, 30, 70]))
    points = random.uniform(1, 5, count) * np.exp(1j * np.sort(random.uniform(0, 2 * np.pi, count)))
    return (np.stack([points.real, points.imag], axis=1)[:: draw(st.sampled_from([1, -1]))] + 2).tolist()


@given(st.lists(grid_polygons | stars(), min_size=1, max_size=10))
def test_areas_and_validity_agree_with_shapely(polygons):
    outlines, shapes = Outlines(polygons), shapes_of(list(map(np.array, polygons)))
    first, second = np.indices((len(polygons),) * 2).reshape(2, -1)
    expected = shapely.area(shapely.intersection(shapes[first], shapes[second]))
    assert outlines.shared_areas(first, outlines, second) == pytest.approx(expected, abs=1e-9)
    assert outlines.areas == pytest.approx(shapely.area(shapes), abs=1e-9)
    assert outlines.valid.tolist() == [len(set(map(tuple, p))) > 2 and shapely.Polygon(p).is_valid for p in polygons]


def test_a_crowded_page_is_matched_whole():
    words = [word("a", 120 * (index % 30), top=12 * (index // 30)) for index in range(1100)]
    assert judged(words, words[::-1], "plain").end_to_end == Tally(1100, 1100, 1100)


@pytest.mark.parametrize("polygon", [[], [(0, 0), (1, float("nan")), (2, 0)], [(0, 0, 0)] * 4])
def test_a_malformed_polygon_is_refused(polygon):
    with pytest.raises(LabelError, match="pairs of finite numbers"):
        Outlines([polygon])
