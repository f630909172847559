"""The score threshold that gives the best F."""

from collections import defaultdict
from itertools import compress

import numpy as np

from textspot.core.arrays import Indices
from textspot.scoring.matching import Matching, first_come
from textspot.scoring.tally import Tally
from textspot.scoring.words import Words


def best_threshold(matching: Matching, predictions: Words) -> tuple[float, Tally] | None:
    """The least such threshold and what scoring with it gives. None if there is no choice of scores."""
    scores = predictions.rounded_scores
    levels, counts = np.unique(scores[matching.predictions.kept], return_counts=True)
    if len(levels) < 2:
        return None
    gains = _gains(matching, predictions, levels.searchsorted(scores), len(levels))
    right, predicted = (steps[::-1].cumsum()[::-1].tolist() for steps in (gains, counts))
    labelled = int(matching.labels.kept.sum())
    tallies = [Tally(*totals, labelled) for totals in zip(right, predicted, strict=True)]
    return max(zip(levels.tolist(), tallies, strict=True), key=lambda option: option[1].f)


def _gains(matching: Matching, predictions: Words, level_of: Indices, level_count: int) -> Indices:
    """The change in correct pairs as the threshold comes down to each level."""
    candidates, contested = matching.candidates, matching.contested
    gains = np.bincount(level_of[candidates.prediction[matching.right & ~contested]], minlength=level_count)
    # A prediction that enters can take a label from another, so contested candidates are paired anew at each level.
    by_image = defaultdict(list)
    for pair, right in zip(candidates[contested], matching.right[contested].tolist(), strict=True):
        by_image[predictions.image[pair[1]]].append((int(level_of[pair[1]]), pair, right))
    for rivals in by_image.values():
        before = 0
        for least in sorted({level for level, _, _ in rivals}, reverse=True):
            _, pairs, rights = zip(*(rival for rival in rivals if rival[0] >= least), strict=True)
            now = sum(compress(rights, first_come(pairs)))
            gains[least] += now - before
            before = now
    return gains
