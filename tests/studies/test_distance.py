import json

import numpy as np
import pytest
import scipy.linalg
import timm
import torch
from pictures import sign
from PIL import Image
from typer.testing import CliRunner

from textspot.cli.app import app
from textspot.core import ribbon as ribbons
from textspot.core.families import FAMILIES
from textspot.core.model_folder import ModelInfo
from textspot.data.dataset import Label, LabelledImage, write_labels
from textspot.models.stored import write_tensors
from textspot.studies.distance import correlations, frechet_distance
from textspot.studies.embedding import shape_of
from textspot.studies.feature_maps import draw_feature_maps
from textspot.training.start import blank_network


@pytest.fixture
def features(tmp_path, monkeypatch):
    """Three small datasets, and the options for a small network of seeded weights."""
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    torch.save(timm.create_model("resnet10t").state_dict(), "weights.pth")
    word = Label(((20, 20), (100, 20), (100, 50), (20, 50)), "word")
    for name, (ink, paper, first) in {
        "light": ("black", "white", 0),
        "dark": ("gold", "navy", 0),
        "light2": ("black", "white", 50),
    }.items():
        (tmp_path / name).mkdir()
        for number in range(6):
            sign(str(1000 + 37 * (first + number)), (128, 96), ink=ink, paper=paper).save(f"{name}/{number}.png")
        write_labels(tmp_path / name, (LabelledImage(f"{number}.png", (word,)) for number in range(6)))
    return ["--features", "resnet10t", "--weights", "weights.pth"]


@pytest.mark.parametrize("count", [200, 5])
def test_fid_agrees_with_scipys_matrix_root(count):
    first, second = np.random.default_rng(0).normal(size=(2, count, 12)).astype(np.float32)
    second = second @ np.triu(np.ones((12, 12), np.float32)) + 1
    a, b = np.cov(first.T), np.cov(second.T)
    root = scipy.linalg.sqrtm((a + 1e-10 * np.eye(12)) @ (b + 1e-10 * np.eye(12))).real
    wanted = ((first.mean(axis=0) - second.mean(axis=0)) ** 2).sum() + np.trace(a + b - 2 * root)
    assert frechet_distance(first, second) == pytest.approx(wanted, rel=1e-4)


def test_the_like_dataset_is_nearest_and_a_small_sample_warns(features, caplog):
    found = json.loads(
        CliRunner().invoke(app, ["study", "distance", "dark", "light", "light2", "--json", *features]).stdout
    )
    near, far = found["ranking"]
    assert (near["source"], far["source"]) == ("light", "dark")
    assert (near["fid"] < far["fid"], near["ssim"] > far["ssim"], near["fsim"] > far["fsim"]) == (True, True, True)
    assert found["floors"]["light2"]["fid"] < far["fid"]
    assert "too high and noisy" in caplog.text


def test_a_dataset_is_at_no_distance_from_itself(features):
    found = json.loads(CliRunner().invoke(app, ["study", "distance", "dark", "dark", "--json", *features]).stdout)
    assert found["fid"] < 0.01 * found["floors"]["dark"]["fid"]


def test_distances_are_ranked_against_one_score_for_each_source():
    pairs = [{"a": f"s{n}", "b": "t", "fid": n, "ssim": -n, "fsim": (0, 2, 1, 3)[n]} for n in range(4)]
    rows = [{"last_datasets": [f"s{n}"], "targets": {"T": {"end_to_end": {"f": 1 / (n + 1)}}}} for n in range(5)]
    rows.append({"last_datasets": ["s0"], "targets": {"T": {"end_to_end": {"f": 0}}}})
    found = correlations(pairs, {"targets": [{"name": "T", "path": "t"}], "curricula": rows})
    assert [found["scores"], *(found[key]["rho"] for key in ("fid", "ssim", "fsim"))] == pytest.approx([4, -1, 1, -0.8])


@pytest.mark.parametrize(
    ("shape", "curve"),
    [
        ("straight", lambda t: 200 * t + 20j * t),
        ("vertical", lambda t: 200j * t),
        ("curved", lambda t: 200 * np.exp(1j * t)),
        ("circular", lambda t: 80 * np.exp(4j * t)),
        ("wavy", lambda t: 200 * t + 12j * np.sin(2 * np.pi * t)),
    ],
)
def test_word_shapes(shape, curve):
    centre = curve(ribbons.STATIONS)
    up = -10j * np.exp(1j * np.angle(np.gradient(centre)))
    edges = np.stack([centre + up, centre - up])
    assert shape_of(np.stack([edges.real, edges.imag], axis=-1)) == shape


def test_maps_keep_unlike_datasets_apart(features, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling UMAP takes a minute
    done = CliRunner().invoke(app, ["study", "embed", "dark", "light", "--output", "out", *features])
    assert done.exit_code == 0, done.exception
    pictures = json.loads((tmp_path / "out/maps.json").read_text())["Pictures, by dataset"]
    for method in ("t-SNE", "UMAP"):
        gaps = scipy.spatial.distance_matrix(*[pictures[method]] * 2) + 1e9 * np.eye(12)
        assert [pictures["groups"][nearest] for nearest in gaps.argmin(axis=1)] == pictures["groups"]
    assert Image.open(tmp_path / "out/maps.png").height > 700


@pytest.mark.parametrize(("family", "stages"), [("compact", 4), ("swintextspotter", 4), ("testr", 3)])
def test_each_familys_feature_maps_are_drawn(family, stages, tmp_path):
    info = ModelInfo(
        family=family, settings=FAMILIES[family].presets["tiny"], alphabet="ab", licence="", training_data=()
    )
    drawn = draw_feature_maps(write_tensors(tmp_path, info, blank_network(info)), np.asarray(sign("a", (99, 99))))
    assert drawn.width == (1 + stages) * 246
