"""The chord of a beat that has not yet sounded, from those that were heard.

A small network knows how chords usually move, and weighs what followed in each earlier bar by
how alike the chords ran up to it. It sees all chords from the latest one's root, so it learns
every key at once.
"""

import numpy as np

from continuation.live.listening.hearing import WEIGHTS
from continuation.live.triads import NO_CHORD, transposed
from xunpu.inference import Array, load_network, log_softmax

MEMORY = 288  # beats
MOST_AHEAD = 5
BARS_BACK = 64
_RECENT = 16  # beats
_SPANS = np.array([1, 2, 4, 8, 16, 32])  # beats over which two passages are compared
_PHRASES = np.array([1, 2, 4, 8, 16])  # bars
_LONGEST_BAR = 4
CONTEXT_INPUTS = (_RECENT + 2) * NO_CHORD + _RECENT + MOST_AHEAD + _LONGEST_BAR + len(_PHRASES) + 3
ECHO_INPUTS = len(_SPANS) + 2 * len(_PHRASES) + 2
_TRIADS = np.arange(NO_CHORD)


def inputs_of(
    heard: Array, ahead: int, place: int, bar_length: int, period: float
) -> tuple[dict[str, Array], int]:
    """For the beat `ahead` of the last in `heard`, which is (beats, triads) of chances.

    Also gives the root from which the network counts.
    """
    root = int(heard[-1, :NO_CHORD].argmax()) % 12
    heard = heard[-MEMORY:, transposed(_TRIADS, root)].astype(np.float32)
    known = len(heard)
    # From here on the latest beat comes first, and silence lies before the first.
    back = np.zeros((max(MEMORY, BARS_BACK * bar_length) + _SPANS[-1] + 1, NO_CHORD), np.float32)
    back[:known] = heard[::-1]
    roots = np.sqrt(back)
    changes = (1 - (roots[:-1] * roots[1:]).sum(1))[: known - 1]
    habits = [changes[-ahead % (bars * bar_length) :: bars * bar_length] for bars in _PHRASES]
    context = [
        back[:_RECENT].ravel(),
        2 * back[: min(known, 32)].mean(0),
        2 * heard.mean(0),
        np.pad(changes[:_RECENT], (0, max(0, _RECENT - len(changes)))),
        np.arange(1, MOST_AHEAD + 1) == min(ahead, MOST_AHEAD),
        np.arange(_LONGEST_BAR) == min(place, _LONGEST_BAR - 1),
        [habit[:8].mean() if len(habit) else -0.5 for habit in habits],
        [bar_length == 3, np.log2(period / 0.5), np.log2(known) / 4],
    ]
    bars = np.arange(1, BARS_BACK + 1)
    lags, steps = bars * bar_length, np.arange(_SPANS[-1])
    alike = (roots @ roots[: len(steps)].T)[lags[:, None] + steps, steps]
    compared = np.clip(known - lags[:, None], 0, _SPANS)
    matches = alike.cumsum(1)[:, _SPANS - 1] / np.maximum(compared, 1)
    is_heard = (lags >= ahead) & (lags - ahead < known)
    echoes = [matches, bars[:, None] % _PHRASES == 0, compared[:, :-1] / _SPANS[:-1]]
    inputs = {
        "context": np.concatenate(context),
        "echoes": np.column_stack([*echoes, np.log2(bars) / 3, is_heard]),
        "followed": back[np.maximum(lags - ahead, 0)] * is_heard[:, None],
    }
    return {name: rows.astype(np.float32) for name, rows in inputs.items()}, root


class ChordForecaster:
    def __init__(self) -> None:
        self._network = load_network(WEIGHTS / "changes/network.onnx")

    def foresee(
        self, heard: Array, ahead: int, place: int, bar_length: int, period: float
    ) -> Array:
        """The log chances of the 24 triads."""
        inputs, root = inputs_of(heard, ahead, place, bar_length, period)
        logits = self._network(**{name: rows[None] for name, rows in inputs.items()})["logits"][0]
        return log_softmax(logits)[transposed(_TRIADS, -root)]
