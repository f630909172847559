"""The compact family's losses."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core import compact
from textspot.core.alphabet import BLANK, Alphabet
from textspot.models.layers.processes import mean_over, total


class DetectorLoss(nn.Module):
    def forward(self, outputs: tuple[Tensor, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """The terms of the loss, for the targets of `targets.detector_targets`."""
        logits, geometry = outputs[0][:, 0], outputs[1].permute(0, 2, 3, 1)  # (B, H/2, W/2), (B, H/4, W/4, C)
        core, weight, wanted = batch["core"], batch["core_weight"], batch["geometry"]
        ink = (core * weight).sum() + 0.005 * core.numel()  # keeps a batch without words finite
        wrongness = F.binary_cross_entropy_with_logits(logits, core, weight, reduction="sum")
        chance = logits.sigmoid()
        shared, both = total((chance * core * weight).sum()), total(((chance.square() + core.square()) * weight).sum())
        small = F.binary_cross_entropy_with_logits(
            geometry[..., compact.SMALL_TEXT], wanted[..., compact.SMALL_TEXT], batch["small_weight"]
        )

        on_words = batch["geometry_weight"] > 0
        shares = batch["geometry_weight"][on_words]
        shares = shares / (total(shares.sum()) + 1)
        errors = geometry[on_words] - wanted[on_words]  # (cells, C)
        return {
            "core": 0.7 * mean_over(wrongness, ink) + 1 - (2 * shared + 1) / (both + 1),
            "small": 3 * mean_over(small, 1),
            "height": 1.5 * total(shares @ errors[:, compact.LOG_HEIGHT].abs()),
            "axis": 0.4 * total(shares @ errors[:, compact.AXIS].abs().sum(dim=1)),
            "up": 0.25 * total(shares @ errors[:, compact.UP].square().sum(dim=1)),
            "slant": 0.5 * total(shares @ errors[:, compact.SLANT].abs()),
        }


class ReaderLoss(nn.Module):
    """CTC. For a loosely spelt label, any case and accent is right, and punctuation costs nothing."""

    loose_classes: Tensor

    def __init__(self, alphabet: Alphabet) -> None:
        super().__init__()
        self.register_buffer("loose_classes", torch.from_numpy(alphabet.loose_classes()), persistent=False)

    def forward(self, logits: Tensor, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Logits (B, T, V); `classes` (B, L), padded; `lengths` (B,); `loose` (B,), True for a loose label."""
        loose, classes, lengths = batch["loose"], batch["classes"], batch["lengths"]
        chances = logits[loose].softmax(dim=-1)
        merged = torch.zeros_like(chances).index_add(2, self.loose_classes, chances)
        exact = _ctc(logits[~loose].log_softmax(dim=-1), classes[~loose], lengths[~loose])
        relaxed = _ctc((merged + 1e-20).log(), self.loose_classes[classes[loose]], lengths[loose])
        characters = lengths.sum() + len(lengths)
        return {"exact": mean_over(exact, characters), "loose": mean_over(relaxed, characters)}


def _ctc(log_chances: Tensor, classes: Tensor, lengths: Tensor) -> Tensor:
    if not len(lengths):
        return log_chances.sum()
    steps = torch.full_like(lengths, log_chances.shape[1])
    return F.ctc_loss(log_chances.transpose(0, 1), classes, steps, lengths, BLANK, "sum", zero_infinity=True)
