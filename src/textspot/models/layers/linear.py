"""Matrix products that are quick on any x86 CPU. PyTorch's default, MKL, is up to three times slower on AMD's."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
_LEAST_ROWS = 32  # below this, rearranging the weights costs more than it saves


class Linear(nn.Linear):
    """`nn.Linear`, through oneDNN in inference."""

    def forward(self, features: Tensor) -> Tensor:
        # Exporters and FLOP counters watch the operators, and know only the usual one.
        watched = torch.compiler.is_compiling() or is_in_torch_dispatch_mode()
        plain = features.is_cpu and features.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if watched or torch.is_grad_enabled() or not (_HAS_ONEDNN and plain):
            return super().forward(features)
        if features.numel() < _LEAST_ROWS * self.in_features:
            return super().forward(features)
        return torch.ops.mkldnn._linear_pointwise(features.contiguous(), self.weight, self.bias, "none", [], "")


def convolve(maps: Tensor, weight: Tensor, bias: Tensor | None, stride: int) -> Tensor:
    """By an odd, square kernel, padded to give ceil(side / stride) cells.

    On one thread a 1×1 convolution goes to MKL. A dilated one goes to oneDNN, and dilating it changes nothing else.
    """
    redirect = weight.shape[2] == 1 and _HAS_ONEDNN and maps.is_cpu and not torch.compiler.is_exporting()
    return F.conv2d(maps, weight, bias, stride, weight.shape[2] // 2, 2 if redirect else 1)
