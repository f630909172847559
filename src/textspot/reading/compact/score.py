"""A word's score: a logistic model of "it is there and read right"."""

import numpy as np

from textspot.core.arrays import Floats
from textspot.core.compact import ScoreWeights


def evidence(detector_confidence: float, log_chance: float, length: int) -> Floats:
    """The model's terms, from the reading's log chance and its number of characters."""
    doubt = max(-log_chance, 0)
    return np.array([1, -np.log(doubt + 0.01), -min(doubt, 5), detector_confidence, np.log(min(length, 8))])


def chance(terms: Floats, weights: ScoreWeights) -> float:
    return float(1 / (1 + np.exp(-terms @ weights)))
