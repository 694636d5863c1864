"""The planner and the note model have one shape: a Transformer that spends a step on each bar
or event, and a small head for each of that step's choices."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from continuation.encoding.hints import HeadInputs
from continuation.encoding.plan import FIELD_SIZES
from xunpu.training.transformer import Layer, Size, attend_causally, thinned

_COLUMN_DROPOUT = 0.4  # as a share of the layers'


class Columns(nn.Module):
    """(n, columns) whole numbers to (n, width): the sum of a vector for each column's value."""

    offsets: Tensor

    def __init__(
        self, sizes: Sequence[int], width: int, spread: float, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.dropout = dropout  # of whole columns
        self.embed = nn.Parameter(spread * torch.randn(sum(sizes), width))
        self.register_buffer("offsets", torch.tensor([0, *accumulate(sizes)][:-1]), False)

    def forward(self, values: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():  # a bag would be exported as a loop
            return F.embedding(values + self.offsets, self.embed).sum(1)
        kept = None
        if self.training and self.dropout:
            kept = F.dropout(torch.ones(values.shape, device=values.device), self.dropout)
        return F.embedding_bag(
            values + self.offsets, self.embed, mode="sum", per_sample_weights=kept
        )


class Trunk(nn.Module):
    def __init__(self, size: Size, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(size, dropout) for _ in range(size.layers))
        self.norm = nn.LayerNorm(size.width)

    def whole(self, x: Tensor) -> Tensor:
        """(batch, time, width) to the same, for training."""
        if torch.is_autocast_enabled(x.device.type):
            x = x.bfloat16()
        places = torch.arange(x.shape[1], device=x.device)
        for layer in self.layers:
            assert isinstance(layer, Layer)
            q, k, v = layer.queries_keys_values(x, places)
            x = layer(x, attend_causally(q, k, v))
        return self.norm(x)

    def forward(
        self, x: Tensor, places: Tensor, mask: Tensor, *cache: Tensor
    ) -> tuple[Tensor, ...]:
        """New steps after cached ones: their states, then each layer's new keys and values.

        A layer's cache is the keys and values of the steps that the whole batch shares, and then
        those of each sequence's own. It is only read, never joined to the new steps, which would
        copy it at every note. `mask` is (time, shared + own + time), and very negative where a
        step may not look.
        """
        lengths, fresh = [cache[0].shape[2], cache[2].shape[3], x.shape[1]], []
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            shared_keys, shared_values, keys, values = cache[4 * index : 4 * index + 4]
            q, k, v = layer.queries_keys_values(x, places)
            scores = [q @ shared_keys, q @ keys, q @ k.transpose(2, 3)]
            weights = torch.softmax(torch.cat(scores, -1) * layer.depth**-0.5 + mask, -1)
            shared, own, new = weights.split(lengths, -1)
            x = layer(x, shared @ shared_values + own @ values + new @ v)
            fresh += [k, v]
        return self.norm(x), *fresh


class Head(nn.Module):
    """One choice's logits: a plain term for each value, and one for where it lies from each
    target of its `HeadInputs`."""

    owners: Tensor
    distances: Tensor

    def __init__(self, hints: HeadInputs, width: int, hidden: int) -> None:
        super().__init__()
        reaches = [range(-reach, reach + 1) for _, reach in hints.near]
        self.register_buffer(
            "owners", torch.tensor([i for i, r in enumerate(reaches) for _ in r]), False
        )
        self.register_buffer("distances", torch.tensor([d for r in reaches for d in r]), False)
        self.size, self.classes = hints.size, len(hints.classes)
        # Among pitches and chords, though not keys or basses, 0 means none.
        self.first_with_class = int(self.size > FIELD_SIZES["key"])
        self.clues = Columns([size for _, size in hints.clues], width, spread=0.2)
        self.feed, self.feed_out = nn.Linear(width, hidden), nn.Linear(hidden, width, bias=False)
        self.head = nn.Linear(width, self.size + len(self.owners) + 12 * self.classes)
        nn.init.zeros_(self.feed_out.weight)
        nn.init.zeros_(self.head.weight)

    def forward(self, state: Tensor, clues: Tensor, targets: Tensor) -> Tensor:
        """(n, width), and the arrays of `HeadInputs.inputs`, to (n, size)."""
        x = state + self.clues(clues).to(state.dtype)
        hidden = F.relu(self.feed(x))
        terms = self.head(x + self.feed_out(hidden * hidden)).float()
        first_class = self.size + len(self.owners)
        logits = self._with_near(terms[:, : self.size], terms[:, self.size : first_class], targets)
        if self.classes:
            logits = logits + self._by_class(terms[:, first_class:], targets[:, -self.classes :])
        return logits

    def _with_near(self, logits: Tensor, terms: Tensor, targets: Tensor) -> Tensor:
        centres = targets.index_select(1, self.owners)
        values = centres + self.distances
        is_real = (centres >= 0) & (values >= 0) & (values < self.size)
        return logits.scatter_add(1, values.clamp(0, self.size - 1), terms * is_real)

    def _by_class(self, terms: Tensor, targets: Tensor) -> Tensor:
        classes, values = (torch.arange(n, device=terms.device) for n in (12, self.size))
        above = (classes + 11 * targets.clamp(min=0)[..., None]) % 12  # (n, targets, 12)
        turned = terms.reshape(-1, self.classes, 12).gather(2, above) * (targets >= 0)[..., None]
        spread = (values % 12 == classes[:, None]) & (values >= self.first_with_class)
        with torch.autocast(terms.device.type, enabled=False):
            return turned.sum(1) @ spread.float()


class Model(nn.Module):
    """Its children are exported one to a file, under their names."""

    def __init__(
        self, columns: Sequence[int], hints: Mapping[str, HeadInputs], size: Size, dropout: float
    ) -> None:
        super().__init__()
        self.size, self.hints, self.dropout = size, hints, dropout
        self.columns = Columns(columns, size.width, spread=0.04, dropout=dropout * _COLUMN_DROPOUT)
        self.trunk = Trunk(size, dropout)
        for name, example in hints.items():
            self.add_module(name, Head(example, size.width, 2 * size.width))

    def states(self, rows: Tensor) -> Tensor:
        """(batch, time, columns) to (batch, time, width)."""
        x = self.columns(rows.flatten(0, 1)).unflatten(0, rows.shape[:2])
        return thinned(self.trunk.whole(x), self.dropout * self.training)
