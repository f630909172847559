"""The TESTR family, as the shared code for training, importing and exporting sees it."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.export import Dim

from textspot.core.alphabet import Alphabet
from textspot.core.arrays import Pixels
from textspot.core.paper_input import network_input
from textspot.core.testr import TESTRSettings
from textspot.data.scene import Outlines
from textspot.models.family import Batch, Imported, PaperNetworks, Part
from textspot.models.testr import authors, loss, targets
from textspot.models.testr.network import TESTR, Reading

_SLOW_RATE = 0.1


class TESTRFamily(PaperNetworks):
    def build(self, settings: TESTRSettings, alphabet: Alphabet) -> TESTR:
        return TESTR(settings, alphabet)

    def parts(self, network: TESTR) -> dict[str, Part]:
        def example(height: int, width: int) -> tuple[Tensor]:
            return (torch.randn(1, 3, height, width),)

        return {"network": Part(Reading(network), example, ({2: Dim.DYNAMIC, 3: Dim.DYNAMIC},))}

    def backbone_maps(self, network: TESTR, pixels: Pixels) -> Sequence[Tensor]:
        return network.backbone(torch.from_numpy(network_input([pixels])))

    def character_rows(self, settings: TESTRSettings, alphabet: Alphabet) -> dict[str, Sequence[str]]:
        rows = [*alphabet.characters, "unknown", "padding"]
        return {"characters.classify.weight": rows, "characters.classify.bias": rows}

    def components(self, network: TESTR) -> dict[str, list[nn.Module | nn.Parameter]]:
        return {
            "image-encoder": [network.backbone, network.encoder, network.proposer],
            "location-decoder": [network.location],
            "character-decoder": [network.characters],
        }

    def begin(self, network: TESTR, outlines: Iterable[Outlines], backbone: str | None) -> None:
        if backbone is not None:
            network.backbone.load_imagenet(backbone)

    def losses(self, network: TESTR, batch: Batch) -> dict[str, Tensor]:
        device, is_padded = batch.pictures.device, any(size != batch.pictures.shape[2:] for size in batch.sizes_hw)
        predictions = network(batch.pictures, batch.sizes_hw if is_padded else None)
        wanted = [
            targets.targets_of(outlines, size_hw, network.settings, network.alphabet, device)
            for outlines, size_hw in zip(batch.outlines, batch.sizes_hw, strict=True)
        ]
        with torch.autocast(device.type, enabled=False):
            return loss.losses(predictions, wanted, network.settings)

    def why_unreadable(self, settings: TESTRSettings, alphabet: Alphabet, text: str) -> str | None:
        return targets.why_unreadable(settings, text)

    def rate_factor(self, parameter_name: str) -> float:
        is_slow = parameter_name.startswith("backbone.pretrained.") or ".offsets." in parameter_name
        return _SLOW_RATE if is_slow else 1.0

    def recognises(self, state: Mapping[str, Tensor]) -> bool:
        return any(key.startswith(authors.PREFIX) for key in state)

    def from_authors(self, state: Mapping[str, Tensor], preset: str, characters: str | None) -> Imported:
        return authors.from_authors(state, preset, characters)
