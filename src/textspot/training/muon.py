"""Muon for the matrices, and AdamW for the rest.

PyTorch's and timm's always orthogonalise in bfloat16. A processor without it then spends several times longer on
that than on the network.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_QUINTIC = (  # for each Newton-Schulz step
    (4.0848, -6.8946, 2.9270),
    (3.9505, -6.3029, 2.6377),
    (3.7418, -5.5913, 2.3037),
    (2.8769, -3.1427, 1.2046),
    (2.8366, -3.0525, 1.2012),
)
_ADAMW_RMS = 0.2  # updates are scaled to this, so that one learning rate serves both
_LEAST_SIDE = 4


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for a, b, c in _QUINTIC:
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


def _is_matrix(parameter: Tensor) -> bool:
    """A depthwise kernel or a table of positions is not one: it does not mix channels."""
    return parameter.ndim > 1 and parameter.shape[1] > 1 and min(len(parameter), parameter[0].numel()) >= _LEAST_SIDE


class Muon(torch.optim.AdamW):
    def __init__(self, groups: list[dict[str, Any]], dtype: torch.dtype) -> None:
        split = [
            group | {"params": alike, "matrices": matrices}
            for group in groups
            for matrices in (True, False)
            if (alike := [parameter for parameter in group["params"] if _is_matrix(parameter) == matrices])
        ]
        super().__init__(split, betas=(0.9, 0.95), foreach=True)
        self._dtype = dtype

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups:
            for parameter in group["params"]:
                if group["matrices"] and parameter.grad is not None:
                    self._update(parameter.detach(), parameter.grad, self.state[parameter], group)
                    parameter.grad = None  # so that AdamW passes it over
        super().step()
        return loss

    def _update(self, matrix: Tensor, gradient: Tensor, state: dict[str, Tensor], group: dict[str, Any]) -> None:
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
        state["step"] += 1
        direction = gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)  # Nesterov's
        update = orthogonalised(direction.flatten(1).to(self._dtype))
        matrix.mul_(1 - group["lr"] * group["weight_decay"])
        matrix.add_(update.reshape(matrix.shape), alpha=-group["lr"] * _ADAMW_RMS * max(update.shape) ** 0.5)
