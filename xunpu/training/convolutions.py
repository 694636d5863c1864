"""A small network for sequences."""

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor, nn


class DilatedStack(nn.Module):
    """(time, inputs) to (time, outputs). Each layer sees twice its step further on both sides."""

    def __init__(self, inputs: int, width: int, steps: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.embed, self.head = nn.Linear(inputs, width), nn.Linear(width, outputs)
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in steps)
        self.layers = nn.ModuleList(
            nn.Conv1d(width, width, 5, padding=2 * step, dilation=step) for step in steps
        )

    def forward(self, sequence: Tensor) -> Tensor:
        x = self.embed(sequence).T[None]
        for norm, layer in zip(self.norms, self.layers, strict=True):
            x = x + layer(F.relu(norm(x)))
        return self.head(x[0].T)
