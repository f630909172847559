"""Small layers that the detector and the recogniser share."""

from torch import Tensor, nn
from torch.nn import functional as F

from textspot.models.layers.attention import SelfAttention
from textspot.models.layers.linear import Linear


def convolution(width: int, *, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, 3, stride, dilation, dilation), nn.BatchNorm2d(width), nn.ReLU(inplace=True)
    )


def as_planes(maps: Tensor) -> Tensor:
    """(N, H, W, C) -> (N, C, H, W), without a copy."""
    return maps.permute(0, 3, 1, 2)


def as_cells(planes: Tensor) -> Tensor:
    """(N, C, H, W) -> (N, H, W, C)."""
    return planes.permute(0, 2, 3, 1)


def to_windows(maps: Tensor, side: int) -> Tensor:
    """(N, H, W, C) -> (N, windows, side², C). The sides are multiples of `side`."""
    _, height, width, channels = maps.shape
    squares = maps.reshape(-1, height // side, side, width // side, side, channels).transpose(2, 3)
    return squares.reshape(-1, height * width // side**2, side**2, channels)


def from_windows(windows: Tensor, side: int, height: int, width: int) -> Tensor:
    """(..., side², C) -> (N, H, W, C)."""
    channels = windows.shape[-1]
    squares = windows.reshape(-1, height // side, width // side, side, side, channels).transpose(2, 3)
    return squares.reshape(-1, height, width, channels)


class Attend(nn.Module):
    """The first half of a post-norm transformer layer."""

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.attention = SelfAttention(width, heads, dropout)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor, bias: Tensor | None = None) -> Tensor:
        return self.norm(tokens + self.dropout(self.attention(tokens, bias)))


class FeedForward(nn.Module):
    """The second half of a post-norm transformer layer."""

    def __init__(self, width: int, activation: nn.Module, dropout: float = 0.0) -> None:
        super().__init__()
        self.widen, self.narrow = Linear(width, 8 * width), Linear(8 * width, width)
        self.activation, self.dropout = activation, nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens + self.dropout(self.narrow(self.dropout(self.activation(self.widen(tokens))))))


class DynamicHead(nn.Module):
    """Two pointwise convolutions on a box's features, with weights that its query generates."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width, self.inner = width, width // 4
        self.generate = Linear(width, 2 * width * self.inner)
        self.inner_norm, self.outer_norm = nn.LayerNorm(self.inner), nn.LayerNorm(width)

    def forward(self, queries: Tensor, tokens: Tensor) -> Tensor:
        """Queries (N, C) and tokens (N, T, C) -> (N, T, C)."""
        inward, outward = self.generate(queries).chunk(2, dim=1)
        inner = F.elu(self.inner_norm(tokens @ inward.unflatten(1, (self.width, self.inner))))
        return F.elu(self.outer_norm(inner @ outward.unflatten(1, (self.inner, self.width))))
