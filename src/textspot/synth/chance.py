"""Shorthand for the random choices that drawing is made of."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

from textspot.core.arrays import Random

Option = TypeVar("Option")


def pick(random: Random, options: Sequence[Option]) -> Option:
    """One option, at a tenth of the cost of `Generator.choice`."""
    return options[int(random.random() * len(options))]


def pick_weighted(random: Random, weights: Mapping[Option, float]) -> Option:
    remaining = random.random() * sum(weights.values())
    for option, weight in weights.items():
        remaining -= weight
        if remaining < 0:
            return option
    return option


def log_uniform(random: Random, low: float, high: float) -> float:
    return low * math.exp(random.random() * math.log(high / low))
