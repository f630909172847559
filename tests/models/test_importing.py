"""`textspot model import`, on seeded checkpoints in the authors' layouts."""

import golden
import pytest
import torch

from textspot import ModelError
from textspot.core.model_folder import read_model
from textspot.models.family import networks_of
from textspot.models.layers.checkpoint import load_strictly

LISTS = {"swintextspotter": "v1-tensors.tsv", "testr": "tensors.tsv"}
WORDS, DECODER = "head.rec_stage.", "head.rec_stage.seq_decoder.seq_decoder."


def shapes_only(family, listing=None):
    rows = golden.tensor_rows(family, listing or LISTS[family])
    return {name: torch.empty(golden.shape_of(row), device="meta") for name, row in rows.items()}


def load(family, state, preset="total-text", characters=None):
    imported = networks_of(family).from_authors(state, preset, characters)
    with torch.device("meta"):
        network = networks_of(family).build(imported.settings, imported.alphabet)
    load_strictly(network, imported.tensors, imported.their_names)
    return imported


def test_the_command_writes_a_folder_and_announces_its_preset(textspot, tmp_path):
    torch.save({"model": golden.authors_state("testr", "tensors.tsv"), "iteration": 9}, tmp_path / "a.pth")
    done = textspot("model", "import", "a.pth", "model", cwd=tmp_path)
    assert "of total-text" in done.stderr
    settings = read_model(tmp_path / "model").info.settings
    assert (settings.backbone, settings.points, settings.slots, settings.short_side) == ("resnet-50", 16, 25, 1600)


@pytest.mark.parametrize("family", LISTS)
def test_a_missing_or_mis_shaped_tensor_is_named(family):
    state = shapes_only(family)
    name = next(name for name in state if name.endswith("linear1.weight"))
    with pytest.raises(ModelError, match=f"{name} has shape"):
        load(family, state | {name: state[name][1:]})
    del state[name]
    with pytest.raises(ModelError, match=f"{name} is missing"):
        load(family, state)


def test_a_missing_tensor_of_testrs_swin_is_named_as_the_checkpoint_would_name_it():
    state = {name: tensor for name, tensor in shapes_only("testr").items() if ".backbone." not in name}
    state |= shapes_only("testr", "tensors_swin.tsv")
    del state[name := next(name for name in state if name.endswith("attn.qkv.weight"))]
    with pytest.raises(ModelError, match=f"{name} is missing"):
        load("testr", state)


@pytest.mark.parametrize(
    ("preset", "columns", "classes", "word_size_hw"), [("ctw1500", 96, 107, (16, 48)), ("rects", 80, 5463, (16, 40))]
)
def test_swintextspotters_other_published_sizes(preset, columns, classes, word_size_hw):
    memory = 256 + columns // 2 + 16
    shapes = {
        f"{WORDS}seq_decoder.x_onehot.weight": (columns // 2, columns // 2),
        f"{DECODER}attn.attn.weight": (256, 256 + memory),
        f"{DECODER}rnn.weight_ih": (768, 256 + memory),
        f"{DECODER}embedding.weight": (classes, classes),
        f"{DECODER}word_linear.weight": (256, classes),
        f"{DECODER}out.weight": (classes, 256),
        f"{DECODER}out.bias": (classes,),
    }
    state = shapes_only("swintextspotter")
    assert shapes.keys() <= state.keys()
    state |= {name: torch.empty(shape, device="meta") for name, shape in shapes.items()}
    characters = "".join(map(chr, range(0x4E00, 0x4E00 + 5461))) if preset == "rects" else None
    settings = load("swintextspotter", state, preset, characters).settings
    assert (settings.word_size_hw, settings.decoder_size_hw) == (word_size_hw, (32, columns))
    if characters:
        with pytest.raises(ModelError, match="5463 classes and no alphabet"):
            load("swintextspotter", state, preset)
