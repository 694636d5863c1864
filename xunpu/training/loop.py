"""The training loop: resumable, schedule included, and on the GPU if there is one."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from xunpu.files import replacing, write_outputs
from xunpu.training.corpus import Report
from xunpu.training.muon import Muon
from xunpu.training.onnx_file import load_parameters

Losses = dict[str, Tensor]
Weights = dict[str, Tensor]

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Other processors only emulate bfloat16, which is slower than not using it.
HAS_BFLOAT16 = DEVICE.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
PROGRESS_FILE = "training.json"  # beside the weights
_WARM_UP_STEPS = 40  # while new optimisers find their scale
_PATIENCE = 8  # validations without a better figure, after which a run stops
_SAME_FIGURE = 0.002  # the share by which 16-bit weights may change a validation
_AVERAGED_EVERY = 4  # steps


@dataclass(frozen=True)
class Run:
    """One sitting of training. It goes on from `folder`'s checkpoint, or else from `start_from`."""

    folder: Path
    minutes: float
    report: Report
    start_from: Path | None = None
    is_fresh: bool = False  # whether to start from nothing, whatever there is to go on from
    steps: int = 0  # of the whole run, over all sittings; if 0, it ends with this sitting
    seed: int = 0
    settings: dict[str, int] = field(default_factory=dict)  # such as the size and the batch
    part: str = ""  # the name of the network that is trained, where a model has several

    @property
    def result(self) -> Path:
        return self.folder / "weights" / self.part


@dataclass(frozen=True)
class Recipe:
    learning_rate: float
    weight_decay: float = 0.02
    edge_decay: float = 0.0  # the same for embeddings and output heads
    decay_share: float = 0.4  # the closing part of the run, in which the rate falls to nothing
    batches_a_step: int = 1
    # A running mean of the weights over so many steps is what is validated and kept. In the
    # middle of a run it is nearly as good as the weights would be with the rate let fall.
    averaged_steps: int = 0
    seconds_between_checkpoints: float = 120


@dataclass
class Progress:
    """How far a run has come. It is stored with the weights, so that it can go on from them."""

    version: int = 1
    step: int = 0
    minutes: float = 0.0
    core_hours: float = 0.0
    curve: list[tuple[int, float]] = field(default_factory=list)  # steps, and their "val"

    @property
    def validations_since_best(self) -> int:
        return len(self.curve) - 1 - int(np.argmin([loss for _, loss in self.curve]))


def fit(
    model: nn.Module,
    batch_losses: Callable[[np.random.Generator], Losses],
    run: Run,
    recipe: Recipe,
    validate: Callable[[], dict[str, float]] = dict,
    on_better: Callable[[], None] = lambda: None,
) -> None:
    """Minimise the sum of `batch_losses` until the time is up; leave `model` on the CPU.

    If `validate` gives a figure named "val", the model is left with the weights that made it
    lowest, and `on_better` is called whenever it holds such weights.
    """
    trainer = _Trainer(model.to(DEVICE), run, recipe)
    progress = trainer.progress
    run.result.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(run.seed + progress.step)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(run.seed + progress.step)
    history: dict[str, list[float]] = defaultdict(list)
    last_minute = progress.minutes + run.minutes

    def share_done() -> float:
        if progress.minutes >= last_minute and not run.steps:
            return 1.0
        return progress.step / run.steps if run.steps else progress.minutes / last_minute

    saved_at, is_over = time.monotonic(), share_done() >= 1 or not run.minutes
    if not is_over:
        trainer.check_the_yardstick(validate)
    while not is_over:
        with _counted(progress):
            for name, loss in trainer.descend(batch_losses, random, share_done()).items():
                history[name].append(loss)
        is_over = share_done() >= 1 or progress.minutes >= last_minute
        if is_over or time.monotonic() - saved_at > recipe.seconds_between_checkpoints:
            figures = {name: float(np.mean(seen)) for name, seen in history.items()}
            figures |= trainer.checkpoint(validate, on_better)
            shown = " ".join(f"{name}={value:.3f}" for name, value in figures.items())
            run.report(f"step {progress.step}, {min(1, share_done()):.0%}: {shown}")
            if progress.curve and progress.validations_since_best >= _PATIENCE:
                run.report("validation has stopped improving")
                is_over = True
            history.clear()
            saved_at = time.monotonic()
    model.load_state_dict(trainer.best or trainer.averaged or model.state_dict())
    model.cpu().eval()


@contextmanager
def _counted(progress: Progress) -> Iterator[None]:
    clock, cores = time.monotonic(), time.process_time()
    yield
    progress.step += 1
    progress.minutes += (time.monotonic() - clock) / 60
    progress.core_hours += (time.process_time() - cores) / 3600


