import json
import re
import resource
import string
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from safetensors.torch import load_file

from textspot import ModelError, TrainingError
from textspot.core.alphabet import LATIN, Alphabet
from textspot.core.model_folder import SHIPPED, read_model
from textspot.models.compact.family import Compact
from textspot.models.compact.loss import ReaderLoss
from textspot.models.compact.reader import Reader
from textspot.models.stored import restore
from textspot.training.crops import CropBatches
from textspot.training.export import to_onnx
from textspot.training.fit import fit
from textspot.training.material import Material, prepare_photos
from textspot.training.module import Lesson, NetworkTraining
from textspot.training.parity import check_same_words
from textspot.training.recipe import read_recipe
from textspot.training.run import Run, train
from textspot.training.start import describe
from textspot.training.strip_batches import StripBatches

pytestmark = pytest.mark.filterwarnings("ignore:::lightning")


@pytest.fixture(scope="module")
def recipe(folder):
    return read_recipe(folder / "tiny.toml")


@pytest.fixture(scope="module")
def material(folder, recipe):
    return Material.of(recipe, recipe.stages[0], prepare_photos(recipe, recipe.stages[0], folder / "cache"))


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
    assert [json.loads(line)["width"] for line in done.stdout.splitlines()] == [640] * 6
    with pytest.raises(ModelError, match="a model there already"):
        train(recipe, Run(folder / "model"))


def test_a_stage_can_keep_only_a_share_of_its_change(recipe, tmp_path):
    stage = replace(recipe.stages[0], detector=None, reader=replace(recipe.stages[0].reader, kept_share=0.25))
    (run := Run(tmp_path)).check_folder()
    _, network = run.learn(replace(recipe, stages=(stage,)))
    first = load_file(run.work / "stage-1/start.safetensors")["reader.head"]
    change = load_file(run.work / "stage-1/reader.safetensors")["head"] - first
    assert change.abs().max() > 1e-5
    torch.testing.assert_close(network.reader.head.data - first, change / 4, rtol=0, atol=1e-7)


def test_new_characters_learn_faster_than_known_ones_and_are_not_averaged_back(recipe, tmp_path):
    reader = replace(recipe.stages[0].reader, steps=2, learning_rate=1e-4, warm_up_steps=0, kept_share=0.5)
    stage = replace(
        recipe.stages[0], detector=None, reader=reader, languages={"ru": 1}, frozen=("reader-convolutions",)
    )
    (run := Run(tmp_path)).check_folder()
    info, network = run.learn(replace(recipe, stages=(stage,), start="shipped", preset=None, grow_alphabet=True))
    first, last = (load_file(run.work / f"stage-1/{name}.safetensors") for name in ("start", "reader"))
    known, change = len(Alphabet().parts), last["head"] - first["reader.head"]
    assert "ж" in info.alphabet
    assert change[known:].std() > 10 * change[:known].std() > 0
    assert torch.equal(network.reader.head[known:], last["head"][known:])
    assert torch.equal(last["convolutions.0.0.weight"], first["reader.convolutions.0.0.weight"])


def test_the_export_check_passes_the_shipped_model_and_fails_another():
    model = read_model(SHIPPED)
    parts = Compact().parts(restore(model))
    graphs = model.graphs | {"reader": to_onnx(parts["reader"], True)}  # the check comes before rounding to integers
    check_same_words(parts, graphs, model.info)
    parts["reader"].module.head.data *= 1.05
    with pytest.raises(ModelError, match="exported reader"):
        check_same_words(parts, graphs, model.info)


def test_batches_depend_on_the_step_alone(recipe, material):
    strips = StripBatches(material, recipe.stages[0].reader, 0, Alphabet())
    for batches in (
        strips.starting_at,
        CropBatches(material, recipe.stages[0].detector, 0, 256).starting_at,
    ):
        torch.testing.assert_close(next(islice(batches(0), 13, None)), next(batches(13)), rtol=0, atol=0)
        torch.testing.assert_close(next(batches(13, workers=2)), next(batches(13)), rtol=0, atol=0)


def test_the_reader_learns_a_batch(recipe, material, tmp_path):
    batch = next(StripBatches(material, recipe.stages[0].reader, 0, Alphabet()).starting_at(0))
    module = reader_training(
        recipe, lambda _: iter([batch] * 200), replace(recipe.stages[0].reader, steps=150, learning_rate=0.01)
    )
    fit(module, tmp_path / "reader.ckpt")
    assert module.trainer.callback_metrics["loss"] < 0.5  # it starts above 6


