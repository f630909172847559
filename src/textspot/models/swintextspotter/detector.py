"""The query-based detector (section 3.2), from pictures to the entries that are worth recognising."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from textspot.core.swintextspotter import QUERY_CLASSES, STRIDES, SwinTextSpotterSettings
from textspot.models.layers.focal import PRIOR_LOGIT
from textspot.models.layers.linear import Linear
from textspot.models.layers.swin import Swin
from textspot.models.swintextspotter.blocks import Attend, DynamicHead, FeedForward
from textspot.models.swintextspotter.masks import MaskBasis
from textspot.models.swintextspotter.proposals import NEVER, Anchors, BoxSelection, LearnedBoxes, moved, survivors
from textspot.models.swintextspotter.pyramid import DilatedLevels, FeaturePyramid
from textspot.models.swintextspotter.sampling import Pyramid

_CROP_SIDE = 7
_GREATEST_GROWTH = math.log(6250)


class Guess(NamedTuple):
    """What one stage makes of each query."""

    queries: Tensor  # (B, Q, C)
    logits: Tensor  # (B, Q, 2)
    boxes_xyxy: Tensor  # (B, Q, 4), not clipped
    codes: Tensor  # (B, Q, D)


class Detection(NamedTuple):
    pyramid: Pyramid
    anchors: Anchors | None
    guesses: list[Guess]


class _Tower(nn.Module):
    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        layers = ((Linear(width, width, bias=False), nn.LayerNorm(width), nn.ELU()) for _ in range(3))
        self.hidden = nn.Sequential(*(layer for three in layers for layer in three))
        self.output = Linear(width, outputs)

    def forward(self, queries: Tensor) -> Tensor:
        return self.output(self.hidden(queries)).float()


class _Stage(nn.Module):
    def __init__(self, settings: SwinTextSpotterSettings) -> None:
        super().__init__()
        width = settings.width
        self.attend = Attend(width, settings.heads)
        self.dynamic = DynamicHead(width)
        self.summarise = nn.Sequential(Linear(_CROP_SIDE**2 * width, width), nn.LayerNorm(width), nn.ELU())
        self.dynamic_norm = nn.LayerNorm(width)
        self.feed_forward = FeedForward(width, nn.ELU())
        self.score, self.move = _Tower(width, QUERY_CLASSES), _Tower(width, 4)
        self.mask = _Tower(width, settings.mask_codes)
        nn.init.constant_(self.score.output.bias, PRIOR_LOGIT)

    def forward(self, pyramid: Pyramid, boxes_xyxy: Tensor, queries: Tensor) -> Guess:
        batch, count, _ = queries.shape
        owners = torch.arange(batch * count, device=queries.device) // count
        crops = pyramid.crop(boxes_xyxy.flatten(0, 1), owners, (_CROP_SIDE, _CROP_SIDE)).flatten(1, 2)
        queries = self.attend(queries)
        seen = self.summarise(self.dynamic(queries.flatten(0, 1), crops).flatten(1))
        queries = self.feed_forward(self.dynamic_norm(queries + seen.view_as(queries)))
        shifts, growth = self.move(queries).chunk(2, dim=-1)
        boxes = moved(boxes_xyxy, torch.cat([shifts / 2, growth], dim=-1), _GREATEST_GROWTH)
        return Guess(queries, self.score(queries), boxes, self.mask(queries))


class Detector(nn.Module):
    def __init__(self, settings: SwinTextSpotterSettings) -> None:
        super().__init__()
        self.settings = settings
        self.backbone = Swin(
            settings.backbone_width,
            settings.backbone_depths,
            settings.backbone_heads,
            drop_path=settings.drop_path,
            window=settings.window,
        )
        self.pyramid = FeaturePyramid(self.backbone.channels, settings.width)
        self.dilated = DilatedLevels(len(STRIDES), settings.width) if settings.dilated_pyramid else nn.Identity()
        self.proposals = BoxSelection(settings) if settings.box_selection else LearnedBoxes(settings)
        self.queries = nn.Parameter(torch.randn(settings.queries, settings.width))
        self.stages = nn.ModuleList(_Stage(settings) for _ in range(settings.stages))
        self.basis = MaskBasis(settings.mask_codes)
        # Recognition Conversion's first step. It is the only one in which words meet, so it runs here on all of them.
        self.confer = Attend(settings.width, settings.heads) if settings.conversion else None

    def detect(self, pictures: Tensor, sizes_hw: Tensor) -> Detection:
        """Pictures (B, 3, H, W), padded to multiples of 32, and their sizes (B, 2) before padding."""
        levels = self.pyramid(self.backbone(pictures))
        overview = torch.stack([level.mean(dim=(2, 3)) for level in levels]).sum(dim=0)
        queries = self.queries + overview[:, None]
        heights, widths = sizes_hw.float().unbind(1)
        boxes, anchors = self.proposals(levels, torch.stack([widths, heights, widths, heights], dim=1))
        pyramid = Pyramid.of(self.dilated(levels))
        guesses = []
        for stage in self.stages:
            guesses.append(stage(pyramid, boxes, queries))
            boxes, queries = guesses[-1].boxes_xyxy.detach(), guesses[-1].queries
        return Detection(pyramid, anchors, guesses)

    def forward(self, picture: Tensor, size_hw: Tensor) -> tuple[Tensor, ...]:
        """For one picture: the pyramid's two tensors, then the K best entries, best first.

        These are scores (K,), boxes (K, 4), soft masks (K, 28, 28) and queries (K, C). An entry is a query and one of
        its classes, so a query can come twice. If too few survive, the rest have a score of -1.
        """
        pyramid, _, guesses = self.detect(picture, size_hw)
        queries, logits, boxes, codes = (tensor[0] for tensor in guesses[-1])
        scores = logits.sigmoid()
        if self.settings.box_nms:
            scores = torch.where(survivors(boxes, logits[:, 0])[:, None], scores, -1.0)
        scores, pairs = scores.flatten().topk(self.settings.entries)
        chosen = pairs // QUERY_CLASSES
        queries = queries[chosen]
        if self.confer is not None:
            queries = self.confer(queries[None], ((scores < 0).float() * NEVER)[None, None, None])[0]
        return *pyramid, scores, boxes[chosen], self.basis.decode(codes[chosen]), queries
