"""ReCTS's 1-NED. Unofficial: the challenge's own scorer runs only on its server."""

from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from textspot.scoring.matching import Judgement, Matching
from textspot.scoring.official import sift_labels, sift_predictions
from textspot.scoring.options import Options
from textspot.scoring.tally import EditCosts, Measure
from textspot.scoring.words import Words, find_overlaps

_TO_HALF_WIDTH = {code: code - 0xFF01 + 0x21 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}


def fold(text: str) -> str:
    """Without letter case and width."""
    return text.strip().translate(_TO_HALF_WIDTH).upper()


def judge(labels: Words, predictions: Words, options: Options) -> Judgement:
    legible = sift_labels(labels, [text.strip() for text in labels.texts])
    usable, overlaps = sift_predictions(predictions, options), find_overlaps(labels, predictions)
    detection = Matching.in_order(overlaps, legible, usable)

    readings, usable = options.apply_lexicon(predictions, list(map(fold, predictions.texts)), usable)
    truths, readings = list(map(fold, labels.texts)), list(map(fold, readings))
    claims = _claims(Matching.in_order(overlaps, legible, usable))
    costs = np.array([Levenshtein.normalized_distance(truths[t], readings[p]) for t, p in claims.candidates], float)
    judgement = Judgement(labels, predictions, detection, claims.marked((costs == 0).tolist()), truths, readings)

    paired = claims.pairs.label
    items = labels.per_image(legible.kept) + predictions.per_image(claims.predictions.kept) - labels.per_image(paired)
    cost = items - labels.per_image(paired, 1 - costs[claims.paired])  # an unpaired word costs 1
    return replace(judgement, own_measures={"one_minus_ned": Measure(np.stack([cost, items], axis=1), EditCosts)})


def _claims(matching: Matching) -> Matching:
    """Each prediction claims only its closest label, and the closest claims come first. The earlier wins a tie."""
    close = matching.candidates
    order = np.lexsort((close.label, close.prediction, -close.iou))
    _, firsts = np.unique(close.prediction[order], return_index=True)
    return matching.ranked(order[np.sort(firsts)])
