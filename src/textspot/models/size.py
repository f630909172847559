"""How large a network is, and how much arithmetic it does."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from textspot.core.alphabet import Alphabet
from textspot.core.families import Settings
from textspot.models.family import networks_of


@dataclass(frozen=True)
class Size:
    parameters: dict[str, int]  # by component
    flops: dict[str, int]  # by part: one call, on the picture or on two words


def measure(family_name: str, settings: Settings, alphabet: Alphabet, size_hw: tuple[int, int]) -> Size:
    """Counts matrix products and convolutions, at two operations for each multiply and add."""
    family = networks_of(family_name)
    network = family.build(settings, alphabet).eval().requires_grad_(False)
    parameters = {name: sum(map(_count, pieces)) for name, pieces in family.components(network).items()}
    flops = {}
    for name, part in family.parts(network).items():
        inputs = part.example(*size_hw)
        # The counter does not see into the CPU's fused attention.
        with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            part.module.eval()(*inputs)
        flops[name] = counter.get_total_flops()
    return Size(parameters, flops)


def _count(piece: nn.Module | nn.Parameter) -> int:
    return sum(tensor.numel() for tensor in (piece.parameters() if isinstance(piece, nn.Module) else [piece]))
