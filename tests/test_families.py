"""What holds for every model family, in its `tiny` preset."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from pictures import sign

from textspot import ModelError, Spotter
from textspot.core.alphabet import Alphabet
from textspot.core.families import FAMILIES
from textspot.core.model_folder import SHIPPED, TENSORS_FILE, read_model, write_model
from textspot.data.dataset import Label, LabelledImage, write_labels
from textspot.models.family import networks_of
from textspot.models.size import measure
from textspot.models.stored import restore, write_tensors
from textspot.training.export import export_model
from textspot.training.fit import fit
from textspot.training.lessons import lesson_for
from textspot.training.material import Material, prepare_photos
from textspot.training.module import NetworkTraining
from textspot.training.recipe import Augmentation, RealData, Recipe, Schedule, Stage
from textspot.training.start import describe, first_network

pytestmark = pytest.mark.filterwarnings("ignore:::lightning")

SIDE = 160
BOX = ((30, 58), (130, 58), (130, 102), (30, 102))


def dataset(folder, *labels):
    folder.mkdir()
    for index, words in enumerate(labels):
        sign(words[0].text if words else "", (SIDE, SIDE), text_size=40).save(folder / f"{index}.png")
    write_labels(folder, (LabelledImage(f"{i}.png", words, SIDE, SIDE) for i, words in enumerate(labels)))
    return folder


def recipe_for(family, data, **changes):
    schedule = Schedule(steps=25, batch_size=2, learning_rate=0.006, warm_up_steps=1, precision="full")
    names = ("detector", "reader") if family == "compact" else ("network",)
    stage = Stage(
        datasets=(RealData(path=data),),
        augmentation=Augmentation(short_sides=(SIDE,)),
        **dict.fromkeys(names, schedule),
    )
    return Recipe(family=family, preset="tiny", start="random", stages=(replace(stage, **changes),))


def begun(recipe, earlier=None):
    """The recipe's first network, its description, and a lesson for each of its schedules."""
    (stage,) = recipe.stages
    material = Material.of(recipe, stage, prepare_photos(recipe, stage, stage.datasets[0].path / "cache"))
    info = describe(recipe, earlier, [material])
    network = first_network(recipe, info, earlier, [material])
    return network, info, {name: lesson_for(name, network, info, stage, material, seed=0) for name in stage.schedules}


def total_loss(lesson):
    batch = next(lesson.batches(0))
    tensors = {key: torch.as_tensor(value) if isinstance(value, np.ndarray) else value for key, value in batch.items()}
    return sum(lesson.losses(tensors).values())


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    return dataset(tmp_path_factory.mktemp("families") / "set", (Label(BOX, "4071"),), (Label(BOX, "2958"),))


