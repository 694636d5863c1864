"""One steady tempo and phase, from a dynamic Bayesian network that has no learned parameters.

The hidden state is a period and a phase, and a time slice is one chunk. Between slices the phase
turns with the period, both drift a little, and now and then either is lost altogether.
"""

import numpy as np

from continuation.live.listening import outputs
from continuation.live.listening.features import FRAMES_A_SECOND, STEPS_A_SECOND
from continuation.live.listening.hearing import CHUNK, CHUNK_FRAMES, CHUNK_STEPS, Heard
from xunpu.inference import Array

_TEMPOS = np.geomspace(56, 218, 110)
_NEAR_A_GIVEN_TEMPO = np.geomspace(1 / 1.12, 1.12, 19)
_PHASES = np.arange(48) / 48  # the share of a beat that has passed at the slice's end
_TEMPO_DRIFT, _PHASE_DRIFT, _LOST = 0.008, 0.008, 1e-4  # in log tempo, in seconds, and a chance
_LEAST_PHASE_DRIFT = 0.01  # of a beat
_MOST_BEATS_A_CHUNK = 4
_TEMPO_JUMPS = 0.003  # the chance of a change of some percent
_INDIFFERENT, _FLOOR = 0.25, 0.03  # a beat's chance that says nothing, and the least that counts
# These are below 1, as the network's answers about neighbouring moments are not independent.
_TRUST_IN_BEATS, _TRUST_IN_PHASE, _TRUST_IN_TEMPO = 0.8, 0.3, 0.3
_LEAST_TEMPO_CHANCE = 0.003
_TRUST_IN_GIVEN_TEMPO = 60.0  # times the squared log of the distance from it, for each chunk
_OFFBEAT_DOUBT = 0.08  # what a chunk can say against a known beat one, in nats
_TRUST_IN_START = 0.3  # nats a chunk, for the beats that go on from the player's first sound
_OFF_THE_HALVES = 0.25  # of half a beat
_ANCHOR_SECONDS, _ANCHOR_DOUBT = 0.03, 1e-4
_MOST_GLIDE = 0.2  # of a period, from one beat to the next
_JUMP_SIZE = 0.04  # in log tempo
_LEAST_PHASE_CHANCE = 0.05
_SAME_TEMPO = 0.05  # in log tempo
_SAME_PHASE = 0.12  # of a beat


def _bell(distances: Array, width: Array | float) -> Array:
    weights = np.exp(-0.5 * (distances / width) ** 2)
    return weights / weights.sum(-1, keepdims=True)


def _wrapped(phases: Array) -> Array:
    return (phases + 0.5) % 1 - 0.5


