"""What the network is trained towards."""

import torch
import torch.nn.functional as F
from torch import Tensor

from structure.model.vocabulary import MEASURE_OUTPUTS, OUTPUTS
from structure.training.network import StructureNetwork
from structure.training.pieces import UNKNOWN
from xunpu.training.loop import Losses

Tensors = dict[str, Tensor]

# Rare events count for more.
_WEIGHTS = {"tonicised": 0.4, "bass": 0.5, "modulation": 2.0, "arrival": 3.0, "goal": 4.0,
            "outset": 2.0, "boundary": 2.0, "opening": 0.7}  # fmt: skip
_FRAMES_A_MEASURE = 5.5  # on average
_HIDDEN_WEIGHT = 0.6


def answers(model: StructureNetwork, inputs: Tensors) -> Tensors:
    return dict(zip(model.OUTPUTS, model(**inputs), strict=True))


def weight_of(name: str) -> float:
    return _WEIGHTS.get(name, 1.0) * (_FRAMES_A_MEASURE if name in MEASURE_OUTPUTS else 1.0)


def label_losses(outputs: Tensors, targets: Tensors, trust: Tensor) -> Losses:
    """Sums over the batch. `trust` says, for each passage, how much its phrase ends count."""
    losses = {}
    for name in OUTPUTS:
        odds, truth = outputs[name].float().flatten(0, 1), targets[name]
        errors = F.cross_entropy(odds, truth.flatten(), ignore_index=UNKNOWN, reduction="none")
        errors = errors.reshape(truth.shape).sum(1)
        losses[name] = (
            weight_of(name) * (errors * (trust if name in ("boundary", "goal") else 1)).sum()
        )
    drafted = torch.stack([targets["boundary"], targets["cadence"]], 2)
    losses["draft"] = _binary(outputs["draft"], drafted) * _FRAMES_A_MEASURE / 3
    losses["hidden"] = _binary(outputs["hidden"], targets["hidden"]) * _HIDDEN_WEIGHT
    return losses


def _binary(odds: Tensor, truth: Tensor) -> Tensor:
    errors = F.binary_cross_entropy_with_logits(odds.float(), (truth > 0).float(), reduction="none")
    return (errors * (truth != UNKNOWN)).sum()
