"""What passes between the sound card's thread and ours. Its count of samples is the clock."""

import time
from queue import Queue
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from xunpu.inference import Array

_DRIFT = 0.01  # the most that the card's clock is taken to run slow, which covers dropped samples


class _Scheduled(NamedTuple):
    seconds: float
    first: int  # frame
    samples: Array


class SoundCard:
    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.latency = 0.0  # seconds from a sound to the card and back out of it
        self.heard: Queue[Array] = Queue()
        self.overflows = self.underflows = self.late = 0
        self._scheduled: list[_Scheduled] = []
        self._position, self._lock = 0, Lock()
        self._called = self._origin = time.monotonic()

    def now(self) -> float:
        """Seconds since its first sample."""
        return time.monotonic() - self._origin if self._position else 0.0

    def silence(self) -> float:
        """Seconds since it last asked for sound."""
        return time.monotonic() - self._called

    def exchange(self, incoming: Array, outgoing: Array, *details: Any) -> None:
        """The callback of a card that listens too."""
        self.fill(outgoing, *details)
        self.heard.put(incoming[:, 0].copy())

    def fill(self, outgoing: Array, frames: int, _: object, status: Any) -> None:
        """The callback of a card that only plays."""
        self.overflows += status.input_overflow
        self.underflows += status.output_underflow
        self._called, start = time.monotonic(), self._position
        # Calls come late and in bursts, so the earliest of them tell the time.
        origin = self._called - start / self.rate
        self._origin = min(origin, self._origin + _DRIFT * frames / self.rate) if start else origin
        outgoing[:] = 0
        with self._lock:
            self._position = stop = start + frames
            self._scheduled = [s for s in self._scheduled if s.first + len(s.samples) > start]
            due = [sound for sound in self._scheduled if sound.first < stop]
        for sound in due:
            piece = sound.samples[max(start - sound.first, 0) : stop - sound.first]
            outgoing[max(sound.first - start, 0) :][: len(piece)] += piece
        np.tanh(outgoing, out=outgoing)

    def schedule(self, samples: Array, seconds: float, *, may_wait: bool = False) -> None:
        """To be in the air at `seconds`. If that has passed, the start is left out, to keep in
        time; with `may_wait` all of it sounds, at once."""
        first = round((seconds - self.latency) * self.rate)
        with self._lock:
            if may_wait:
                first = max(first, self._position)
            self.late += first < self._position
            self._scheduled.append(_Scheduled(seconds, first, samples))

    def cancel(self, seconds: float) -> None:
        """Whatever was scheduled for this time or later."""
        with self._lock:
            self._scheduled = [sound for sound in self._scheduled if sound.seconds < seconds]
