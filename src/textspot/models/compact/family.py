"""The compact family's two networks, as the shared code sees them."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim

from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Pixels
from textspot.core.compact import SIZE_MULTIPLE, STRIP_HEIGHT, STRIP_WIDTH_MULTIPLE, CompactSettings, detector_input
from textspot.data.scene import Outlines
from textspot.models.compact.detector import Detector
from textspot.models.compact.reader import Reader
from textspot.models.family import Networks, Part


class Compact(Networks):
    def build(self, settings: CompactSettings, alphabet: Alphabet) -> nn.Module:
        return nn.ModuleDict({"detector": Detector(settings), "reader": Reader(settings, alphabet)})

    def parts(self, network: nn.ModuleDict) -> dict[str, Part]:
        return {
            "detector": Part(
                network["detector"],
                lambda *size_hw: (torch.randn(1, 3, *(side + -side % SIZE_MULTIPLE for side in size_hw)),),
                ({2: SIZE_MULTIPLE * Dim("rows"), 3: SIZE_MULTIPLE * Dim("columns")},),
            ),
            "reader": Part(
                network["reader"],
                lambda *_: (torch.randn(2, 1, STRIP_HEIGHT, 8 * STRIP_WIDTH_MULTIPLE),),
                ({0: Dim("strips"), 3: STRIP_WIDTH_MULTIPLE * Dim("columns")},),
            ),
        }

    def begin(self, network: Any, outlines: Iterable[Outlines], backbone: str | None) -> None:
        if backbone:
            network["detector"].load_backbone(backbone)

    def backbone_maps(self, network: Any, pixels: Pixels) -> Sequence[Tensor]:
        return network["detector"].backbone_maps(torch.from_numpy(detector_input(pixels[None])))

    def character_rows(self, settings: CompactSettings, alphabet: Alphabet) -> dict[str, Sequence[str]]:
        return {"reader.head": alphabet.parts}

    def components(self, network: nn.ModuleDict) -> dict[str, list[nn.Module | nn.Parameter]]:
        return {name: [part] for name, part in network.items()}

    def freezable(self, network: Any) -> dict[str, list[nn.Module | nn.Parameter]]:
        return self.components(network) | {"reader-convolutions": [network["reader"].convolutions]}
