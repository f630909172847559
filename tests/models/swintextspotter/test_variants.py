"""The paper's ablations, its figures, and what the reference cannot train on."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from pictures import sign
from PIL import Image

from textspot import Spotter
from textspot.core.alphabet import Alphabet
from textspot.core.model_folder import SHIPPED, TENSORS_FILE, ModelInfo, write_model
from textspot.core.paper_input import network_input
from textspot.core.swintextspotter import ALPHABET, PRESETS
from textspot.data.dataset import Label, LabelledImage
from textspot.data.scene import Outlines
from textspot.models.family import Batch
from textspot.models.stored import tensors_file
from textspot.models.swintextspotter.family import SwinTextSpotterFamily

FAMILY = SwinTextSpotterFamily()
WORD = Label(((20, 30), (100, 30), (100, 66), (20, 66)), "4071")


def tiny(**changes):
    torch.manual_seed(0)
    network = FAMILY.build(replace(PRESETS["tiny"], **changes), Alphabet(ALPHABET))
    FAMILY.begin(network, [Outlines.of(LabelledImage("", (WORD,)))], None)
    return network


def losses(network, words=(WORD,), size=(128, 96)):
    pictures = torch.from_numpy(network_input([np.asarray(sign("4071", size, text_size=32))], 32))
    return FAMILY.losses(network, Batch(pictures, (size[::-1],), (Outlines.of(LabelledImage("", words)),)))


def saved(network, folder):
    info = ModelInfo(
        family="swintextspotter", settings=network.settings, alphabet=ALPHABET, licence="", training_data=()
    )
    return write_model(folder, info, {TENSORS_FILE: tensors_file(network)}).folder


@pytest.mark.parametrize("conversion", [True, False])
def test_the_recognition_loss_reaches_the_detectors_stages_through_the_conversion_alone(conversion):
    network = tiny(conversion=conversion)
    losses(network)["text"].backward()
    assert any(p.grad is not None and p.grad.any() for p in network.detector.stages.parameters()) == conversion


@pytest.mark.parametrize(
    "change",
    [
        {"box_selection": False},
        {"alignment": "none"},
        {"alignment": "local"},
        {"alignment": "global"},
        {"conversion": False},
        {"tlsam_blocks": 0},
        {"stages": 3},
        {"samples_per_bin": 1},
        {"word_size_hw": (16, 16)},
        {"dilated_pyramid": True, "alignment": "convolutions", "word_levels": "by-size", "teach_on_predictions": True},
    ],
    ids=str,
)
def test_each_ablation_is_another_network_that_trains_and_reads(change, tmp_path):
    network = tiny(**change, min_score=0.0)
    total = sum(losses(network).values())
    assert total != sum(losses(tiny()).values())
    total.backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    assert Spotter(saved(network, tmp_path), threads=1)(sign("4071")).words


def test_an_ignored_region_is_not_taught_as_background():
    everywhere = Label(((-999, -999), (999, -999), (999, 999), (-999, 999)), "", ignore=True)
    empty, ignored = losses(tiny(), ()), losses(tiny(), (everywhere,))
    assert ignored["anchor_score"] == 0 < empty["anchor_score"]
    assert ignored["score_0"] < empty["score_0"]


def test_a_picture_with_fewer_anchors_than_queries_trains():
    word = replace(WORD, polygon=((2, 2), (30, 2), (30, 20), (2, 20)))
    assert sum(losses(tiny(queries=300), (word,), (32, 32)).values()).isfinite()


def test_attention_and_masks_are_drawn(textspot, tmp_path):
    sign("4071").save(tmp_path / "a.png")
    done = textspot("model", "draw", saved(tiny(min_score=0.0), tmp_path / "model"), "a.png", "b.png", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert Image.open(tmp_path / "b.png").width == 6 * 198  # the word, two attentions and three masks
    assert "only SwinTextSpotter" in textspot("model", "draw", SHIPPED, "a.png", "c.png", cwd=tmp_path).stderr
