"""The Swin Transformer (arXiv 2103.14030) as detectors use it.

It takes any input size: maps are padded to whole windows before they are rolled, and the window and its shift stay
the same however small the map is. The Swins of timm and torchvision differ in just these points.
"""

import re
from collections.abc import Mapping

import torch
from timm.layers import DropPath
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.core.errors import ModelError
from textspot.models.layers.attention import SelfAttention
from textspot.models.layers.chunks import in_chunks
from textspot.models.layers.linear import Linear
from textspot.models.layers.names import renamed
from textspot.models.layers.pretrained import pretrained

IMAGENET = "swin_tiny_patch4_window7_224.ms_in1k"
MASKED = -100.0  # not minus infinity, as trained weights expect
_PATCH = 4
_CHUNK_VALUES = 200_000  # tokens × channels at a time
_MIN_CHUNK_TOKENS = 1024
_THEIRS_AND_OURS = (
    ("^patch_embed.proj.", "^embed."),
    ("^patch_embed.norm.", "^embed_norm."),
    ("^layers.#.downsample.", "^merges.#."),
    ("^layers.#.blocks.", "^stages.#."),
    ("^norm#.", "^output_norms.#."),
    (".attn.relative_position_bias_table", ".position_bias.table"),
    (".attn.qkv.", ".attention.qkv."),
    (".attn.proj.", ".attention.project."),
    (".norm1.", ".attention_norm."),
    (".norm2.", ".mlp.0."),
    (".mlp.fc1.", ".mlp.1."),
    (".mlp.fc2.", ".mlp.3."),
)


def authors_swin_key(name: str) -> str:
    """What the authors' Swin calls one of our tensors, less its prefix."""
    return renamed(name, ((ours, theirs) for theirs, ours in _THEIRS_AND_OURS))


def mlp(width: int) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(width), Linear(width, 4 * width), nn.GELU(), Linear(4 * width, width))


def relative_places(query_side: int, key_side: int) -> Tensor:
    """(query cells, key cells): a number for each offset between the cells of two squares, row by row."""
    steps = torch.arange(query_side)[:, None] - torch.arange(key_side) + key_side - 1
    places = steps[:, None, :, None] * (query_side + key_side - 1) + steps[None, :, None, :]
    return places.reshape(query_side**2, key_side**2)


class PositionBias(nn.Module):
    """A learned attention bias for each head and each offset from query to key."""

    places: Tensor

    def __init__(self, heads: int, query_side: int, key_side: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn((query_side + key_side - 1) ** 2, heads))
        self.register_buffer("places", relative_places(query_side, key_side), persistent=False)

    def forward(self) -> Tensor:
        """(1, heads, query cells, key cells)."""
        return F.embedding(self.places, self.table).permute(2, 0, 1)[None].contiguous()


