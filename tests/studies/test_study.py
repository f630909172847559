import json
from pathlib import Path

import pytest
from lxml import html
from pictures import sign
from typer.testing import CliRunner

from textspot import TrainingError
from textspot.cli.app import app
from textspot.core.model_folder import TENSORS_FILE
from textspot.data.dataset import Label, LabelledImage, write_labels
from textspot.models.stored import tensors_file
from textspot.studies.plan import read_study
from textspot.studies.tree import Tree
from textspot.training import run

STUDIES = Path(__file__).parents[2] / "studies"
BOX = ((10, 15), (86, 15), (86, 49), (10, 49))
STUDY = """
title = "<b>Trial"
curricula = [
    { name = "A", stages = ["a"] },
    { name = "A → $B$", stages = ["a", "b"] },
    { name = "A → B → A", stages = ["a", "b", "a"] },
]
targets = [{ name = "A", path = "a/val" }, { name = "B", path = "b/val", settings = { min_score = 0.2 } }]
[recipe]
start = "random"
preset = "tiny"
alphabet = "0123"
[each_stage]
reader = { steps = 2, batch_size = 2 }
[stages.a]
datasets = [{ path = "a/train" }]
[stages.b]
datasets = [{ path = "b/train" }]
reader.steps = 3
"""


def write(folder, *texts):
    folder.mkdir(parents=True, exist_ok=True)
    for text in texts:
        sign(text, (96, 64), text_size=30).save(folder / f"{text}.png")
    write_labels(folder, (LabelledImage(f"{text}.png", (Label(BOX, text),)) for text in texts))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, texts in {"a/train": ("10", "23"), "a/val": ("10", "32"), "b/train": ("11",), "b/val": ("19",)}.items():
        write(tmp_path / name, *texts)
    (tmp_path / "study.toml").write_text(STUDY, "utf-8")
    return tmp_path


def folders():
    return [node.folder for node in Tree(read_study(Path("study.toml")), Path("out")).nodes]


def test_a_stopped_study_trains_nothing_twice_and_reports_every_cell(here, monkeypatch):
    def stopping_once(job, network):
        stages.append(job.work)
        if len(stages) == 2:
            raise KeyboardInterrupt
        run_stage(job, network)

    stages, run_stage = [], run.run_stage
    monkeypatch.setattr(run, "run_stage", stopping_once)
    monkeypatch.setattr(run, "trained_files", lambda network, _: {TENSORS_FILE: tensors_file(network)})  # quicker
    outcomes = [CliRunner().invoke(app, ["study", "run", "study.toml", "--output", "out"]) for _ in range(3)]
    assert [outcome.exit_code == 0 for outcome in outcomes] == [False, True, True], outcomes[1].exception
    assert [work.parent for work in stages] == [folders()[index] for index in (0, 1, 1, 2)]

    first, second, _ = json.loads((here / "out/results.json").read_text())["curricula"]
    assert [cell["seen"] for row in (first, second) for cell in row["targets"].values()] == [True, False, True, True]
    (seen_once,) = first["targets"]["A"]["runs"]
    assert (seen_once["in_vocabulary"]["labelled"], seen_once["out_of_vocabulary"]["labelled"]) == (1, 1)
    assert first["targets"]["B"]["expressible"] == 0.5
    page = html.parse(here / "out/report.html")
    assert (page.findtext(".//h1"), len(page.findall(".//table")), len(page.findall(".//img"))) == ("<b>Trial", 5, 1)


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (lambda here: write(here / "b/train", "12"), 1),
        (lambda here: write(here / "a/train", "12"), 0),
        (lambda here: write(here / "a/val", "12"), 3),
        (lambda here: (here / "study.toml").write_text(STUDY.replace("steps = 3", "steps = 4"), "utf-8"), 1),
        (lambda here: (here / "study.toml").write_text(STUDY.replace("Trial", "Other"), "utf-8"), 3),
        (lambda here: (here / "study.toml").write_text("seeds = [0, 1]" + STUDY, "utf-8"), 3),
    ],
)
def test_a_change_reruns_its_stage_and_what_follows_and_nothing_else(here, change, kept):
    before = folders()
    change(here)
    assert [folder for folder in before if folder in folders()] == before[:kept]


def test_a_dry_run_lists_missing_data_and_trains_nothing(here):
    (here / "study.toml").write_text(STUDY.replace("b/train", "c/train"), "utf-8")
    lines = CliRunner().invoke(app, ["study", "run", "study.toml", "--dry-run"]).stdout.splitlines()
    assert ["c/train", "MISSING"] in [line.split() for line in lines]
    assert sum("to train" in line for line in lines) == 3
    assert not (here / "runs").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["a"]', '["c"]', r"there is no \[stages.c\]"),
        ("reader.steps", "reader.step", "stage b: unknown key"),
        ("min_score = 0.2", "min_scor = 0.2", "unknown key"),
        ('name = "B"', 'name = "A"', "a name of its own"),
        ('path = "a/val"', 'path = "a/val", protocol = "mine"', "mine"),
    ],
)
def test_a_bad_study_is_refused_by_cause(here, old, new, message):
    (here / "study.toml").write_text(STUDY.replace(old, new), "utf-8")
    with pytest.raises(TrainingError, match=message):
        read_study(here / "study.toml")


@pytest.mark.parametrize("path", sorted(STUDIES.rglob("*.toml")), ids=lambda path: str(path.relative_to(STUDIES)))
def test_every_shipped_study_loads_and_trains_on_no_target(path):
    study = read_study(path)
    stages = [step.recipe.stages[0] for steps in study.curricula.values() for step in steps]
    assert {data.path.name for stage in stages for data in stage.datasets} <= {"train"}
    assert all(target.path.name != "train" for target in study.targets)
