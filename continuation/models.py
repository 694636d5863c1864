"""The trained planner and note model, run a step at a time for a batch of sequences."""

import json
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from continuation.encoding.hints import HeadInputs
from xunpu.inference import Array, load_network, log_softmax

WEIGHTS = Path(__file__).parent / "weights"
_HIDDEN = -1e4
_ROWS_AT_ONCE = 8  # whose columns' vectors, before they are summed, fit the processor's cache
_GROWTH = 32  # steps by which a cache grows; attention reads all of it, filled or not


class Size(NamedTuple):
    width: int
    layers: int
    heads: int
    context: int

    @property
    def depth(self) -> int:
        return self.width // self.heads


class ShippedModel:
    def __init__(self, folder: Path) -> None:
        """Its networks start to load, in the background."""
        self.trunk = load_network(folder / "trunk.onnx")
        others = (path for path in folder.glob("*.onnx") if path.stem != "trunk")
        self._networks = {path.stem: load_network(path) for path in others}

    @cached_property
    def size(self) -> Size:
        return Size(**json.loads(self.trunk.metadata["size"]))

    def embedded(self, rows: Array) -> Array:
        """(batch, time, columns) to (batch, time, width)."""
        flat = rows.reshape(-1, rows.shape[2]).astype(np.int64, copy=False)
        blocks = (
            flat[first : first + _ROWS_AT_ONCE] for first in range(0, len(flat), _ROWS_AT_ONCE)
        )
        sums = np.concatenate([self._networks["columns"](rows=block)["x"] for block in blocks])
        return sums.reshape(*rows.shape[:2], -1)

    def logits(self, head: str, states: Array, hints: HeadInputs) -> Array:
        return self._networks[head](state=states, **hints.inputs())["logits"]

    def log_chances(self, head: str, states: Array, hints: HeadInputs) -> Array:
        return log_softmax(self.logits(head, states, hints))


@cache
def planner() -> ShippedModel:
    return ShippedModel(WEIGHTS / "planner")


@cache
def note_model() -> ShippedModel:
    return ShippedModel(WEIGHTS / "notes")


class Memory:
    """The keys and values of a batch of sequences, which all open with the same steps."""

    def __init__(self, model: ShippedModel, shared: Array, count: int) -> None:
        """`shared` is (time, columns), and may be empty."""
        self._model, self._size = model, model.size
        self._shared_steps = self._own_steps = self._forgotten = 0
        self._shared = self._blank("shared_", (self._size.heads,), 1)
        self._own = self._blank("", (1, self._size.heads), 1)
        if len(shared):
            _, keys, values = self._run(shared[None, 1 - self._size.context :])
            self._shared_steps = keys[0].shape[2]
            for layer in range(self._size.layers):
                self._shared[f"shared_keys{layer}"] = keys[layer][0].transpose(0, 2, 1).copy()
                self._shared[f"shared_values{layer}"] = values[layer][0]
        self._own = self._blank("", (count, self._size.heads), _GROWTH)

    def _blank(self, prefix: str, batch: tuple[int, ...], steps: int) -> dict[str, Array]:
        shapes = {"keys": (self._size.depth, steps), "values": (steps, self._size.depth)}
        return {
            f"{prefix}{kind}{layer}": np.zeros((*batch, *shape), np.float32)
            for layer in range(self._size.layers)
            for kind, shape in shapes.items()
        }

    def _run(self, rows: Array) -> tuple[Array, list[Array], list[Array]]:
        own_from = self._shared_steps + self._forgotten
        places = own_from + self._own_steps + np.arange(rows.shape[1])
        shared = np.arange(self._shared["shared_values0"].shape[1])
        own = np.arange(self._own["values0"].shape[2])
        is_filled = np.concatenate(
            [shared < self._shared_steps, own < self._own_steps, places >= 0]
        )
        ages = places[:, None] - np.concatenate([shared, own_from + own, places])
        is_seen = is_filled & (ages >= 0) & (ages < self._size.context)
        answer = self._model.trunk(
            x=self._model.embedded(rows),
            places=places.astype(np.float32),
            mask=np.where(is_seen, np.float32(0), np.float32(_HIDDEN)),
            **self._shared,
            **self._own,
        )
        keys, values = (
            [answer[f"new_{kind}{layer}"] for layer in range(self._size.layers)]
            for kind in ("keys", "values")
        )
        return answer["states"], keys, values

    def advance(self, rows: Array) -> Array:
        """(batch, time, columns) to the states (batch, time, width)."""
        states, keys, values = self._run(rows)
        self._make_room(rows.shape[1])
        new = slice(self._own_steps, self._own_steps + rows.shape[1])
        for layer in range(self._size.layers):
            self._own[f"keys{layer}"][..., new] = keys[layer].transpose(0, 1, 3, 2)
            self._own[f"values{layer}"][:, :, new] = values[layer]
        self._own_steps = new.stop
        return states

    def _make_room(self, steps: int) -> None:
        count, _, capacity, _ = self._own["values0"].shape
        if self._own_steps + steps <= capacity:
            return
        kept = slice(max(self._own_steps - self._size.context, 0), self._own_steps)
        self._forgotten, self._own_steps = self._forgotten + kept.start, kept.stop - kept.start
        if self._forgotten:  # and so has all that was shared
            self._shared = self._blank("shared_", (self._size.heads,), 1)
        old = self._own
        self._own = self._blank("", (count, self._size.heads), self._own_steps + steps + _GROWTH)
        for layer in range(self._size.layers):
            self._own[f"keys{layer}"][..., : self._own_steps] = old[f"keys{layer}"][..., kept]
            self._own[f"values{layer}"][:, :, : self._own_steps] = old[f"values{layer}"][:, :, kept]

    def keep(self, sequences: Array) -> None:
        """Go on with these alone; one that is named twice goes on as two."""
        self._own = {name: cached[sequences] for name, cached in self._own.items()}


def draw(
    log_chances: Array,
    bias: Array | float,
    temperature: float,
    floor: float,
    random: np.random.Generator,
) -> tuple[Array, Array]:
    """A value for each row, and the log of the chance that the model would have kept to `bias`.

    Values less likely than `floor` times the likeliest are never drawn.
    """
    biased = log_chances + bias
    best = biased.max(1, keepdims=True)
    kept = best[:, 0] + np.log(np.exp(biased - best).sum(1))
    scores = np.where(biased >= best + np.log(floor), biased / temperature, -np.inf)
    return (scores + random.gumbel(size=scores.shape)).argmax(1), kept


def resampled(log_weights: Array, random: np.random.Generator) -> Array | None:
    """Which of a group of sequences go on, the heavier ones more than once; None if they still
    weigh much the same."""
    shares = np.exp(log_softmax(log_weights))
    if 1 / np.square(shares).sum() > len(shares) / 2:
        return None
    places = (random.random() + np.arange(len(shares))) / len(shares)
    return np.searchsorted(np.cumsum(shares), places).clip(0, len(shares) - 1)
