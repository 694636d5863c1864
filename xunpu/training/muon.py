"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal.

torch's own takes no convolutions and iterates in bfloat16, which most CPUs only emulate.
"""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.93


class Muon(torch.optim.Optimizer):
    def __init__(
        self, parameters: list[Tensor], weight_decay: float, precision: torch.dtype
    ) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - MOMENTUM)
                update = _orthogonal(
                    weight.grad.lerp(velocity, MOMENTUM).flatten(1).to(self._precision)
                )
                # This scale gives the update AdamW's size, so that one rate serves both.
                size = 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * size)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1 by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        mix = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, mix, matrix, beta=3.4445)
    return matrix
