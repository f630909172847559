"""Reference outputs of the papers' models, and the seeded weights that they were computed with."""

import csv
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

SPECS = Path(__file__).parent.parent.parent / "shared" / "specs"


def spec_file(family, name):
    path = SPECS / family / name
    if not path.is_file():
        pytest.skip(f"needs the reference data in ../shared/specs/{family}")
    return path


def picture(family):
    """The RGB pixels that the reference outputs are of."""
    with Image.open(spec_file(family, "input.png")) as image:
        return np.array(image.convert("RGB"))


def arrays(family, name):
    with np.load(spec_file(family, name)) as stored:
        return dict(stored)


def tensor_rows(family, name):
    """A tensor list's rows by tensor name, without the buffers that a formula gives."""
    with spec_file(family, name).open(encoding="utf-8") as file:
        return {row["name"]: row for row in csv.DictReader(file, delimiter="\t") if "computed" not in row.values()}


def shape_of(row):
    return () if row["shape"] == "scalar" else tuple(map(int, row["shape"].replace("x", ",").split(",")))


def seeded_tensor(row):
    random = np.random.default_rng(zlib.crc32((row.get("alias_of") or row["name"]).encode()))
    noise = random.standard_normal(shape_of(row)).astype(np.float32)
    return torch.as_tensor(np.asarray(noise * float(row["scale"]) + float(row["offset"]), row.get("dtype", "float32")))


def authors_state(family, name):
    """A state dict in the authors' layout, from a tensor list."""
    return {key: seeded_tensor(row) for key, row in tensor_rows(family, name).items()}
