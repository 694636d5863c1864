"""The training loop: timed, resumable, and on the GPU if there is one."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from xunpu.training.corpus import Report
from xunpu.training.muon import Muon
from xunpu.training.onnx_file import load_parameters

Losses = dict[str, Tensor]

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Other processors only emulate bfloat16, which is slower than not using it.
HAS_BFLOAT16 = DEVICE.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
WARM_UP_STEPS = 40
SECONDS_BETWEEN_CHECKPOINTS = 120


@dataclass(frozen=True)
class Run:
    """One sitting of training. It goes on from `folder`'s checkpoint, or else from `start_from`."""

    folder: Path
    minutes: float
    report: Report
    start_from: Path | None = None
    decay_share: float = 0.4  # the closing part of the sitting, in which the rate falls to nothing
    steps: int = 0  # in place of `minutes`, for a run that is to be the same on any machine
    seed: int = 0


def fit(
    model: nn.Module,
    batch_losses: Callable[[np.random.Generator], Losses],
    run: Run,
    *,
    learning_rate: float,
    weight_decay: float = 0.02,
    validate: Callable[[], dict[str, float]] = dict,
) -> None:
    """Minimise the sum of `batch_losses` until the time is up; leave `model` on the CPU."""
    model.to(DEVICE)
    optimisers = _optimisers(model, weight_decay)
    checkpoint = run.folder / "checkpoint.pt"
    step = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=DEVICE)
        model.load_state_dict(state["model"])
        for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        step = state["step"]
        run.report(f"resuming at step {step}")
    elif run.start_from:
        load_parameters(model, run.start_from)
        run.report(f"starting from {run.start_from}")
    torch.manual_seed(run.seed + step)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(run.seed + step)
    history: dict[str, list[float]] = defaultdict(list)
    first_step, started = step, time.monotonic()
    saved_at, remaining = started, 1.0 if run.minutes or run.steps else 0.0
    while remaining > 0:
        step += 1
        warmth = min(1.0, (step - first_step) / (run.steps / 10 or WARM_UP_STEPS))
        rate = learning_rate * warmth * min(1.0, remaining / run.decay_share)
        for name, loss in _descend(model, batch_losses, random, optimisers, rate).items():
            history[name].append(loss.item())
        now = time.monotonic()
        remaining = 1 - (
            (step - first_step) / run.steps if run.steps else (now - started) / (60 * run.minutes)
        )
        if now - saved_at > SECONDS_BETWEEN_CHECKPOINTS or remaining <= 0:
            _save(checkpoint, model, optimisers, step)
            model.eval()
            with torch.no_grad():
                figures = {name: float(np.mean(seen)) for name, seen in history.items()}
                figures |= validate()
            shown = " ".join(f"{name}={value:.3f}" for name, value in figures.items())
            run.report(f"step {step}, {min(1, 1 - remaining):.0%}: {shown}")
            history.clear()
            saved_at = time.monotonic()
    model.cpu().eval()


def _descend(
    model: nn.Module,
    batch_losses: Callable[[np.random.Generator], Losses],
    random: np.random.Generator,
    optimisers: list[torch.optim.Optimizer],
    rate: float,
) -> Losses:
    model.train()
    model.zero_grad()
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=HAS_BFLOAT16):
        losses = batch_losses(random)
    torch.autograd.backward(torch.stack(list(losses.values())).sum())
    nn.utils.clip_grad_norm_(model.parameters(), 2.0)
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = rate
        optimiser.step()
    return losses


def _optimisers(model: nn.Module, weight_decay: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices; AdamW for embeddings, output heads, gains and biases."""
    hidden: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in model.named_parameters():
        is_edge = "embed" in name or "head" in name
        (others if is_edge or parameter.ndim < 2 else hidden).append(parameter)
    return [
        Muon(hidden, weight_decay, torch.bfloat16 if HAS_BFLOAT16 else torch.float32),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]


def _save(path: Path, model: nn.Module, optimisers: list[torch.optim.Optimizer], step: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    states = [optimiser.state_dict() for optimiser in optimisers]
    draft = path.with_suffix(".part")
    torch.save({"model": model.state_dict(), "optimisers": states, "step": step}, draft)
    draft.replace(path)
