import numpy as np
import pytest
import torch

from textspot.core.geometry import box_corners
from textspot.models.layers import boxes


def test_the_notations_convert_both_ways():
    corners, centred = torch.tensor([[1.0, 2, 5, 10]]), torch.tensor([[3.0, 6, 4, 8]])
    assert torch.equal(boxes.xyxy_to_cxcywh(corners), centred)
    assert torch.equal(boxes.cxcywh_to_xyxy(centred), corners)


def test_overlaps_of_every_pair():
    first = torch.tensor([[0.0, 0, 2, 2]])
    second = torch.tensor([[0.0, 0, 2, 2], [1, 1, 3, 3], [4, 0, 6, 2]])
    assert boxes.iou(first[:, None], second)[0].tolist() == pytest.approx([1, 1 / 7, 0])
    assert boxes.giou(first[:, None], second)[0].tolist() == pytest.approx([1, 1 / 7 - 2 / 9, -1 / 3])


def test_empty_boxes_have_a_finite_overlap_and_gradient():
    point = torch.ones(4, requires_grad=True)
    overlap = boxes.giou(point, torch.ones(4))
    overlap.backward()
    assert overlap == 0
    assert point.grad.isfinite().all()


def test_a_box_is_ignored_when_most_of_it_lies_in_one_region():
    regions = [box_corners(0, 0, 10, 10), box_corners(10, 0, 20, 10)]
    candidates = torch.tensor([[1.0, 1, 3, 3], [2, 7, 4, 12], [2, 8, 4, 13], [8, 8, 12, 11], [30, 30, 31, 31]])
    assert boxes.in_ignored(candidates, regions).tolist() == [True, True, False, False, False]
    assert not boxes.in_ignored(candidates, []).any()


def test_a_slanted_region_covers_its_own_box_but_not_that_boxs_corners():
    slanted = np.array([[0, 2], [2, 0], [20, 18], [18, 20]])
    candidates = torch.tensor([[[0.0, 0, 20, 20], [15, 0, 19, 4], [9, 9, 11, 11]]])
    assert boxes.in_ignored(candidates, [slanted]).tolist() == [[True, False, True]]