class _Windows:
    """Where the cells of a batch of maps go when it is padded, rolled and cut into windows.

    One gather then does all three, and exports without a case for each size.
    """

    def __init__(self, maps: Tensor, side: int, shift: int) -> None:
        def count(end: int) -> Tensor:
            return torch.arange(end, device=maps.device)

        batch, map_height, map_width, _ = maps.shape
        window_count = ((map_height + side - 1) // side) * ((map_width + side - 1) // side)
        picture, window, cell = count(batch)[:, None, None], count(window_count)[:, None], count(side * side)
        # Sizes as tensors: the ONNX exporter takes few operators with a size that it does not know.
        height, width = count(map_height)[-1] + 1, count(map_width)[-1] + 1
        rows, columns = (height + side - 1) // side, (width + side - 1) // side

        y, x = window // columns * side + cell // side + shift, window % columns * side + cell % side + shift
        regions = 2 * (y // (rows * side)) + x // (columns * side)  # which axes wrapped round in the roll
        y, x = y % (rows * side), x % (columns * side)
        real = ((y < height) & (x < width)).long()
        self.sources = (((picture * height + y) * width + x) * real).flatten(0, 1)  # (B windows, cells)
        self.real, self.regions = real.repeat(batch, 1).to(maps.dtype), regions.repeat(batch, 1)

        y = (count(map_height)[:, None] + rows * side - shift) % (rows * side)
        x = (count(map_width) + columns * side - shift) % (columns * side)
        window = (picture * rows + y // side) * columns + x // side
        self.homes = (window * side**2 + y % side * side + x % side).flatten()  # (B H W,)


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, window: int, shift: int, drop_path: float) -> None:
        super().__init__()
        self.window, self.shift = window, shift
        self.attention_norm = nn.LayerNorm(width)
        self.attention = SelfAttention(width, heads)
        self.position_bias = PositionBias(heads, window, window)
        self.mlp = mlp(width)
        self.drop_path = DropPath(drop_path)

    def forward(self, maps: Tensor, windows: _Windows) -> Tensor:
        """(B, H, W, C) -> (B, H, W, C)."""
        tokens, position_bias = maps.flatten(0, 2), self.position_bias()

        def attend(sources: Tensor, real: Tensor, regions: Tensor) -> Tensor:
            cells = tokens.index_select(0, sources.flatten()).unflatten(0, (-1, self.window**2))
            bias = position_bias
            if self.shift:
                bias = torch.where(regions[:, None, :, None] == regions[:, None, None, :], bias, bias + MASKED)
            return self.attention(self.attention_norm(cells) * real[..., None], bias)

        chunk = max(_CHUNK_VALUES // maps.shape[3], _MIN_CHUNK_TOKENS)
        mixed = in_chunks(attend, chunk // self.window**2, windows.sources, windows.real, windows.regions)
        maps = maps + self.drop_path(mixed.flatten(0, 1).index_select(0, windows.homes).view_as(maps))
        return maps + self.drop_path(in_chunks(self.mlp, chunk, maps.flatten(0, 2)).view_as(maps))


class _Merge(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4 * width)
        self.reduction = Linear(4 * width, 2 * width, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        """(B, H, W, C) -> (B, H/2, W/2, 2 C), rounding up."""
        batch, height, width, channels = maps.shape
        rows, columns = (height + 1) // 2, (width + 1) // 2
        padded = F.pad(maps, (0, 0, 0, 2 * columns - width, 0, 2 * rows - height))
        squares = padded.reshape(batch, rows, 2, columns, 2, channels).permute(0, 1, 3, 4, 2, 5)
        return self.reduction(self.norm(squares.flatten(3)))


class Swin(nn.Module):
    """Swin-T by default. Stage i has stride 4 · 2^i; `outputs` names the stages whose maps are wanted."""

    def __init__(
        self,
        width: int = 96,
        depths: tuple[int, ...] = (2, 2, 6, 2),
        heads: tuple[int, ...] = (3, 6, 12, 24),
        outputs: tuple[int, ...] = (0, 1, 2, 3),
        drop_path: float = 0.2,
        window: int = 7,
    ) -> None:
        super().__init__()
        self.window = window
        self.channels = tuple(width * 2**stage for stage in outputs)
        self.embed = nn.Conv2d(3, width, _PATCH, _PATCH)
        self.embed_norm = nn.LayerNorm(width)
        rates = (drop_path * index / max(sum(depths) - 1, 1) for index in range(sum(depths)))
        self.stages = nn.ModuleList(
            nn.ModuleList(
                _Block(width * 2**stage, heads[stage], window, index % 2 * (window // 2), next(rates))
                for index in range(depth)
            )
            for stage, depth in enumerate(depths)
        )
        self.merges = nn.ModuleList(_Merge(width * 2**stage) for stage in range(len(depths) - 1))
        self.output_norms = nn.ModuleDict({str(stage): nn.LayerNorm(width * 2**stage) for stage in outputs})

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """(B, 3, H, W) -> a map (B, C, H/stride, W/stride) for each output, rounding up, stored channels last."""
        # The convolution leaves out what does not fill a patch, so this pads to whole patches at any size.
        maps = self.embed_norm(self.embed(F.pad(pictures, (0, _PATCH - 1, 0, _PATCH - 1))).permute(0, 2, 3, 1))
        outputs = []
        for stage, blocks in enumerate(self.stages):
            if stage:
                maps = self.merges[stage - 1](maps)
            layouts = [_Windows(maps, self.window, shift) for shift in (0, self.window // 2)]
            for index, block in enumerate(blocks.children()):
                maps = block(maps, layouts[index % 2])
            if str(stage) in self.output_norms:
                outputs.append(self.output_norms[str(stage)](maps).permute(0, 3, 1, 2))
        return outputs

    def load_imagenet(self, source: str) -> None:
        """Start from a Swin of the same sizes: timm's by name from the model hub, or any in a file.

        A classifier has no output norms, so those may keep their initial values.
        """
        tensors = _own_names(pretrained(IMAGENET, source))
        for name, own in self.state_dict().items():
            if name not in tensors and name.startswith("output_norms"):
                tensors[name] = own
            if name not in tensors or tensors[name].shape != own.shape:
                raise ModelError(f"{source}: no tensor fits the backbone's {name}, of shape {tuple(own.shape)}.")
        self.load_state_dict({name: tensors[name] for name in self.state_dict()})


def _own_names(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    first = "patch_embed.proj.weight"
    prefix = next((key.removesuffix(first) for key in state if key.endswith(first)), "")
    merges_first = f"{prefix}layers.0.downsample.norm.weight" not in state  # timm starts a stage with its merge
    tensors = {}
    for key, tensor in state.items():
        if key.startswith(prefix):
            name = renamed(key.removeprefix(prefix), _THEIRS_AND_OURS)
            tensors[re.sub(r"(?<=^merges\.)\d", lambda stage: str(int(stage[0]) - merges_first), name)] = tensor
    return tensors
