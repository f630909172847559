"""A linear layer that reads quickly on any x86 CPU."""

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
_LEAST_ROWS = 32  # below this, rearranging the weights costs more than it saves


class Linear(nn.Linear):
    """`nn.Linear`, through oneDNN in inference: PyTorch's default, MKL, is several times slower on AMD processors."""

    def forward(self, features: Tensor) -> Tensor:
        # Exporters and FLOP counters watch the operators, and know only the usual one.
        watched = torch.compiler.is_compiling() or is_in_torch_dispatch_mode()
        plain = features.is_cpu and features.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if watched or torch.is_grad_enabled() or not (_HAS_ONEDNN and plain):
            return super().forward(features)
        if features.numel() < _LEAST_ROWS * self.in_features:
            return super().forward(features)
        return torch.ops.mkldnn._linear_pointwise(features.contiguous(), self.weight, self.bias, "none", [], "")
