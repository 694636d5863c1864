"""A Transformer over a system's chords and rests, whose attention knows how they are related."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphomr.decode.context import INPUTS, RELATIONS
from graphomr.decode.events import VALUES

_WIDTH, _HEADS, _LAYERS = 48, 4, 3


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.feed_norm = nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)
        self.project, self.out = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.feed, self.feed_out = nn.Linear(_WIDTH, 2 * _WIDTH), nn.Linear(2 * _WIDTH, _WIDTH)
        self.relation_embed, self.drop = nn.Embedding(RELATIONS, _HEADS), nn.Dropout(0.1)

    def forward(self, x: Tensor, relations: Tensor) -> Tensor:
        q, k, v = self.project(self.norm(x)).reshape(x.shape[0], 3, _HEADS, -1).permute(1, 2, 0, 3)
        bias = 3 * self.relation_embed(relations).permute(2, 0, 1)
        attention = torch.softmax(q @ k.transpose(1, 2) * (_HEADS / _WIDTH) ** 0.5 + bias, -1)
        x = x + self.drop(self.out((attention @ v).transpose(0, 1).flatten(1)))
        return x + self.drop(self.feed_out(F.relu(self.feed(self.feed_norm(x)))))


class ContextNetwork(nn.Module):
    """Its answer is added to `priors_of`, so an untrained one changes nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(INPUTS, _WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(_LAYERS))
        self.norm, self.head = nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 3 + len(VALUES))
        nn.init.zeros_(self.head.weight)

    def forward(self, events: Tensor, relations: Tensor) -> Tensor:
        x = self.embed(events)
        for layer in self.layers:
            x = layer(x, relations)
        return self.head(self.norm(x))
