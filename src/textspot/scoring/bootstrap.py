"""How far figures would move on another sample of images. Whole images are resampled: their words fail together."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from textspot.core.arrays import Floats
from textspot.scoring.tally import Measure

Key = TypeVar("Key")
RESAMPLES = 1000
_SEED = 0  # fixed, so that intervals repeat, and two systems get the same resamples


def with_intervals(measures: Mapping[Key, Measure]) -> dict[Key, dict[str, Any]]:
    """Each measure's figures and counts, and under `intervals` each figure's 95% percentile interval."""
    return {
        key: measures[key].kind(*measures[key].totals()).to_dict()
        | {"intervals": {figure: _interval(values) for figure, values in figures.items()}}
        for key, figures in _resample(measures).items()
    }


def paired_differences(first: Mapping[str, Measure], second: Mapping[str, Measure]) -> dict[str, dict[str, Any]]:
    """For each figure on the same images: first less second, its 95% interval, and a two-sided p-value."""
    samples, other_samples = _resample(first), _resample(second)
    differences: dict[str, dict[str, Any]] = {}
    for key in first:
        ours, theirs = (measure.kind(*measure.totals()).figures() for measure in (first[key], second[key]))
        for figure, value in ours.items():
            gaps = samples[key][figure] - other_samples[key][figure]
            rarer_side = int(min((gaps <= 0).sum(), (gaps >= 0).sum()))
            differences.setdefault(key, {})[figure] = {
                "difference": value - theirs[figure],
                "interval": _interval(gaps),
                "p": min(2 * (rarer_side + 1) / (RESAMPLES + 1), 1.0),
            }
    return differences


def _interval(values: Floats) -> list[float]:
    return np.percentile(values, [2.5, 97.5]).tolist()


def _resample(measures: Mapping[Key, Measure]) -> dict[Key, dict[str, Floats]]:
    """Each figure on each resample, (RESAMPLES,)."""
    counts = np.hstack([measure.per_image for measure in measures.values()]).astype(float)
    random, images = np.random.default_rng(_SEED), len(counts)
    totals = np.stack(
        [np.bincount(random.integers(images, size=images), None, images) @ counts for _ in range(RESAMPLES)]
    )
    ends = np.cumsum([measure.per_image.shape[1] for measure in measures.values()])
    samples = {}
    for (key, measure), own in zip(measures.items(), np.hsplit(totals, ends[:-1]), strict=True):
        rows = [measure.kind(*row).figures() for row in own.tolist()]
        samples[key] = {figure: np.array([row[figure] for row in rows]) for figure in rows[0]}
    return samples
