"""A batch for either model, and its losses."""

from collections import defaultdict

import numpy as np
import torch
import torch.nn.functional as F

from continuation.training.network import Model
from xunpu.inference import Array
from xunpu.training.loop import DEVICE, Losses


class Batch:
    def __init__(self, rows: Array, count: int) -> None:
        """`rows` is (batch, time, columns), and losses are shared among `count` notes or bars."""
        self.rows, self.count = rows, count
        self.choices: dict[str, list[tuple[Array, ...]]] = defaultdict(list)

    def add(self, head: str, steps: Array, inputs: dict[str, Array], chosen: Array) -> None:
        """Choices that are made at these steps, counted through the whole batch."""
        self.choices[head].append((steps, inputs["clues"], inputs["targets"], chosen))

    def losses(self, model: Model) -> Losses:
        """Nats for each note or bar, by head."""
        states = model.states(torch.from_numpy(self.rows).to(DEVICE)).flatten(0, 1)
        losses = {}
        for head, parts in self.choices.items():
            steps, clues, targets, chosen = (
                torch.from_numpy(np.concatenate(column)).to(DEVICE)
                for column in zip(*parts, strict=True)
            )
            logits = model.get_submodule(head)(states.index_select(0, steps), clues, targets)
            losses[head] = F.cross_entropy(logits, chosen, reduction="sum") / max(self.count, 1)
        return losses
