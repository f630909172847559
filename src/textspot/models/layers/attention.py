"""Multi-head attention through PyTorch's fused kernel."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from textspot.models.layers.linear import Linear


def split_heads(tokens: Tensor, heads: int) -> Tensor:
    """(B, T, C) -> (B, heads, T, C / heads)."""
    return tokens.unflatten(2, (heads, tokens.shape[2] // heads)).transpose(1, 2)


def attend(
    query: Tensor, key: Tensor, value: Tensor, heads: int, bias: Tensor | None = None, dropout: float = 0.0
) -> Tensor:
    """Queries (B, T, C) over keys and values (B, S, C) -> (B, T, C). `bias` broadcasts to (B, heads, T, S)."""
    query, key, value = (split_heads(tokens, heads) for tokens in (query, key, value))
    mixed = F.scaled_dot_product_attention(query, key, value, None if bias is None else bias.to(query.dtype), dropout)
    if torch.compiler.is_exporting():  # the exporter's stand-in for the kernel lays its result out differently
        return torch.cat(mixed.unbind(1), dim=2)
    return mixed.transpose(1, 2).flatten(2)


class SelfAttention(nn.Module):
    """`qkv` and `project` are `in_proj_*` and `out_proj` of `nn.MultiheadAttention`."""

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.qkv = Linear(width, 3 * width)
        self.project = Linear(width, width)

    def forward(self, tokens: Tensor, bias: Tensor | None = None) -> Tensor:
        """(B, T, C) -> (B, T, C). `bias` broadcasts to (B, heads, T, T)."""
        query, key, value = self.qkv(tokens).chunk(3, dim=2)
        return self.project(attend(query, key, value, self.heads, bias, self.dropout if self.training else 0.0))
