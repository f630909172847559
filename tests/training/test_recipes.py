from dataclasses import replace
from pathlib import Path

import pytest
import torch

from textspot import ModelError
from textspot.training.importing import import_checkpoint
from textspot.training.module import rate_at
from textspot.training.recipe import Schedule, read_recipe

RECIPES = Path(__file__).parents[2] / "recipes"


@pytest.mark.parametrize("path", sorted(RECIPES.rglob("*.toml")), ids=lambda path: str(path.relative_to(RECIPES)))
def test_every_recipe_loads_and_names_no_test_split(path):
    datasets = [data for stage in read_recipe(path).stages for data in stage.datasets]
    assert not [data for data in datasets if data.path.name == "test" or data.path.parts[-2:] in OUR_VAL_SPLITS]


OUR_VAL_SPLITS = {(name, "val") for name in ("total-text", "icdar2015", "funsd", "mtwi")}


def test_the_rate_warms_up_then_drops_or_falls():
    stepped = Schedule(steps=100_000, batch_size=1, learning_rate=1, warm_up_steps=1000, drops=(60_000, 90_000))
    rates = [rate_at(stepped, step, step / 100_000) for step in (499, 59_999, 60_000, 90_000)]
    assert rates == pytest.approx([0.5, 1, 0.1, 0.01])
    assert rate_at(stepped, 2000, 0.7) == pytest.approx(0.1)  # out of time before out of steps
    falling = replace(stepped, drops=None)
    assert [rate_at(falling, step, step / 100_000) for step in (30_000, 65_000)] == pytest.approx([1, 0.5])


class Touch:
    """Unpickling this would make a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_importing_runs_no_pickled_code(tmp_path):
    torch.save({"model": {"weight": torch.zeros(1)}, "extra": Touch(tmp_path / "ran")}, tmp_path / "a.pth")
    with pytest.raises(ModelError, match="tensors alone"):
        import_checkpoint(tmp_path / "a.pth", tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["a.pth"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (b"", "damaged"), ([1], "expected a state dict"), ({"a": torch.zeros(1)}, "neither")],
)
def test_importing_something_else_is_refused_by_cause(tmp_path, content, message):
    if isinstance(content, bytes):
        (tmp_path / "a.pth").write_bytes(content)
    elif content:
        torch.save(content, tmp_path / "a.pth")
    with pytest.raises(ModelError, match=message):
        import_checkpoint(tmp_path / "a.pth", tmp_path / "model")