@pytest.fixture(scope="module", params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def trained(family, words, tmp_path_factory):
    """A model folder after a few steps, and each network's loss before and after them."""
    folder, recipe = tmp_path_factory.mktemp(family), recipe_for(family, words)
    network, info, lessons = begun(recipe)
    losses = []
    for name, lesson in lessons.items():
        before = total_loss(lesson).item()
        fit(NetworkTraining(lesson, recipe.stages[0].schedules[name]), folder / f"{name}.ckpt")
        losses.append((before, total_loss(lesson).item()))
    return write_tensors(folder / "model", info, network), losses


def test_the_loss_falls(trained):
    assert max(after / before for before, after in trained[1]) < 0.95


def test_gradients_reach_every_parameter(family, words):
    network, _, lessons = begun(recipe_for(family, words))
    sum(map(total_loss, lessons.values())).backward()
    assert [name for name, p in network.named_parameters() if p.grad is None or not p.grad.isfinite().all()] == []


def test_mixed_precision_gives_nearly_the_same_loss(family, words):
    for lesson in begun(recipe_for(family, words))[2].values():
        full = total_loss(lesson).item()
        with torch.autocast("cpu", torch.bfloat16):
            assert total_loss(lesson).item() == pytest.approx(full, rel=0.2)


@pytest.mark.parametrize("labels", [(), (Label(BOX, "", ignore=True),), (Label(BOX, "中" * 200),)])
def test_a_batch_without_a_readable_word_has_a_finite_loss(family, labels, tmp_path):
    for lesson in begun(recipe_for(family, dataset(tmp_path / "set", labels)))[2].values():
        assert total_loss(lesson).isfinite()


def test_components_hold_each_parameter_once(family):
    settings, alphabet = FAMILIES[family].presets["tiny"], Alphabet(FAMILIES[family].alphabet)
    size = measure(family, settings, alphabet, (128, 128))
    network = networks_of(family).build(settings, alphabet)
    assert sum(size.parameters.values()) == sum(parameter.numel() for parameter in network.parameters())
    assert tuple(size.flops) == FAMILIES[family].parts
    assert sum(measure(family, settings, alphabet, (256, 256)).flops.values()) > sum(size.flops.values())


def test_new_characters_grow_the_alphabet_and_keep_what_was_learnt(family, trained, tmp_path):
    earlier = trained[0]
    recipe = recipe_for(family, dataset(tmp_path / "set", (Label(BOX, "Ж1"),)))
    network, info, _ = begun(replace(recipe, grow_alphabet=True), earlier)
    added = info.alphabet.removeprefix(earlier.info.alphabet)
    assert added.lower() == "ж"
    before, after = restore(earlier).state_dict(), network.state_dict()
    rows_before, rows = (
        networks_of(family).character_rows(i.settings, Alphabet(i.alphabet)) for i in (earlier.info, info)
    )
    for name, tensor in before.items():
        kept = after[name][[rows[name].index(row) for row in rows_before[name]]] if name in rows else after[name]
        assert torch.equal(kept, tensor), name


def test_the_export_reads_as_pytorch_does_and_can_be_trained_further(family, trained, words, tmp_path):
    model, picture = trained[0], sign("4071", (200, 150), text_size=40)
    if family == "swintextspotter":  # the first thing that it learns is to end each word at once
        network, info, _ = begun(recipe_for(family, words))
        model = write_tensors(tmp_path / "fresh", info, network)
    exported = export_model(model, tmp_path / "exported")
    first, second = (Spotter(folder, min_score=0)(picture) for folder in (model.folder, exported.folder))
    if model.info.family != "compact":  # whose matrices are rounded to half precision
        assert [word.score for word in first.words] == pytest.approx([word.score for word in second.words], abs=0.002)
        assert first.words
    torch.testing.assert_close(
        dict(restore(exported).named_parameters()), dict(restore(model).named_parameters()), atol=1e-3, rtol=1e-3
    )
    with pytest.raises(ModelError, match="a model there already"):
        export_model(model, exported.folder)


def test_further_training_leaves_a_frozen_piece_alone(family, trained, words, tmp_path):
    earlier = trained[0]
    before = networks_of(family).components(restore(earlier))
    frozen, *others = before
    recipe = recipe_for(family, words, frozen=(frozen,))
    network, _, lessons = begun(recipe, earlier)
    for name, lesson in lessons.items():
        fit(NetworkTraining(lesson, replace(recipe.stages[0].schedules[name], steps=2)), tmp_path / f"{name}.ckpt")
    after = networks_of(family).components(network)

    def change(name):
        pairs = (zip(*map(_tensors, pieces), strict=True) for pieces in zip(before[name], after[name], strict=True))
        return max(float((old - new).abs().max()) for pair in pairs for old, new in pair)

    assert change(frozen) == 0
    assert all(change(name) > 0 for name in others)


@pytest.mark.parametrize("family", ["swintextspotter", "testr"], indirect=True)
def test_the_commands_fine_tune_and_score_a_papers_model(trained, words, textspot, tmp_path):
    done = textspot("train", words, "--model", trained[0].folder, "--output", tmp_path, "--minutes", 0.01)
    assert done.returncode == 0, done.stderr
    tuned = read_model(tmp_path).info
    assert (tuned.settings, tuned.alphabet) == (trained[0].info.settings, trained[0].info.alphabet)
    assert (tuned.sha256 == trained[0].info.sha256) == ("the starting model is kept" in done.stdout)
    assert "end_to_end" in json.loads(textspot("eval", words, "--model", tmp_path, "--json").stdout)


def _tensors(piece):
    return piece.state_dict().values() if isinstance(piece, torch.nn.Module) else [piece.detach()]


def test_settings_that_do_not_fit_the_weights_are_refused(trained, tmp_path):
    model = trained[0]
    info = replace(model.info, alphabet=model.info.alphabet + "Ж")
    write_model(tmp_path, info, {TENSORS_FILE: (model.folder / TENSORS_FILE).read_bytes()})
    with pytest.raises(ModelError, match="do not fit the settings"):
        Spotter(tmp_path)


def test_model_info_counts_the_shipped_model(textspot):
    facts = json.loads(textspot("model", "info", "--json").stdout)
    assert facts["parameters"]["total"] == sum(p.numel() for p in restore(read_model(SHIPPED)).parameters())
    assert facts["flops"]["detector"] > facts["flops"]["reader"] > 0
