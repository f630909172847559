"""Row-wise work in pieces that stay in the CPU's cache."""

from collections.abc import Callable

import torch
from torch import Tensor


def in_chunks(function: Callable[..., Tensor], size: int, *tensors: Tensor) -> Tensor:
    """`function(*tensors)`, for a function that treats each row of the first axis by itself.

    Only inference on a CPU is cut up: a GPU prefers one large call, autograd keeps every piece anyway, and an
    exported graph cannot loop over a size that it does not know.
    """
    if torch.compiler.is_exporting() or torch.is_grad_enabled() or not tensors[0].is_cpu or len(tensors[0]) <= size:
        return function(*tensors)
    pieces = (function(*rows) for rows in zip(*(tensor.split(size) for tensor in tensors), strict=True))
    first = next(pieces)
    result = first.new_empty(len(tensors[0]), *first.shape[1:])
    result[:size] = first
    for index, piece in enumerate(pieces, start=1):
        result[index * size : (index + 1) * size] = piece
    return result
