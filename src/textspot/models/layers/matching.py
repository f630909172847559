"""One-to-one matching of predictions to words, for the losses of set prediction."""

from typing import NamedTuple

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

_WORST_COST = 1e9


class Match(NamedTuple):
    """Pairs of indices, (M,) each, in ascending order of prediction."""

    predictions: Tensor
    words: Tensor


def assign(costs: Tensor) -> Match:
    """The cheapest pairs for costs (predictions, words). Whichever side is larger has some left over."""
    # A diverged network must reach the trainer as a loss that is not finite, not as an error from the solver.
    finite = costs.detach().float().nan_to_num(_WORST_COST, _WORST_COST, -_WORST_COST)
    predictions, words = linear_sum_assignment(finite.cpu().numpy())
    return Match(torch.from_numpy(predictions).to(costs.device), torch.from_numpy(words).to(costs.device))
