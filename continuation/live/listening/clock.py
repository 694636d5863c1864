"""One steady tempo and phase, from a dynamic Bayesian network that has no learned parameters.

The hidden state is a period and a phase, and a time slice is one chunk. Between slices the phase
turns with the period, both drift a little, and now and then either is lost altogether.
"""

import numpy as np

from continuation.live.listening.features import FRAMES_A_SECOND, TEMPOS
from xunpu.inference import Array

CHUNK = 0.5  # seconds
_PERIODS = 60 / np.geomspace(58, 218, 110)
_PHASES = np.arange(48) / 48  # the share of a beat that has passed at the slice's end
_TEMPO_DRIFT, _PHASE_DRIFT, _LOST = 0.006, 0.008, 1e-5  # in log tempo, in seconds, and a chance
_INDIFFERENT = 0.15  # an activation that speaks neither for nor against a beat
_TRUST, _TRUST_IN_TEMPO = 0.8, 0.3  # below 1, as neighbouring frames are not independent
_MOST_GLIDE = 0.2  # of a period, from one beat to the next


def _bell(distances: Array, width: Array | float) -> Array:
    weights = np.exp(-0.5 * (distances / width) ** 2)
    return weights / weights.sum(-1, keepdims=True)


class Clock:
    def __init__(self, tempo: float | None = None) -> None:
        """A `tempo`, in beats a minute, is where the clock stays within a few percent of."""
        self._periods = _PERIODS if tempo is None else 60 / tempo * np.geomspace(1.08, 1 / 1.08, 15)
        periods, logs = self._periods[:, None], np.log(self._periods)
        self._belief = np.ones((len(periods), len(_PHASES)))
        self._drift = _bell(logs[:, None] - logs, _TEMPO_DRIFT) + 0.003 * _bell(
            logs[:, None] - logs, 0.04
        )
        slip = (_PHASES[:, None] - _PHASES - CHUNK / periods[..., None] + 0.5) % 1 - 0.5
        self._turn = _bell(slip, np.maximum(_PHASE_DRIFT / periods[..., None], 0.01))
        self._ago = (_PHASES + np.arange(3)[:, None, None]) * periods  # each state's last beats
        self._now = 0.0
        self.period, self._beat = 0.5, 0.0

    def observe(self, activations: Array, tempo_scores: Array, until: float) -> None:
        """One chunk's beat activations, the last at `until` seconds; log chances of `TEMPOS`."""
        expected = np.einsum("tab,tb->ta", self._turn, self._drift.T @ self._belief)
        ago = np.arange(len(activations)) / FRAMES_A_SECOND
        support = np.log((activations[::-1] + 0.03) / _INDIFFERENT)
        fit = np.where(self._ago < CHUNK, np.interp(self._ago, ago, support), 0).sum(0)
        by_tempo = np.interp(60 / self._periods, TEMPOS, np.maximum(tempo_scores, -6))
        self._belief = (expected / expected.sum() + _LOST / expected.size) * np.exp(
            _TRUST * fit + _TRUST_IN_TEMPO * by_tempo[:, None]
        )
        self._now = until
        self._read_out()

    def _read_out(self) -> None:
        """The mean of the states around the likeliest."""
        row, column = np.unravel_index(self._belief.argmax(), self._belief.shape)
        offsets = (_PHASES - _PHASES[column] + 0.5) % 1 - 0.5
        is_near = np.abs(np.log(self._periods / self._periods[row])) < 0.05
        weights = self._belief * is_near[:, None] * (np.abs(offsets) < 0.12)
        self.period = float(np.average(self._periods, weights=weights.sum(1)))
        phase = _PHASES[column] + np.average(offsets, weights=weights.sum(0))
        self._beat = self._now - float(phase) * self.period

    def first_from(self, time: float) -> float:
        return float(self._beat + np.ceil((time - self._beat) / self.period) * self.period)

    def beat_after(self, last: float) -> float:
        """The beat that follows one already played, gliding towards where it is now believed."""
        error = self.first_from(last + self.period / 2) - last - self.period
        most = _MOST_GLIDE * self.period
        return last + self.period + min(max(error, -most), most)
