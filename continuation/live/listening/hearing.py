"""From each half second of sound to what the listening network makes of it."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from continuation.live.listening import features, outputs
from continuation.live.listening.features import CONTEXT, FRAMES_A_SECOND, FRAMES_A_STEP
from continuation.live.triads import TRIADS
from xunpu.audio.recording import RATE, SEMITONES
from xunpu.errors import InputError
from xunpu.inference import Array, load_network, sigmoid, softmax
from xunpu.parallel import in_parallel

WEIGHTS = Path(__file__).parents[1] / "weights"
CHUNK = 0.5  # seconds
CHUNK_SAMPLES = round(CHUNK * RATE)
CHUNK_FRAMES = round(CHUNK * FRAMES_A_SECOND)
CHUNK_STEPS = CHUNK_FRAMES // FRAMES_A_STEP
_HOP = 4 * CHUNK_STEPS  # by which the start of what the network reads moves at a time
_SILENCE, _STOPPED = 1e-4, 0.04  # of full scale, and of the level that the player had
_LEVEL_KEPT = 0.95  # from one chunk to the next


@dataclass(frozen=True)
class Heard:
    """The last ten to twelve seconds. Each array's last row is the latest."""

    now: float
    is_sounding: bool
    bands: Array  # (frames, bands)
    growth: Array  # (frames, registers)
    beat: Array  # the chance of one, for the frames of this chunk alone
    phase: Array  # these are chances too, for each step, as `outputs` describes them
    tempo: Array
    place: Array
    chord: Array
    coming: Array
    music: Array
    seconds_taken: float = 0.0  # to work this out

    def step_times(self, offset: float) -> Array:
        """The moments that the steps' answers are about."""
        return self.now + offset - np.arange(len(self.chord))[::-1] / features.STEPS_A_SECOND


class _Window(NamedTuple):
    start: int  # in steps
    bands: Array
    semitones: Array
    level: float  # of its last chunk


class _Answer(NamedTuple):
    windows: list[_Window]
    logits: dict[str, Array]
    growth: Array
    seconds_taken: float


class Hearing:
    def __init__(self) -> None:
        self._network = load_network(WEIGHTS / "listener/network.onnx")
        self._spectrograms = features.Spectrograms()
        bands, semitones = (np.zeros((0, size), np.float32) for size in (features.BANDS, SEMITONES))
        self._window = _Window(0, bands, semitones, 0.0)
        self._steps: dict[str, Array] = {}
        self._now = self._level = 0.0

    def __call__(self, samples: Array) -> Heard:
        """Takes `CHUNK_SAMPLES` samples at a time."""
        window = self._next_window(samples)
        return self._heard(window, self._answered([window]))

    def of_all(self, chunks: Iterable[Array]) -> Iterator[Heard]:
        """The same, for chunks that need not be waited for: the network works ahead."""
        by_start = groupby(map(self._next_window, chunks), lambda window: window.start)
        for answer in in_parallel(self._answered, (list(windows) for _, windows in by_start)):
            yield from (self._heard(window, answer) for window in answer.windows)

    def _next_window(self, samples: Array) -> _Window:
        if samples.shape != (CHUNK_SAMPLES,):
            raise InputError(f"a chunk must be {CHUNK_SAMPLES:,} mono samples, not {samples.shape}")
        old, (bands, semitones) = self._window, self._spectrograms(samples.astype(np.float32))
        dropped = _HOP if len(old.semitones) + len(semitones) > CONTEXT else 0
        self._window = _Window(
            old.start + dropped,
            np.vstack([old.bands[dropped * FRAMES_A_STEP :], bands]),
            np.vstack([old.semitones[dropped:], semitones]),
            float(samples.std()),
        )
        return self._window

    def _answered(self, windows: list[_Window]) -> _Answer:
        """No answer depends on later sound, so one pass serves all windows that start together."""
        started = time.perf_counter()
        inputs = features.inputs_of(windows[-1].bands, windows[-1].semitones)
        logits = self._network(**{name: rows[None] for name, rows in inputs.items()})
        growth = features.growth(windows[-1].bands)
        return _Answer(windows, logits, growth, time.perf_counter() - started)

    def _heard(self, window: _Window, answer: _Answer) -> Heard:
        frames, steps, level = len(window.bands), len(window.semitones), window.level
        newest = slice(steps - CHUNK_STEPS, steps)
        latest = {name: answer.logits[name][0, newest] for name in outputs.STEP_OUTPUTS}
        chances = {name: softmax(latest[name]) for name in ("phase", "tempo", "place", "chord")}
        chances["coming"] = softmax(latest["coming"].reshape(CHUNK_STEPS, -1, TRIADS))
        chances["music"] = sigmoid(latest["music"][:, 0])
        for name, rows in chances.items():
            self._steps[name] = np.concatenate([self._steps.get(name, rows[:0]), rows])[-CONTEXT:]
        is_sounding = level > max(_SILENCE, _STOPPED * self._level)
        self._now, self._level = self._now + CHUNK, max(level, _LEVEL_KEPT * self._level)
        return Heard(
            now=self._now,
            is_sounding=is_sounding,
            bands=window.bands,
            growth=answer.growth[:frames],
            beat=sigmoid(answer.logits["beat"][0, frames - CHUNK_FRAMES : frames]),
            **self._steps,
            seconds_taken=answer.seconds_taken,
        )
