"""From a word's box, mask and query to its characters (sections 3.3 to 3.5)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.swintextspotter import STOP, SwinTextSpotterSettings
from textspot.models.layers.chunks import in_chunks
from textspot.models.layers.linear import Linear
from textspot.models.swintextspotter.alignment import RecognitionAlignment
from textspot.models.swintextspotter.blocks import as_cells, as_planes, convolution
from textspot.models.swintextspotter.conversion import RecognitionConversion
from textspot.models.swintextspotter.sampling import Pyramid
from textspot.models.swintextspotter.tlsam import TwoLevelBlock

_MASK_THRESHOLD = 0.4


def _alignment(settings: SwinTextSpotterSettings) -> nn.Module:
    if settings.alignment == "convolutions":
        return nn.Sequential(*convolution(settings.width), *convolution(settings.width))
    return nn.Identity() if settings.alignment == "none" else RecognitionAlignment(settings)


def _resized(planes: Tensor, size_hw: tuple[int, int]) -> Tensor:
    return planes if planes.shape[2:] == size_hw else F.interpolate(planes, size_hw, mode="bilinear")


class Memory(nn.Module):
    """What the decoder attends to, and the half of its attention that is the same at every step."""

    def __init__(self, settings: SwinTextSpotterSettings) -> None:
        super().__init__()
        self.size_hw = settings.decoder_size_hw
        rows, columns = (side // 2 for side in self.size_hw)
        self.column_codes, self.row_codes = nn.Parameter(torch.eye(columns)), nn.Parameter(torch.eye(rows))
        self.mix = nn.Conv2d(settings.width, settings.width, 3, padding=1)
        self.keys = Linear(settings.width + rows + columns, settings.width)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """(N, C, H, W) -> memory (N, T, C + rows + columns) and keys (N, T, C)."""
        cells = as_cells(F.relu(F.max_pool2d(self.mix(_resized(planes, self.size_hw)), 2)))
        codes = (code.expand(*cells.shape[:3], -1) for code in (self.column_codes, self.row_codes[:, None]))
        memory = torch.cat([cells, *codes], dim=3).flatten(1, 2)
        return memory, self.keys(memory)


class Recogniser(nn.Module):
    def __init__(self, settings: SwinTextSpotterSettings) -> None:
        super().__init__()
        self.settings = settings
        self.alignment = _alignment(settings)
        self.conversion = RecognitionConversion(settings) if settings.conversion else None
        self.tlsam = nn.Sequential(*(TwoLevelBlock(settings) for _ in range(settings.tlsam_blocks)))
        self.memory = Memory(settings)

    def encode(
        self, pyramid: Pyramid, owners: Tensor, boxes_xyxy: Tensor, masks: Tensor, queries: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For N words: which picture each is in, boxes (N, 4), soft masks (N, 28, 28) and queries (N, C)."""
        rows, columns = self.settings.word_size_hw
        size_hw = rows, 2 * columns if isinstance(self.alignment, RecognitionAlignment) else columns
        finest = self.settings.word_levels == "finest"
        crops = pyramid.crop(boxes_xyxy, owners, size_hw, self.settings.samples_per_bin, finest=finest)
        features = self.alignment(as_planes(crops))
        if self.conversion is not None:
            features = self.conversion(features, queries)
        features = in_chunks(self.tlsam, 2, as_cells(features))
        inside = _resized((masks > _MASK_THRESHOLD).float()[:, None], (rows, columns))
        return self.memory(as_planes(features * as_cells(inside)))

    def forward(
        self, cells: Tensor, extent: Tensor, boxes_xyxy: Tensor, masks: Tensor, queries: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`encode`, for entries of the detector's one picture."""
        owners = torch.zeros_like(boxes_xyxy[:, 0], dtype=torch.long)
        return self.encode(Pyramid(cells, extent), owners, boxes_xyxy, masks, queries)


class Decoder(nn.Module):
    """The Spatial Attention Module: a GRU that looks over the memory before each character."""

    def __init__(self, settings: SwinTextSpotterSettings, class_count: int) -> None:
        super().__init__()
        width = settings.width
        memory_width = width + sum(settings.decoder_size_hw) // 2
        self.embedding = nn.Embedding(class_count, settings.embedding_width)
        self.previous = nn.Linear(settings.embedding_width, width)
        self.query = nn.Linear(width, width, bias=False)
        self.relevance = nn.Parameter(torch.randn(width) / width**0.5)
        self.input_gates, self.state_gates = nn.Linear(width + memory_width, 3 * width), nn.Linear(width, 3 * width)
        self.classify = nn.Linear(width, class_count)
        for layer in (self.previous, self.input_gates, self.state_gates, self.classify):
            nn.init.zeros_(layer.bias)

    def attention(self, keys: Tensor, state: Tensor) -> Tensor:
        """(N, T)."""
        return ((keys + self.query(state)[:, None]).tanh() @ self.relevance).softmax(dim=1)

    def forward(self, memory: Tensor, keys: Tensor, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """One step, from the state (N, C) and the classes before (N,), to logits (N, V) and the next state."""
        context = (self.attention(keys, state)[:, None] @ memory).squeeze(1)
        given = self.input_gates(torch.cat([self.previous(self.embedding(previous)), context], dim=1)).chunk(3, dim=1)
        held = self.state_gates(state).chunk(3, dim=1)
        reset, keep = (given[0] + held[0]).sigmoid(), (given[1] + held[1]).sigmoid()
        fresh = (given[2] + reset * held[2]).tanh()
        state = fresh + keep * (state - fresh)
        return self.classify(state), state

    def taught(self, memory: Tensor, keys: Tensor, labels: Tensor) -> Tensor:
        """Logits (N, L, V), with each step given the label's class before it. Labels are (N, L)."""
        state, steps = keys.new_zeros(len(keys), keys.shape[2], dtype=torch.float32), []
        memory = memory.to(keys.dtype)  # or autocast would convert it at every step
        for previous in F.pad(labels[:, :-1], (1, 0), value=STOP).T:
            logits, state = self(memory, keys, state, previous)
            steps.append(logits)
        return torch.stack(steps, dim=1).float()