def test_a_killed_run_resumes_to_the_weights_of_one_left_alone(folder, tmp_path):
    plan = (folder / "tiny.toml").read_text().replace("steps = 8", "steps = 30\naccumulate = 2\ncheckpoint_seconds = 0")
    (tmp_path / "plan.toml").write_text(plan)
    arguments = ["train", "--recipe", tmp_path / "plan.toml", "--output", tmp_path / "killed"]
    checkpoint = tmp_path / "killed/training/stage-1/reader.ckpt"
    with psutil.Popen([sys.executable, "-m", "textspot", *arguments], stderr=subprocess.DEVNULL) as job:
        while not checkpoint.exists():
            assert job.poll() is None
            time.sleep(0.01)
        children = job.children(recursive=True)
        job.kill()
    while any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children):
        time.sleep(0.01)
    assert 0 < torch.load(checkpoint)["global_step"] < 30
    recipe = read_recipe(tmp_path / "plan.toml")
    with pytest.raises(TrainingError, match="Add --resume"):
        train(recipe, Run(tmp_path / "killed"))
    adamw = replace(recipe.stages[0], reader=replace(recipe.stages[0].reader, optimiser="adamw"))
    with pytest.raises(TrainingError, match="began with other optimisers"):
        train(replace(recipe, stages=(adamw,)), Run(tmp_path / "killed", resume=True))
    resumed, whole = (Run(tmp_path / name).learn(recipe)[1].state_dict() for name in ("killed", "whole"))
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)


@pytest.mark.parametrize(("fault", "message"), [("loss", "not finite at step 3"), ("disk", "Make room")])
def test_a_fault_is_named_and_leaves_the_last_good_checkpoint(recipe, material, tmp_path, fault, message):
    batch = next(StripBatches(material, recipe.stages[0].reader, 0, Alphabet()).starting_at(0))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def batches(_):
        yield from [batch] * 3
        if fault == "disk":
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        yield from [batch | {"input": batch["input"] * (np.nan if fault == "loss" else 1)}] * 5

    module = reader_training(recipe, batches, replace(recipe.stages[0].reader, checkpoint_seconds=0))
    try:
        with pytest.raises(TrainingError, match=message):
            fit(module, tmp_path / "reader.ckpt")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    kept = torch.load(tmp_path / "reader.ckpt")
    assert kept["global_step"] in (2, 3)  # Lightning may ask for a batch ahead
    assert all(tensor.isfinite().all() for tensor in kept["state_dict"].values())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["curves", "reader.ckpt"]


def test_a_folder_of_the_users_is_never_taken_for_the_runs_own(recipe, tmp_path):
    (tmp_path / "training/photos").mkdir(parents=True)
    with pytest.raises(TrainingError, match="it holds others"):
        train(recipe, Run(tmp_path))


def test_a_language_that_the_alphabet_cannot_spell_is_refused(recipe, tmp_path):
    with pytest.raises(TrainingError, match="Set grow_alphabet"):
        train(replace(recipe, stages=(replace(recipe.stages[0], languages={"ru": 1}),)), Run(tmp_path))


def test_ascii_spells_english_but_not_vietnamese(recipe):
    def described(language):
        stage = replace(recipe.stages[0], datasets=(), languages={language: 1})
        plain = replace(recipe, alphabet=string.printable[:95], stages=(stage,))
        return describe(plain, None, [Material.of(plain, stage, {})])

    assert described("en").alphabet.isascii()
    with pytest.raises(TrainingError, match="Set grow_alphabet"):
        described("vi")


def test_missing_fonts_are_named(recipe, tmp_path):
    with pytest.raises(TrainingError, match=r"gone: no \.ttf"):
        train(replace(recipe, fonts=(tmp_path / "gone",)), Run(tmp_path / "model"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steps = 2", "step = 2", "unknown key 'stages[0].detector.step'"),
        ("steps = 2", "", "'stages[0].detector.steps' is missing"),
        ("steps = 2", "steps = 'two'", "'stages[0].detector.steps' must be int"),
        ("steps = 2", "steps = 0", "above 0"),
        ('preset = "tiny"', "settings.pyramid_widths = [16]", "pyramid_widths"),
        ('preset = "tiny"', "settings.reader_width = 100", "multiple of 48"),
        ("[[stages]]", "[[stages]]\nlanguages = { zh = 0 }", "weights above 0"),
        ('start = "random"', "alphabet = 'aa'", "none twice"),
        ("[stages.reader]", "[reader", "line"),
    ],
)
def test_a_bad_recipe_is_refused_by_cause(folder, tmp_path, old, new, message):
    (tmp_path / "bad.toml").write_text((folder / "tiny.toml").read_text().replace(old, new))
    with pytest.raises(TrainingError, match=re.escape(message)):
        read_recipe(tmp_path / "bad.toml")


def test_the_shipped_model_is_the_recipes_and_saw_no_val_split(repository):
    recipe, info = read_recipe(repository / "recipes/compact.toml"), read_model(SHIPPED).info
    assert (info.settings, info.alphabet) == (recipe.settings_from(None), LATIN)
    assert all(data.credit in info.training_data and data.path.name == "train" for data in recipe.stages[0].datasets)
