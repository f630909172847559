"""Weights part of the way from a stage's start to its end. They forget less, and often read better than either."""

from collections.abc import Callable, Mapping

from torch import Tensor


def between(
    first: Mapping[str, Tensor],
    last: Mapping[str, Tensor],
    share_of: Callable[[str], float],
    new_rows: Mapping[str, list[int]],
) -> dict[str, Tensor]:
    """`share_of` gives, by a tensor's name, how much of its change is kept. New rows have nothing to go back to."""
    average = {
        name: first[name].lerp(tensor, share_of(name)) if tensor.is_floating_point() else tensor
        for name, tensor in last.items()
    }
    for name, rows in new_rows.items():
        average[name][rows] = last[name][rows]
    return average
