import numpy as np
import pytest
from pictures import sign

from textspot.core import ribbon
from textspot.core.geometry import box_corners, unit
from textspot.core.model_folder import SHIPPED, read_model
from textspot.data.dataset import Dataset, Label, LabelledImage
from textspot.data.photos import Photos
from textspot.training.directions import direction_settler

BOX = box_corners(200, 215, 280, 265)


def settled(folder, text, turn, polygons, model):
    sign("", (480, 480)).save(folder / "two.tif", save_all=True, append_images=[sign(text, (480, 480)).rotate(turn)])
    labels = tuple(Label(tuple(map(tuple, polygon)), text) for polygon in polygons)
    dataset = Dataset(folder, (LabelledImage("two.tif", labels, page=2),))
    return Photos.prepare(lambda: [dataset], folder / "cache", amend=direction_settler(model))[0].outlines


def test_anticlockwise_labels_teach_the_reader(tmp_path):
    outlines = settled(tmp_path, "Tea", 0, [BOX[[0, 3, 2, 1]]], None)
    assert outlines.directed.all()
    assert unit(ribbon.chord(outlines.ribbons[0])) == pytest.approx([1, 0])


@pytest.mark.parametrize("text", ["Tea", "GE"])
def test_a_box_reads_the_right_way_from_any_start_and_winding(tmp_path, text):
    polygons = [np.roll(BOX[::step], start, axis=0) for step in (1, -1) for start in range(4)]
    outlines = settled(tmp_path, text, 0, polygons, read_model(SHIPPED))
    assert outlines.directed.all()
    assert unit(ribbon.chord(outlines.ribbons)) == pytest.approx(np.array([[1, 0]] * 8))


def test_a_word_that_really_is_upside_down_stays_so(tmp_path):
    outlines = settled(tmp_path, "Tea", 180, [np.roll(BOX, 2, axis=0)], read_model(SHIPPED))
    assert unit(ribbon.chord(outlines.ribbons[0])) == pytest.approx([-1, 0])