class _Trainer:
    def __init__(self, model: nn.Module, run: Run, recipe: Recipe) -> None:
        self._model, self._run, self._recipe = model, run, recipe
        self._optimisers = _optimisers(model, recipe)
        self._path = run.folder / f"{run.part or 'checkpoint'}.pt"
        self.progress = Progress()
        self.averaged: Weights = {}
        self.best: Weights = {}
        self._warm_from = 0
        if self._path.exists() and not run.is_fresh:
            self._resume(torch.load(self._path, map_location=DEVICE))
        elif run.start_from and not run.is_fresh:
            self._start_from(run.start_from / run.part)
        if recipe.averaged_steps and not self.averaged:
            self.averaged = _copied(model)

    def _resume(self, state: dict[str, Any]) -> None:
        self._model.load_state_dict(state["model"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(
                saved | {"param_groups": optimiser.state_dict()["param_groups"]}
            )
        self.progress = Progress(**state["progress"])
        self.averaged, self.best = state["averaged"], state["best"]
        self._run.report(f"resuming at step {self.progress.step}")

    def _start_from(self, folder: Path) -> None:
        load_parameters(self._model, folder)
        if (folder / PROGRESS_FILE).exists():
            self.progress = Progress(**json.loads((folder / PROGRESS_FILE).read_bytes()))
            self.best = _copied(self._model) if self.progress.curve else {}
        self._warm_from = self.progress.step
        self._run.report(f"starting from {folder}, at step {self.progress.step}")

    def descend(
        self,
        batch_losses: Callable[[np.random.Generator], Losses],
        random: np.random.Generator,
        share_done: float,
    ) -> dict[str, float]:
        recipe, model, step = self._recipe, self._model, self.progress.step + 1
        model.train()
        model.zero_grad()
        totals: dict[str, float] = defaultdict(float)
        for _ in range(recipe.batches_a_step):
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=HAS_BFLOAT16):
                losses = batch_losses(random)
            torch.autograd.backward(torch.stack([*losses.values()]).sum() / recipe.batches_a_step)
            for name, loss in losses.items():
                totals[name] += loss.item() / recipe.batches_a_step
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        warm_up = min(_WARM_UP_STEPS, self._run.steps / 10 or _WARM_UP_STEPS)
        warmth = min(1.0, (step - self._warm_from) / warm_up)
        rate = recipe.learning_rate * warmth * min(1.0, (1 - share_done) / recipe.decay_share)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
        if self.averaged and (step % _AVERAGED_EVERY == 0 or step < recipe.averaged_steps):
            steps = 1 if step < recipe.averaged_steps else _AVERAGED_EVERY
            share = min(1.0, steps / min(recipe.averaged_steps, step / 8))
            for name, weight in model.state_dict().items():
                if weight.is_floating_point():  # batch normalisation also counts its batches
                    self.averaged[name].lerp_(weight, share)
        return totals

    def check_the_yardstick(self, validate: Callable[[], dict[str, float]]) -> None:
        """Data that was prepared anew gives other figures, beside which the old mean nothing."""
        if not self.best:
            return
        model, latest, curve = self._model.eval(), _copied(self._model), self.progress.curve
        model.load_state_dict(self.best)
        with torch.no_grad():
            loss = validate()["val"]
        model.load_state_dict(latest)
        step, recorded = min(curve, key=lambda point: point[1])
        if abs(loss - recorded) > _SAME_FIGURE * abs(recorded):
            self.progress.curve = [(step, round(loss, 4))]

    def checkpoint(
        self, validate: Callable[[], dict[str, float]], on_better: Callable[[], None]
    ) -> dict[str, float]:
        model, progress, latest = self._model.eval(), self.progress, _copied(self._model)
        model.load_state_dict(self.averaged or latest)
        with torch.no_grad():
            figures = validate()
        if "val" in figures:
            progress.curve.append((progress.step, round(figures["val"], 4)))
        if not progress.curve or not progress.validations_since_best:
            self.best = _copied(model) if progress.curve else {}
            on_better()
            write_outputs({self._run.result / PROGRESS_FILE: json.dumps(asdict(progress)).encode()})
        model.to(DEVICE).load_state_dict(latest)
        state = {
            "model": latest,
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "progress": asdict(progress),
            "averaged": self.averaged,
            "best": self.best,
        }
        with replacing(self._path) as draft:
            torch.save(state, draft)
        return figures


def _copied(model: nn.Module) -> Weights:
    return {name: weight.clone() for name, weight in model.state_dict().items()}


def _optimisers(model: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices; AdamW for embeddings, output heads, gains and biases."""
    hidden: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in model.named_parameters():
        is_edge = "embed" in name or "head" in name
        (others if is_edge or parameter.ndim < 2 else hidden).append(parameter)
    return [
        Muon(hidden, recipe.weight_decay, torch.bfloat16 if HAS_BFLOAT16 else torch.float32),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=recipe.edge_decay, fused=True),
    ]
