"""The trained Transformer, run one step at a time for a batch of candidates."""

import json
from pathlib import Path

import numpy as np

from xunpu.inference import Array, load_network

WEIGHTS = Path(__file__).parents[1] / "weights"
_HIDDEN = -1e4


class Decoder:
    """Keys and values are cached in a ring as long as the context that the model was trained on."""

    def __init__(self, rows: list[list[int]], style: Array, candidates: int) -> None:
        """`rows` are the steps that all candidates have heard."""
        self._trunk, self._speller = (
            load_network(WEIGHTS / f"{name}.onnx") for name in ("trunk", "speller")
        )
        size = json.loads(self._trunk.metadata["size"])
        self._capacity = size["context"] - 1
        self._style = np.tile(style, (candidates, 1))
        shape = (candidates, size["heads"], self._capacity, size["width"] // size["heads"])
        self._cache = {
            f"{kind}{layer}": np.zeros(shape, np.float32)
            for layer in range(size["layers"])
            for kind in ("keys", "values")
        }
        self._mask = np.full((1, self._capacity + 1), _HIDDEN, np.float32)
        self._mask[0, -1] = 0
        self._steps = 0
        self._rows = self._states = np.zeros(0)
        if rows:
            self._read(rows[-self._capacity :])

    def _read(self, rows: list[list[int]]) -> None:
        count = len(rows)
        causal = np.triu(np.full((count, count), _HIDDEN, np.float32), 1)
        answer = self._trunk(
            rows=np.array([rows]),
            style=self._style[:1],
            places=np.arange(count, dtype=np.float32),
            mask=np.pad(causal, ((0, 0), (1, 0)), constant_values=_HIDDEN),
            **{name: cached[:1, :, :1] for name, cached in self._cache.items()},
        )
        for name, cached in self._cache.items():
            cached[:, :, :count] = answer[f"new_{name}"]
        self._mask[0, :count], self._steps = 0, count

    def hear(self, rows: list[list[int]]) -> None:
        """Advance by one row for each candidate."""
        self._rows, slot = np.array(rows), self._steps % self._capacity
        places = np.array([self._steps], np.float32)
        answer = self._trunk(
            rows=self._rows[:, None],
            style=self._style,
            places=places,
            mask=self._mask,
            **self._cache,
        )
        for name, cached in self._cache.items():
            cached[:, :, slot] = answer[f"new_{name}"][:, :, 0]
        self._states, self._mask[0, slot] = answer["state"], 0
        self._steps += 1

    def logits(self, choice: str, chosen: Array) -> Array:
        """For one of the next step's choices, given those made so far."""
        return self._speller(state=self._states, row=self._rows, chosen=chosen)[choice]
