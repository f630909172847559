"""Backbones, heads, long words and crowded pictures."""

from dataclasses import replace

import numpy as np
import pytest
import timm
import torch

from textspot.core import ribbon as ribbons
from textspot.core.alphabet import Alphabet
from textspot.core.geometry import box_corners
from textspot.core.testr import ALPHABET, PRESETS
from textspot.data.dataset import Label, LabelledImage
from textspot.data.scene import Outlines
from textspot.models.family import Batch
from textspot.models.testr.backbones import IMAGENET_NAMES, Backbone
from textspot.models.testr.family import TESTRFamily
from textspot.reading.order import Spotted
from textspot.reading.testr.tiles import read_in_tiles

FAMILY = TESTRFamily()
WORD = Label(((20, 30), (80, 30), (80, 56), (20, 56)), "4071")


def losses(words=(WORD,), **changes):
    torch.manual_seed(0)
    network = FAMILY.build(replace(PRESETS["tiny"], **changes), Alphabet(ALPHABET))
    batch = Batch(torch.randn(1, 3, 70, 90), ((70, 90),), (Outlines.of(LabelledImage("", words)),))
    return network, FAMILY.losses(network, batch)


@pytest.mark.parametrize(
    "change",
    [
        {"backbone": "swin-t", "dilated_block": True},
        {"backbone": "vit-tiny"},
        {"outline": "bezier", "points": 8, "slots": 100},
        {"levels": 1},
    ],
    ids=str,
)
def test_each_variant_trains(change):
    network, terms = losses(**change)
    sum(terms.values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters() if parameter.requires_grad)


def test_six_decoder_layers_have_21_loss_terms():
    assert len(losses(decoder_layers=6)[1]) == 21


@pytest.mark.parametrize("kind", IMAGENET_NAMES)
def test_a_backbone_from_timms_file_gives_timms_features(kind, tmp_path):
    torch.manual_seed(0)
    theirs, ours = timm.create_model(IMAGENET_NAMES[kind]).eval(), Backbone(replace(PRESETS["tiny"], backbone=kind))
    torch.save(theirs.state_dict(), tmp_path / "weights.pth")
    ours.eval().load_imagenet(str(tmp_path / "weights.pth"))
    with torch.no_grad():
        wanted, maps = theirs.forward_features(picture := torch.randn(1, 3, 224, 224)), ours(picture)
    given = {"swin-t": maps[2].permute(0, 2, 3, 1), "resnet-50": maps[2], "vit-tiny": maps[1].flatten(2).mT}[kind]
    if kind == "swin-t":  # a classifier does not shift its last stage's one window, and a detector does
        wanted, given = theirs.layers[:3](theirs.patch_embed(picture)).detach(), maps[1].permute(0, 2, 3, 1)
        wanted = torch.nn.functional.layer_norm(wanted, wanted.shape[3:])
    torch.testing.assert_close(given, wanted[:, 1:] if kind == "vit-tiny" else wanted, atol=2e-3, rtol=2e-3)


def test_a_word_longer_than_the_slots_is_reported_and_teaches_detection_only():
    assert FAMILY.why_unreadable(PRESETS["tiny"], Alphabet(ALPHABET), "123456789") == "longer than 8 characters"
    terms = losses((replace(WORD, text="123456789"),))[1]
    assert terms["text"] == 0 < terms["points"]


def test_an_ignored_region_is_not_taught_as_background():
    everywhere = Label(((-999, -999), (999, -999), (999, 999), (-999, 999)), "", ignore=True)
    assert losses((everywhere,))[1]["proposal_class"] == 0 < losses(())[1]["proposal_class"]


def test_a_picture_with_more_words_than_queries_gives_each_word_once():
    pixels = np.zeros((600, 800), int)
    for number in range(1, 81):
        pixels[20 + 70 * ((number - 1) // 10) :, 10 + 78 * ((number - 1) % 10) :][:16, :50] = number

    def twelve_at_most(piece):
        found = []
        for number in np.unique(piece)[1:13].tolist():
            y, x = np.nonzero(piece == number)
            text = str(number) if len(x) == 16 * 50 else "cut"
            found.append(
                Spotted(ribbons.from_quads(box_corners(x.min(), y.min(), x.max() + 1, y.max() + 1)), text, 0.9)
            )
        return found

    words = read_in_tiles(twelve_at_most, pixels, 12, 0.5)
    assert sorted(word.text for word in words) == sorted(map(str, range(1, 81)))
