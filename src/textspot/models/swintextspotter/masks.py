"""Masks as short codes: the principal components of their logits, in each word's own box."""

from collections.abc import Sequence

import numpy as np
import shapely
import torch
from torch import Tensor, nn

from textspot.core.arrays import Floats, Random
from textspot.core.geometry import box_corners, rotation, transform
from textspot.core.swintextspotter import MASK_SIDE

_CENTRES = (np.arange(MASK_SIDE) + 0.5) / MASK_SIDE
_FITTED_MASKS = 2000
_FITTED_SOFTNESS = 0.027  # the mean of what `random_softness` draws
_LEAST_VARIANCE = 1.0  # few or alike polygons leave components empty, and codes are divided by their spread


def rasterise(polygon: Floats, box_xyxy: Floats) -> Floats:
    """(28, 28): True for the cells of the box whose centres lie in the polygon."""
    left, top, right, bottom = box_xyxy
    x, y = left + _CENTRES * (right - left), top + _CENTRES * (bottom - top)
    return shapely.contains_xy(shapely.Polygon(polygon), x[None], y[:, None])


def random_softness(masks: Tensor) -> Tensor:
    """How far each cell is moved from 0 or 1, so that it has a logit."""
    return (0.05 * torch.rand_like(masks)).clamp(min=0.01)


def _logits(masks: Tensor, softness: Tensor | float) -> Tensor:
    return (masks - softness).abs().logit().flatten(-2)


class MaskBasis(nn.Module):
    """Weights are valid only with the basis that they were trained on, so it is stored with them."""

    components: Tensor
    explained_variances: Tensor
    means: Tensor

    def __init__(self, codes: int) -> None:
        super().__init__()
        self.register_buffer("components", torch.eye(codes, MASK_SIDE**2))
        self.register_buffer("explained_variances", torch.ones(codes))
        self.register_buffer("means", torch.zeros(MASK_SIDE**2))

    def decode(self, codes: Tensor) -> Tensor:
        """(..., D) -> soft masks (..., 28, 28)."""
        logits = (codes * self.explained_variances.sqrt()) @ self.components + self.means
        return logits.sigmoid().unflatten(-1, (MASK_SIDE, MASK_SIDE))

    def encode(self, masks: Tensor, softness: Tensor | float) -> Tensor:
        """Masks of 0 and 1, (..., 28, 28) -> (..., D)."""
        return (_logits(masks, softness) - self.means) @ self.components.T / self.explained_variances.sqrt()

    def fit(self, polygons: Sequence[Floats], random: Random) -> None:
        """On a sample of the polygons, half of them turned as augmentation turns them."""
        polygons = polygons or [box_corners(0, 0, 4, 1)]
        masks = []
        for count, index in enumerate(random.integers(len(polygons), size=_FITTED_MASKS)):
            polygon = transform(polygons[index], rotation(count % 2 * random.uniform(-90, 90)))
            masks.append(rasterise(polygon, np.concatenate([polygon.min(axis=0), polygon.max(axis=0)])))
        logits = _logits(torch.from_numpy(np.stack(masks)).float(), _FITTED_SOFTNESS)
        variances, vectors = torch.linalg.eigh(logits.T.cov())  # ascending
        codes = len(self.components)
        self.components.copy_(vectors.T.flip(0)[:codes])
        self.explained_variances.copy_(variances.flip(0)[:codes].clamp(min=_LEAST_VARIANCE))
        self.means.copy_(logits.mean(dim=0))
