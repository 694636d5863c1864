"""What passes between the sound card's thread and ours."""

import time
from dataclasses import dataclass
from queue import Queue
from threading import Lock
from typing import Any

import numpy as np

from xunpu.inference import Array

_DRIFT = 0.01  # the most that the card's clock is taken to run slow
_STALL = 0.05  # seconds beyond the latency by which a call is late only if sound was dropped
_CATCHING_UP = 1.0  # seconds after a stall by which a sound server has delivered what it kept


@dataclass
class _Sound:
    seconds: float
    samples: Array
    may_wait: bool
    first: int | None = None  # the frame at which it began


class SoundCard:
    """Seconds are counted in its samples, unless `zero` is set."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.zero: float | None = None  # the time, on the system's clock, to count seconds from
        self.latency = 0.0  # seconds from a sound to the card and back out of it
        self.heard: Queue[Array] = Queue()
        self.overflows = self.gaps = 0
        self.dropouts = 0  # by the clock, since not every driver reports them
        self._stall: tuple[float, float] | None = None  # when, and the origin before it
        self._sounds: list[_Sound] = []
        self._position, self._lock = 0, Lock()
        self._called = time.monotonic()
        self._origin = -np.inf  # when its first sample would have been, had none been dropped

    def silence(self) -> float:
        """Seconds since it last called."""
        return time.monotonic() - self._called

    def schedule(self, samples: Array, seconds: float, *, may_wait: bool = False) -> None:
        """To be in the air at `seconds`. If that has passed, the start is left out, to keep in
        time; with `may_wait` all of it sounds, at once."""
        with self._lock:
            self._sounds.append(_Sound(seconds, samples, may_wait))

    def cancel(self, seconds: float) -> None:
        """Whatever was scheduled for this time or later."""
        with self._lock:
            self._sounds = [sound for sound in self._sounds if sound.seconds < seconds]

    def exchange(
        self, incoming: Array | None, outgoing: Array | None, frames: int, _: object, status: Any
    ) -> None:
        """The card's callback. One that only listens, or only plays, has None for the other way."""
        self.overflows += status.input_overflow
        self.gaps += status.output_underflow
        self._called = time.monotonic()
        # Calls come late and in bursts, so the earliest of them tell the time.
        origin = self._called - self._position / self.rate
        has_stalled = status.output_underflow or origin - self._origin > self.latency + _STALL
        drifted = self._origin + _DRIFT * frames / self.rate
        if has_stalled and self._position and not self._stall:
            self._stall = self._called, self._origin
        self._origin = origin if has_stalled else min(origin, drifted)
        if self._stall and self._called - self._stall[0] > _CATCHING_UP:
            self.dropouts += self._origin - self._stall[1] > self.latency + _STALL
            self._stall = None
        if incoming is not None:
            self.heard.put(incoming[:, 0].copy())
        if outgoing is not None:
            with self._lock:
                self._mix(outgoing)
        self._position += frames

    def _mix(self, outgoing: Array) -> None:
        start, stop = self._position, self._position + len(outgoing)
        lead = self.latency + (0 if self.zero is None else self._origin - self.zero)
        outgoing[:], unfinished = 0, []
        for sound in self._sounds:
            if sound.first is None and (due := round((sound.seconds - lead) * self.rate)) < stop:
                sound.first = max(due, start) if sound.may_wait else due
                self.gaps += start - sound.first > _STALL * self.rate
            if sound.first is not None:
                piece = sound.samples[max(start - sound.first, 0) : stop - sound.first]
                outgoing[max(sound.first - start, 0) :][: len(piece)] += piece
            if sound.first is None or sound.first + len(sound.samples) > stop:
                unfinished.append(sound)
        self._sounds = unfinished
        np.tanh(outgoing, out=outgoing)
