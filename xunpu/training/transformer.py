"""A causal Transformer layer with rotary positions."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_LONGEST_WAVE = 2000.0  # steps, of the rotary positions
_BLOCK = 256  # queries


@dataclass(frozen=True)
class Size:
    width: int
    layers: int
    heads: int
    context: int = 0  # the most steps that it is trained to look back


def rotated(x: Tensor, places: Tensor, depth: int) -> Tensor:
    """Rotary positions: attention depends on distance alone. `x` is (..., time, depth)."""
    half = depth // 2
    angles = places[:, None] * _LONGEST_WAVE ** (-torch.arange(half, device=x.device) / half)
    cos, sin, (a, b) = angles.cos().to(x.dtype), angles.sin().to(x.dtype), x.split([half] * 2, -1)
    return x * torch.cat([cos, cos], -1) + torch.cat([b, a], -1) * torch.cat([-sin, sin], -1)


def attend_causally(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """On a CPU, plain products over blocks of queries take a third of the time of torch's own."""
    if q.is_cuda:
        return F.scaled_dot_product_attention(q, k, v, is_causal=True)
    shape, time = q.shape, q.shape[2]
    q, k, v = (x.flatten(0, 1) for x in (q * shape[3] ** -0.5, k, v))
    mask = torch.full((time, time), -1e4, dtype=q.dtype).triu(1)
    blocks = [slice(first, first + _BLOCK) for first in range(0, time, _BLOCK)]
    attended = [
        torch.baddbmm(mask[own, : own.stop], q[:, own], k[:, : own.stop].mT).softmax(-1)
        @ v[:, : own.stop]
        for own in blocks
    ]
    return torch.cat(attended, 1).reshape(shape)


def thinned(x: Tensor, share: float) -> Tensor:
    """Dropout with one mask for the whole batch, since a CPU draws random numbers slowly."""
    return x * F.dropout(torch.ones_like(x[:1]), share) if share else x


class Layer(nn.Module):
    """The caller attends, between `queries_keys_values` and `forward`, and so may use a cache."""

    def __init__(self, size: Size, dropout: float = 0.0) -> None:
        super().__init__()
        self.heads, self.depth, width = size.heads, size.width // size.heads, size.width
        self.dropout = dropout
        self.norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)
        self.feed = nn.Linear(width, 4 * width, bias=False)
        self.feed_out = nn.Linear(4 * width, width, bias=False)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.feed_out.weight)

    def queries_keys_values(self, x: Tensor, places: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        projected = self.project(self.norm(x)).reshape(*x.shape[:2], 3 * self.heads, self.depth)
        both, v = projected.transpose(1, 2).split([2 * self.heads, self.heads], 1)
        q, k = rotated(both, places, self.depth).split([self.heads] * 2, 1)
        return q, k, v

    def forward(self, x: Tensor, attended: Tensor) -> Tensor:
        dropout = self.dropout * self.training
        x = x + thinned(self.out(attended.transpose(1, 2).reshape_as(x)), dropout)
        hidden = F.relu(self.feed(self.feed_norm(x)))
        return x + thinned(self.feed_out(hidden * hidden), dropout)
