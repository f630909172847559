"""The sigmoid focal loss (Lin et al., 2017), and the cost of a match that follows from it."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

ALPHA = 0.25
PRIOR_LOGIT = -math.log(99)  # the bias of a new classifier: one prediction in a hundred is a word
_LOG_FLOOR = 1e-8


def focal_loss(logits: Tensor, positive: Tensor) -> Tensor:
    """The loss of each logit, not summed. `positive` broadcasts against them, and is True where a word is wanted."""
    logits = logits.float()
    toward_truth = torch.where(positive, logits, -logits)
    return -torch.where(positive, ALPHA, 1 - ALPHA) * (-toward_truth).sigmoid().square() * F.logsigmoid(toward_truth)


def focal_cost(logits: Tensor) -> Tensor:
    """How much each logit's loss would grow if it were matched to a word."""
    chance = logits.float().sigmoid()
    as_word = -ALPHA * (1 - chance).square() * (chance + _LOG_FLOOR).log()
    as_background = -(1 - ALPHA) * chance.square() * (1 - chance + _LOG_FLOOR).log()
    return as_word - as_background
