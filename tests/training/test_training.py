import json
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from pictures import sign

from textspot import ModelError, Spotter, TrainingError
from textspot.core.alphabet import LATIN, Alphabet
from textspot.core.model_folder import SHIPPED, read_model
from textspot.models.compact.family import Compact
from textspot.models.compact.loss import ReaderLoss
from textspot.models.compact.reader import Reader
from textspot.models.stored import restore
from textspot.training.crops import CropBatches
from textspot.training.fit import fit
from textspot.training.material import Material
from textspot.training.module import Lesson, NetworkTraining
from textspot.training.parity import check_same_words
from textspot.training.recipe import read_recipe
from textspot.training.run import train
from textspot.training.strip_batches import StripBatches

pytestmark = pytest.mark.filterwarnings("ignore:::lightning")

TINY = """
start = "random"
[settings]
pyramid_widths = [16, 16, 16]
reader_channels = [8, 16, 16]
reader_width = 48
reader_layers = 1
[[stages]]
[stages.detector]
steps = 2
batch_size = 2
real_share = 0.5
[stages.reader]
steps = 8
batch_size = 4
real_share = 0.5
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, textspot):
    folder = tmp_path_factory.mktemp("training")
    assert textspot("synth", folder / "set", "--count", 4, "--kind", "signs").returncode == 0
    (folder / "tiny.toml").write_text(TINY + f"[[stages.datasets]]\npath = '{folder / 'set'}'\n")
    return folder


@pytest.fixture(scope="module")
def recipe(folder):
    return read_recipe(folder / "tiny.toml")


@pytest.fixture(scope="module")
def material(folder, recipe):
    return Material.gather(recipe, recipe.stages[0], folder / "cache")


def reader_training(recipe, batches, schedule):
    torch.manual_seed(0)
    reader, loss = Reader(recipe.settings_from(None), Alphabet()), ReaderLoss(Alphabet())
    return NetworkTraining(Lesson(reader, lambda batch: loss(reader(batch["input"]), batch), batches), schedule)


def test_a_tiny_model_goes_through_synth_train_export_and_read(folder, recipe, textspot):
    done = textspot("train", "--recipe", folder / "tiny.toml", "--output", folder / "model")
    assert done.returncode == 0, done.stderr
    model = read_model(folder / "model")
    assert model.info.settings == recipe.settings_from(None)
    assert b"site-packages" not in b"".join(map(Path.read_bytes, model.graphs.values()))

    trained = torch.load(folder / "model/training/stage-1/reader.ckpt")["state_dict"]["network.head"]
    assert torch.equal(restore(model).reader.head, trained.half().float())
    done = textspot("read", folder / "set/images", "--model", folder / "model", "--format", "jsonl")
    assert [json.loads(line)["width"] for line in done.stdout.splitlines()] == [640] * 4
    with pytest.raises(ModelError, match="a model there already"):
        train(recipe, folder / "model")


def test_fine_tuning_starts_from_the_shipped_weights(folder, textspot):
    done = textspot("train", folder / "set", "--output", folder / "tuned", "--minutes", 0.05)
    assert done.returncode == 0, done.stderr
    assert read_model(folder / "tuned").info.sha256 != read_model(SHIPPED).info.sha256
    assert Spotter(folder / "tuned")(sign("Open daily")).text == "Open daily"


def test_the_export_check_passes_the_shipped_model_and_fails_another():
    model = read_model(SHIPPED)
    parts = Compact().parts(restore(model))
    check_same_words(parts, model.graphs, model.info)
    parts["reader"].module.head.data *= 1.05
    with pytest.raises(ModelError, match="exported reader"):
        check_same_words(parts, model.graphs, model.info)


def test_batches_depend_on_the_step_alone(recipe, material):
    strips = StripBatches(material, recipe.stages[0].reader, 0, Alphabet())
    for batches in (
        strips.starting_at,
        CropBatches(material, recipe.stages[0].detector, 0).starting_at,
    ):
        np.testing.assert_equal(next(islice(batches(0), 13, None)), next(batches(13)))
        np.testing.assert_equal(next(batches(13, workers=2)), next(batches(13)))


def test_the_reader_learns_a_batch(recipe, material, tmp_path):
    batch = next(StripBatches(material, recipe.stages[0].reader, 0, Alphabet()).starting_at(0))
    module = reader_training(
        recipe, lambda _: iter([batch] * 200), replace(recipe.stages[0].reader, steps=150, learning_rate=0.01)
    )
    fit(module, tmp_path / "reader.ckpt")
    assert module.trainer.callback_metrics["loss"] < 0.5  # it starts above 6


def test_a_stopped_run_resumes_to_the_same_weights(recipe, material, tmp_path, monkeypatch):
    monkeypatch.setattr("textspot.training.fit._SECONDS_BETWEEN_CHECKPOINTS", 0)
    strips = StripBatches(material, recipe.stages[0].reader, 0, Alphabet())

    def failing(step):
        yield from islice(strips.starting_at(step), 5)
        raise OSError("stopped")

    with pytest.raises(OSError, match="stopped"):
        fit(reader_training(recipe, failing, recipe.stages[0].reader), tmp_path / "stopped.ckpt")
    assert 0 < torch.load(tmp_path / "stopped.ckpt")["global_step"] < 8
    modules = [reader_training(recipe, strips.starting_at, recipe.stages[0].reader) for _ in range(2)]
    for module, name in zip(modules, ("stopped", "whole"), strict=True):
        fit(module, tmp_path / f"{name}.ckpt")
    torch.testing.assert_close(modules[0].state_dict(), modules[1].state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steps = 2", "step = 2", "unknown key 'stages[0].detector.step'"),
        ("steps = 2", "", "'stages[0].detector.steps' is missing"),
        ("steps = 2", "steps = 'two'", "'stages[0].detector.steps' must be int"),
        ("steps = 2", "steps = 0", "above 0"),
        ("[16, 16, 16]", "[16]", "pyramid_widths"),
        ("reader_width = 48", "reader_width = 100", "multiple of 48"),
        ('start = "random"', "alphabet = 'aa'", "none twice"),
        ("[stages.reader]", "[reader", "line"),
    ],
)
def test_a_bad_recipe_is_refused_by_cause(tmp_path, old, new, message):
    (tmp_path / "bad.toml").write_text(TINY.replace(old, new))
    with pytest.raises(TrainingError, match=re.escape(message)):
        read_recipe(tmp_path / "bad.toml")


def test_the_shipped_model_is_the_recipes_and_saw_no_val_split(repository):
    recipe, info = read_recipe(repository / "recipes/compact.toml"), read_model(SHIPPED).info
    assert (info.settings, info.alphabet) == (recipe.settings_from(None), LATIN)
    assert all(data.credit in info.training_data and data.path.name == "train" for data in recipe.stages[0].datasets)
