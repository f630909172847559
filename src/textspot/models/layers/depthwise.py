"""Depthwise convolution with a backward pass that is quick on a CPU.

oneDNN has only slow reference kernels for two cases: the weight gradient of a 5×5 kernel, and the input gradient
of a strided one in bfloat16. In MobileNetV4 they take about as long as the rest of a training step.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(features, weight)
        ctx.stride = stride
        return F.conv2d(features, weight.to(features.dtype), None, stride, weight.shape[-1] // 2, 1, len(weight))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (features, weight), stride, (gradient,) = ctx.saved_tensors, ctx.stride, gradients
        channels, size = len(weight), weight.shape[-1]
        margin = size // 2
        dtype = gradient.dtype if stride == 1 else torch.float32
        extra = [(side - 1) % stride for side in features.shape[2:]]
        to_features = F.conv_transpose2d(gradient.to(dtype), weight.to(dtype), None, stride, margin, extra, channels)

        # With the batch stacked into one tall picture, the weight gradient is a forward convolution by the gradient.
        padded = F.pad(features.permute(0, 2, 3, 1), (0, 0, margin, margin, margin, margin))  # (B, H, W, C)
        padded = F.pad(padded, (0, 0, 0, 0, 0, 1)) if padded.shape[1] % stride else padded
        gap = padded.shape[1] // stride - gradient.shape[2]
        kernel = F.pad(gradient.permute(0, 2, 3, 1), (0, 0, 0, 0, 0, gap)).flatten(0, 1)[:-gap]
        tall = padded.flatten(0, 1)[None].permute(0, 3, 1, 2)
        to_weight = F.conv2d(tall, kernel.permute(2, 0, 1)[:, None], dilation=stride, groups=channels)
        return to_features.to(features.dtype), to_weight[0, :, None, :size, :size].to(weight.dtype), None


class DepthwiseConv2d(nn.Conv2d):
    def __init__(self, channels: int, size: int, stride: int) -> None:
        super().__init__(channels, channels, size, stride, size // 2, groups=channels, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        if self.training and features.is_cpu:
            return _Depthwise.apply(features, self.weight, self.stride[0])
        return super().forward(features)


def speed_up_depthwise(network: nn.Module) -> None:
    """Swap in `DepthwiseConv2d`, with the same weights, wherever it is the faster."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Conv2d) and child.groups > 1 and (child.kernel_size[0] > 3 or child.stride[0] > 1):
                faster = DepthwiseConv2d(child.groups, child.kernel_size[0], child.stride[0])
                faster.load_state_dict(child.state_dict())
                setattr(parent, name, faster)
