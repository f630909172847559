"""Sums over the processes of a distributed run, so that a loss is that of all their batches together."""

import torch
from torch import Tensor, distributed


def rank_and_count() -> tuple[int, int]:
    """This process's number from 0, and how many there are."""
    is_distributed = distributed.is_available() and distributed.is_initialized()
    return (distributed.get_rank(), distributed.get_world_size()) if is_distributed else (0, 1)


def total(share: Tensor) -> Tensor:
    """The sum of every process's share. All must call it in the same order.

    The gradient reaches this process's share alone, times their number, since DDP then takes the mean of all.
    """
    if (count := rank_and_count()[1]) == 1:
        return share
    summed = share.detach().clone()
    distributed.all_reduce(summed)
    return summed + count * (share - share.detach())


def mean_over(share: Tensor, count: Tensor | int) -> Tensor:
    """Every process's share of a sum, over every process's count of what was summed, or over 1 if that is 0."""
    summed, counted = total(torch.stack([share.float(), torch.as_tensor(count, device=share.device).float()]))
    return summed / counted.clamp(min=1)