class Clock:
    def __init__(self, tempo: float | None = None, *, will_be_anchored: bool = False) -> None:
        """A `tempo`, in beats a minute, is where the clock stays within some percent of.

        A clock that is told where a beat fell goes on by the half beats that it hears, and so
        keeps its side of them however much is played off the beat.
        """
        self._tempos = _TEMPOS if tempo is None else tempo * _NEAR_A_GIVEN_TEMPO
        self._periods, logs = 60 / self._tempos, np.log(self._tempos)
        self._leaning = -_TRUST_IN_GIVEN_TEMPO * (logs - logs.mean()) ** 2 * (tempo is not None)
        self._will_be_anchored, periods = will_be_anchored, self._periods[:, None]
        self._belief = np.ones((len(periods), len(_PHASES)))
        apart = logs[:, None] - logs
        self._drift = _bell(apart, _TEMPO_DRIFT) + _TEMPO_JUMPS * _bell(apart, _JUMP_SIZE)
        # (periods, to, from): a turn depends only on how far apart the two phases are.
        slips = _wrapped(_PHASES - CHUNK / periods)
        turns = _bell(slips, np.maximum(_PHASE_DRIFT / periods, _LEAST_PHASE_DRIFT))
        phase_numbers = np.arange(len(_PHASES))
        self._turn = turns.take(phase_numbers[:, None] - phase_numbers, axis=1, mode="wrap")
        # For each state: the frames of a chunk that were asked about its beats, counted back from
        # the last, and its phase at each of the chunk's steps.
        beats_ago = _PHASES + np.arange(_MOST_BEATS_A_CHUNK)[:, None, None]
        frames_ago = beats_ago * periods * FRAMES_A_SECOND - outputs.BEAT_DELAY
        self._is_in_chunk = (frames_ago >= -0.5) & (frames_ago < CHUNK_FRAMES - 0.5)
        self._beat_frames = frames_ago[self._is_in_chunk]
        times = outputs.PHASE_TIME - np.arange(CHUNK_STEPS)[::-1, None, None] / STEPS_A_SECOND
        phases = np.rint((_PHASES + times / periods) * outputs.PHASES).astype(int)
        self._step_phases = phases % outputs.PHASES
        self._now = self._beat = 0.0
        self._likely_beat: float | None = None
        self.period = 60 / (tempo or 120)

    def observe(self, heard: Heard) -> None:
        expected = (self._turn @ (self._drift.T @ self._belief)[..., None])[..., 0]
        self._belief = expected / expected.sum() + _LOST / expected.size
        if heard.is_sounding:
            self._belief *= np.exp(self._evidence(heard))
        self._now = heard.now
        self._read_out()
        self._carry_on_likely_beat()

    def lean_towards(self, beat: float) -> None:
        """A beat probably fell at that time, which tells the beats from the offbeats.

        A pattern that misleads the network does so in every bar, so this counts in every chunk too.
        """
        self._likely_beat = beat

    def _carry_on_likely_beat(self) -> None:
        """From half beat to half beat of the clock, and no further once it is off them."""
        if self._likely_beat is not None:
            halves = 2 * (self._likely_beat - self._beat) / self.period
            is_kept = abs(halves - round(halves)) < _OFF_THE_HALVES
            self._likely_beat = (
                self._beat - round(halves) % 2 * self.period / 2 if is_kept else None
            )

    def anchor(self, beat: float, now: float) -> None:
        """A beat is known to have fallen at that time."""
        periods = self._periods[:, None]
        errors = _wrapped(_PHASES - (now - beat) / periods) * periods
        self._belief *= np.exp(-0.5 * (errors / _ANCHOR_SECONDS) ** 2) + _ANCHOR_DOUBT
        self._now = now
        self._read_out()

    def _evidence(self, heard: Heard) -> Array:
        support = np.log((heard.beat[::-1] + _FLOOR) / _INDIFFERENT)
        by_beat = np.zeros(self._is_in_chunk.shape)
        by_beat[self._is_in_chunk] = np.interp(self._beat_frames, np.arange(CHUNK_FRAMES), support)
        tempo = np.interp(self._tempos, outputs.TEMPOS, heard.tempo[-1])
        # The network's phase is that of its own tempo, and says nothing about another.
        agrees = (tempo / heard.tempo[-1].max())[:, None] ** 0.5
        phases = np.log(outputs.PHASES * heard.phase[-CHUNK_STEPS:] + _LEAST_PHASE_CHANCE)
        by_step = np.mean([row[at] for row, at in zip(phases, self._step_phases, strict=True)], 0)
        fit = _TRUST_IN_BEATS * by_beat.sum(0) + _TRUST_IN_PHASE * agrees * by_step
        if self._will_be_anchored:
            fit = np.maximum(fit, np.roll(fit, len(_PHASES) // 2, 1) - _OFFBEAT_DOUBT)
        if self._likely_beat is not None:
            turns = _PHASES - (heard.now - self._likely_beat) / self._periods[:, None]
            fit += _TRUST_IN_START * np.cos(2 * np.pi * turns)
        by_tempo = _TRUST_IN_TEMPO * np.log(tempo + _LEAST_TEMPO_CHANCE) + self._leaning
        return fit + by_tempo[:, None]

    def _read_out(self) -> None:
        """The mean of the states around the likeliest."""
        row, column = np.unravel_index(self._belief.argmax(), self._belief.shape)
        offsets = _wrapped(_PHASES - _PHASES[column])
        is_near = np.abs(np.log(self._periods / self._periods[row])) < _SAME_TEMPO
        weights = self._belief * is_near[:, None] * (np.abs(offsets) < _SAME_PHASE)
        weights /= weights.sum()
        self.period = float(self._periods @ weights.sum(1))
        self._beat = self._now - float(_PHASES[column] + offsets @ weights.sum(0)) * self.period

    def nearest_beat(self, time: float) -> float:
        return self._beat + round((time - self._beat) / self.period) * self.period

    def beat_after(self, last: float) -> float:
        """The beat that follows one already played, gliding towards where it is now believed."""
        error = self.nearest_beat(last + self.period) - last - self.period
        most = _MOST_GLIDE * self.period
        return last + self.period + min(max(error, -most), most)
