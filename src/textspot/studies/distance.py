"""How far datasets are from one another: FID, SSIM and FSIM, and how well these foretell a study's scores."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import piq
import torch
from scipy.stats import spearmanr
from torch import Tensor, nn
from torchmetrics.image.fid import FrechetInceptionDistance

from textspot.core.arrays import Floats, Pixels
from textspot.core.errors import LabelError
from textspot.core.geometry import resize
from textspot.data.dataset import Dataset, LabelledImage
from textspot.studies.features import Features, over_pictures, sample_of, thread_per_core

logger = logging.getLogger(__name__)

MEASURES = ("fid", "ssim", "fsim")
_PAIRS, _PAIR_SIDE = 48, 128
_FEWEST_IMAGES = 4
_FEWEST_TRANSFERS = 3


@dataclass(frozen=True)
class _Sample:
    features: Floats  # (N, C), in a random order
    thumbnails: Tensor  # (at most 48, 3, 128, 128), from 0 to 1


def frechet_distance(first: Floats, second: Floats) -> float:
    """Between Gaussians fitted to two sets of features, (N, C)."""
    unchanged = nn.Identity()
    unchanged.num_features = first.shape[1]
    metric = FrechetInceptionDistance(unchanged)
    metric.update(torch.from_numpy(first), real=True)
    metric.update(torch.from_numpy(second), real=False)
    return max(float(metric.double().compute()), 0.0)


def distances(datasets: Mapping[str, Dataset], features: Features, most_images: int) -> dict[str, Any]:
    """FID grows as a sample shrinks, so all pairs use the size of the smallest. Raises TextspotError."""
    for name, dataset in datasets.items():
        if len(dataset.images) < _FEWEST_IMAGES:
            raise LabelError(f"{name}: a distance needs {_FEWEST_IMAGES} images or more, not {len(dataset.images)}.")
    count = min(most_images, *(len(dataset.images) for dataset in datasets.values()))
    # Twice as many where there are, so that each half is as large as the samples that it is a floor for.
    wanted = min(2 * count, most_images)
    samples = {name: _sample(data, features, wanted, seed) for seed, (name, data) in enumerate(datasets.items())}
    if count < (width := next(iter(samples.values())).features.shape[1]):
        logger.warning("With %d images for %d features, FID is too high and noisy: mind its floor.", count, width)

    def pair(names: tuple[str, str]) -> dict[str, Any]:
        a, b = names
        return {"a": a, "b": b} | _compared(samples[a], samples[b], count)

    with thread_per_core() as pool:
        floors, pairs = pool.map(_floor, samples.values()), pool.map(pair, combinations(samples, 2))
    return {
        "features": features.name,
        "images": count,
        "floors": dict(zip(samples, floors, strict=True)),
        "pairs": list(pairs),
    }


def _floor(sample: _Sample) -> dict[str, float]:
    first, second = np.array_split(sample.features, 2)
    return {"fid": frechet_distance(first, second), "images": len(second)}


def _sample(dataset: Dataset, features: Features, count: int, seed: int) -> _Sample:
    def described(_: LabelledImage, pixels: Pixels) -> tuple[Floats, Pixels]:
        return features(pixels), resize(pixels, _PAIR_SIDE, _PAIR_SIDE)

    rows: list[Floats] = []
    thumbnails: list[Pixels] = []
    for row, thumbnail in over_pictures(described, dataset, sample_of(dataset, count, seed)):
        rows.append(row)
        thumbnails += [thumbnail] * (len(rows) <= _PAIRS)
    return _Sample(np.stack(rows), torch.from_numpy(np.stack(thumbnails)).permute(0, 3, 1, 2) / 255)


def _compared(a: _Sample, b: _Sample, count: int) -> dict[str, float]:
    first, second = a.thumbnails[:count], b.thumbnails[:count]
    return {
        "fid": frechet_distance(a.features[:count], b.features[:count]),
        "ssim": float(piq.ssim(first, second)),
        "fsim": float(piq.fsim(first, second, reduction="none").nan_to_num(1).mean()),  # two blank pictures give 0/0
    }


def ranking(pairs: list[dict[str, Any]], target: str) -> list[dict[str, Any]]:
    """The other datasets, from the nearest by FID."""
    with_target = (pair for pair in pairs if target in (pair["a"], pair["b"]))
    rows = [{"source": p["b" if p["a"] == target else "a"]} | {key: p[key] for key in MEASURES} for p in with_target]
    return sorted(rows, key=lambda row: row["fid"])


def correlations(pairs: list[dict[str, Any]], study: dict[str, Any]) -> dict[str, Any]:
    """Spearman's, between each measure and end-to-end F, for the first curriculum that ends on each dataset.

    Later ones would count the same distance again. A target's scores are taken as differences from their mean, or
    easy targets would decide the outcome.
    """
    by_paths = {frozenset(Path(pair[side]).resolve() for side in "ab"): pair for pair in pairs}
    by_source: dict[Path, dict[str, Any]] = {}
    for curriculum in study["curricula"]:
        if len(sources := curriculum["last_datasets"]) == 1:
            by_source.setdefault(Path(sources[0]).resolve(), curriculum)
    rows: list[list[float]] = []
    for target in study["targets"]:
        found = [
            [curriculum["targets"][target["name"]]["end_to_end"]["f"], *(by_paths[paths][key] for key in MEASURES)]
            for source, curriculum in by_source.items()
            if (paths := frozenset((source, Path(target["path"]).resolve()))) in by_paths
        ]
        rows += (found - np.mean(found, axis=0)).tolist() if len(found) > 1 else []
    if len(rows) < _FEWEST_TRANSFERS:
        raise LabelError(
            "The study has too few scores for these datasets. Give its targets, and its last stages' data."
        )
    scores, *measures = np.transpose(rows)
    tests = {key: spearmanr(scores, values) for key, values in zip(MEASURES, measures, strict=True)}
    return {"scores": len(rows)} | {key: {"rho": test.statistic, "p": test.pvalue} for key, test in tests.items()}
