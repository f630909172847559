"""SwinTextSpotter for the shared trainer, importer and exporter."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import Dim

from textspot.core import ribbon as ribbons
from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Pixels
from textspot.core.paper_input import network_input
from textspot.core.spelling import spelt
from textspot.core.swintextspotter import MASK_SIDE, SIZE_MULTIPLE, STRIDES, SwinTextSpotterSettings
from textspot.data.scene import Outlines
from textspot.models.family import Batch, Imported, PaperNetworks, Part
from textspot.models.swintextspotter import authors, loss, targets
from textspot.models.swintextspotter.network import SwinTextSpotter


class SwinTextSpotterFamily(PaperNetworks):
    size_multiple = SIZE_MULTIPLE

    def build(self, settings: SwinTextSpotterSettings, alphabet: Alphabet) -> SwinTextSpotter:
        return SwinTextSpotter(settings, alphabet)

    def parts(self, network: SwinTextSpotter) -> dict[str, Part]:
        settings = network.settings

        def padded(*sides: int) -> list[int]:
            return [side + -side % SIZE_MULTIPLE for side in sides]

        def picture(height: int, width: int) -> tuple[Tensor, ...]:
            return torch.randn(1, 3, *padded(height, width)), torch.tensor([[height, width]])

        def words(height: int, width: int) -> tuple[Tensor, ...]:
            height, width = padded(height, width)
            cells = torch.randn(sum(height * width // stride**2 for stride in STRIDES), settings.width)
            boxes = torch.tensor([[0.1, 0.2, 0.6, 0.4], [-0.1, 0.3, 1.1, 0.9]]) * torch.tensor([width, height] * 2)
            masks, queries = torch.rand(2, MASK_SIDE, MASK_SIDE), torch.randn(2, settings.width)
            return cells, torch.tensor([1, height, width]), boxes, masks, queries

        def step(height: int, width: int) -> tuple[Tensor, ...]:
            rows, columns = (side // 2 for side in settings.decoder_size_hw)
            memory, keys = (torch.randn(2, rows * columns, settings.width + more) for more in (rows + columns, 0))
            return memory, keys, torch.randn(2, settings.width), torch.tensor([0, 1])

        any_count = {0: Dim.DYNAMIC}
        return {
            "detector": Part(network.detector, picture, ({2: Dim.DYNAMIC, 3: Dim.DYNAMIC}, None)),
            "recogniser": Part(network.recogniser, words, (any_count, None, any_count, any_count, any_count)),
            "decoder": Part(network.decoder, step, (any_count,) * 4),
        }

    def backbone_maps(self, network: SwinTextSpotter, pixels: Pixels) -> Sequence[Tensor]:
        return network.detector.backbone(torch.from_numpy(network_input([pixels])))

    def character_rows(self, settings: SwinTextSpotterSettings, alphabet: Alphabet) -> dict[str, Sequence[str]]:
        rows = ["stop", *alphabet.characters, *(f"spare {index}" for index in range(settings.spare_classes))]
        return dict.fromkeys(("decoder.embedding.weight", "decoder.classify.weight", "decoder.classify.bias"), rows)

    def components(self, network: SwinTextSpotter) -> dict[str, list[nn.Module | nn.Parameter]]:
        detector, recogniser = network.detector, network.recogniser
        return {
            "backbone": [detector.backbone],
            "pyramid": [detector.pyramid, detector.dilated],
            "proposals": [detector.proposals],
            "detector": [detector.queries, detector.stages],
            "alignment": [recogniser.alignment],
            "conversion": [module for module in (detector.confer, recogniser.conversion) if module is not None],
            "tlsam": [recogniser.tlsam],
            "decoder": [recogniser.memory, network.decoder],
        }

    def begin(self, network: SwinTextSpotter, outlines: Iterable[Outlines], backbone: str | None) -> None:
        if backbone is not None:
            network.detector.backbone.load_imagenet(backbone)
        polygons = [polygon for picture in outlines for polygon in ribbons.boundary(picture.ribbons)]
        network.detector.basis.fit(polygons, np.random.default_rng(0))

    def losses(self, network: SwinTextSpotter, batch: Batch) -> dict[str, Tensor]:
        pictures = zip(batch.outlines, batch.sizes_hw, strict=True)
        return loss.losses(network, batch.pictures, [targets.targets_of(network, *picture) for picture in pictures])

    def why_unreadable(self, settings: SwinTextSpotterSettings, alphabet: Alphabet, text: str) -> str | None:
        return targets.why_unreadable(settings, alphabet, text)

    def characters_of(self, settings: SwinTextSpotterSettings, text: str) -> str:
        return spelt(text, settings.spelling)

    def recognises(self, state: Mapping[str, Tensor]) -> bool:
        return authors.recognises(state)

    def from_authors(self, state: Mapping[str, Tensor], preset: str, characters: str | None) -> Imported:
        return authors.from_authors(state, preset, characters)
