"""The chord for a half bar that has not yet sounded."""

from collections import deque

import numpy as np

from xunpu.inference import Array

_MEMORY = 96  # half bars
_COMPARED = 8
_HOLDING = 0.62  # how well a loop must match to outweigh the listener's guess


class Chart:
    """Songs loop, so the best guess is what followed the last time that the chords ran alike."""

    def __init__(self) -> None:
        self._heard: deque[Array] = deque(maxlen=_MEMORY)

    def note(self, chances: Array) -> None:
        """What was heard in the next half bar in turn."""
        self._heard.append(chances)

    def foresee(self, ahead: int, now: Array, expected: Array) -> int:
        """`ahead` is 1 for the half bar after the last one noted, in which `now` is heard.

        `expected` is the listener's own guess, from the last few seconds alone.
        """
        heard = np.sqrt([*self._heard, now])
        votes = expected.copy()
        for lag in range(max(4, ahead + ahead % 2), len(heard) - 2, 2):
            pairs = (heard[lag:] * heard[:-lag]).sum(1)[-_COMPARED:]
            match = (pairs.sum() + 0.5) / (len(pairs) + 1.5) + 0.04 * (lag % 8 == 0)
            votes += np.exp(14 * (match - _HOLDING)) * heard[len(heard) - 2 + ahead - lag] ** 2
        return int(votes[:-1].argmax())
