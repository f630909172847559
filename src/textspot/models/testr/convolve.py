"""Convolution that is quick on any x86 CPU.

On one thread PyTorch gives a 1×1 convolution to MKL, which on an AMD EPYC takes three times as long as oneDNN.
A dilated convolution goes to oneDNN, and dilating a 1×1 kernel changes nothing else.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from textspot.models.layers.linear import _HAS_ONEDNN


def convolve(maps: Tensor, weight: Tensor, bias: Tensor | None, stride: int) -> Tensor:
    """By an odd, square kernel, padded to give ceil(side / stride) cells."""
    redirect = weight.shape[2] == 1 and _HAS_ONEDNN and maps.is_cpu and not torch.compiler.is_exporting()
    return F.conv2d(maps, weight, bias, stride, weight.shape[2] // 2, 2 if redirect else 1)
