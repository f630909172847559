import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.core import ribbon as ribbons
from textspot.core.geometry import box_corners
from textspot.data.scene import Outlines, Scene
from textspot.training.augment import augment, crop_between_words
from textspot.training.recipe import Augmentation

seeds = st.integers(0, 10**6)


def scene_of_blocks(random):
    """Black, with a white block for each word."""
    pixels, boxes = np.zeros((200, 300, 3), np.uint8), []
    for _ in range(random.integers(1, 6)):
        (x, y), (width, height) = random.integers((240, 170)), random.integers(14, (60, 30))
        pixels[y : y + height, x : x + width] = 255
        boxes.append(box_corners(x, y, x + width, y + height))
    texts = tuple(map(str, range(len(boxes))))
    return Scene(pixels, Outlines(ribbons.from_quads(np.array(boxes)), texts, np.ones(len(boxes), bool)))


@given(seeds)
def test_a_crop_keeps_a_word_and_cuts_none(seed):
    random = np.random.default_rng(seed)
    scene = scene_of_blocks(random)
    crop = crop_between_words(random, scene)
    assert crop.outlines.texts
    labelled = np.zeros(crop.pixels.shape[:2], bool)
    for ribbon, text in zip(crop.outlines.ribbons, crop.outlines.texts, strict=True):
        assert np.ptp(ribbon, axis=(0, 1)) == pytest.approx(np.ptp(scene.outlines.ribbons[int(text)], axis=(0, 1)))
        (left, top), (right, bottom) = ribbon[0, 0].round().astype(int), ribbon[1, -1].round().astype(int)
        labelled[top:bottom, left:right] = True
    np.testing.assert_array_equal(labelled, crop.pixels[..., 0] > 0)


@given(seeds, st.booleans())
def test_outlines_follow_the_picture(seed, crop_first):
    random = np.random.default_rng(seed)
    changes = Augmentation(
        short_sides=(160, 224), longest_side=400, colour_share=1, turn_share=0.5, crop_share=0.5, crop_first=crop_first
    )
    scene = augment(random, scene_of_blocks(random), changes)
    assert min(scene.pixels.shape[:2]) in (160, 224) or max(scene.pixels.shape) == 400
    x, y = ribbons.centre_line(scene.outlines.ribbons)[:, 3:-3].astype(int).T
    assert (scene.pixels[y, x] >= scene.pixels.max() - 25).all()
