import numpy as np
import pytest
import torch
from torch.nn import functional as F

from textspot.core import ribbon
from textspot.core.alphabet import Alphabet
from textspot.core.compact import CompactSettings
from textspot.core.geometry import box_corners
from textspot.data.scene import Outlines
from textspot.models.compact.detector import Detector
from textspot.models.compact.loss import DetectorLoss, ReaderLoss
from textspot.models.compact.reader import Reader
from textspot.models.compact.targets import detector_targets
from textspot.models.layers.depthwise import DepthwiseConv2d

ALPHABET = Alphabet()


def detector_batch(boxes, ignored=()):
    words = ribbon.from_quads(np.reshape(boxes, (-1, 4, 2)))
    targets = detector_targets(Outlines(words, ("a",) * len(words), np.ones(len(words), bool), ignored), 64)
    return {key: torch.from_numpy(np.stack([value] * 2)) for key, value in targets.items()}


def reader_batch(text, loose):
    classes = torch.tensor([ALPHABET.encode(text)], dtype=torch.int64)
    return {"classes": classes, "lengths": torch.tensor([len(text)]), "loose": torch.tensor([loose])}


@pytest.mark.parametrize(("size", "stride"), [(5, 1), (5, 2), (3, 2)])
@pytest.mark.parametrize("shape", [(8, 12), (7, 9), (2, 2)])
def test_depthwise_gradients_are_pytorchs(size, stride, shape):
    torch.manual_seed(0)
    layer, features = DepthwiseConv2d(6, size, stride), torch.randn(3, 6, *shape, requires_grad=True)
    outputs = layer(features), F.conv2d(features, layer.weight, None, stride, size // 2, groups=6)
    ours, theirs = (torch.autograd.grad(output.sin().sum(), (features, layer.weight)) for output in outputs)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


def test_gradients_reach_every_parameter():
    torch.manual_seed(0)
    detector, reader = Detector(CompactSettings()), Reader(CompactSettings(), ALPHABET)
    terms = DetectorLoss()(detector(torch.randn(2, 3, 64, 64)), detector_batch([box_corners(5, 5, 60, 25)]))
    terms |= ReaderLoss(ALPHABET)(reader(torch.randn(1, 1, 32, 48)), reader_batch("Hi", False))
    sum(terms.values()).backward()
    assert all(parameter.grad.any() for network in (detector, reader) for parameter in network.parameters())


def test_a_batch_without_words_has_a_finite_loss_and_ignored_regions_teach_nothing():
    core, geometry = torch.zeros(2, 1, 32, 32, requires_grad=True), torch.zeros(2, 7, 16, 16)
    loss = sum(DetectorLoss()((core, geometry), detector_batch([], (box_corners(0, 0, 30, 64),))).values())
    loss.backward()
    assert loss.isfinite()
    assert not core.grad[..., :14].any()
    assert (core.grad[..., 17:] > 0).all()


@pytest.mark.parametrize(
    ("label", "loose", "right"),
    [("CAFES", True, True), ("CAFES", False, False), ("CAKES", True, False), ("Café's", False, True)],
)
def test_a_loose_label_forgives_only_case_accents_and_punctuation(label, loose, right):
    logits = 30.0 * F.one_hot(torch.tensor([ALPHABET.encode("Café's")]), ALPHABET.class_count)
    loss = sum(ReaderLoss(ALPHABET)(logits, reader_batch(label, loose)).values())
    assert loss < 0.01 if right else loss > 1
