"""From each half second of sound to what the listening network makes of it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from continuation.live.listening import features, outputs
from continuation.live.listening.features import CONTEXT, FRAMES_A_SECOND, FRAMES_A_STEP
from continuation.live.triads import TRIADS
from xunpu.audio.recording import RATE, SEMITONES
from xunpu.inference import Array, load_network, sigmoid, softmax

WEIGHTS = Path(__file__).parents[1] / "weights"
CHUNK = 0.5  # seconds
CHUNK_SAMPLES = round(CHUNK * RATE)
CHUNK_FRAMES = round(CHUNK * FRAMES_A_SECOND)
CHUNK_STEPS = CHUNK_FRAMES // FRAMES_A_STEP
_SILENCE, _STOPPED = 1e-4, 0.04  # of full scale, and of the level that the player had


@dataclass(frozen=True)
class Heard:
    """The last twelve seconds. Each array's last row is the latest."""

    now: float
    is_sounding: bool
    bands: Array  # (frames, bands)
    beat: Array  # the chance of one, for the frames of this chunk alone
    phase: Array  # these are chances too, for each step, as `outputs` describes them
    tempo: Array
    place: Array
    chord: Array
    coming: Array
    music: Array

    def step_times(self, offset: float) -> Array:
        """The moments that the steps' answers are about."""
        return self.now + offset - np.arange(len(self.chord))[::-1] / features.STEPS_A_SECOND


class Hearing:
    def __init__(self) -> None:
        self._network = load_network(WEIGHTS / "listener/network.onnx")
        self._spectrograms = features.Spectrograms()
        self._bands = np.zeros((0, features.BANDS), np.float32)
        self._semitones = np.zeros((0, SEMITONES), np.float32)
        self._steps: dict[str, Array] = {}
        self._now = self._level = 0.0

    def __call__(self, samples: Array) -> Heard:
        """Takes `CHUNK_SAMPLES` samples at a time."""
        bands, semitones = self._spectrograms(samples.astype(np.float32))
        self._bands = np.vstack([self._bands, bands])[-CONTEXT * FRAMES_A_STEP :]
        self._semitones = np.vstack([self._semitones, semitones])[-CONTEXT:]
        inputs = features.inputs_of(self._bands, self._semitones)
        logits = self._network(**{name: rows[None] for name, rows in inputs.items()})
        latest = {name: logits[name][0, -CHUNK_STEPS:] for name in outputs.STEP_OUTPUTS}
        chances = {name: softmax(latest[name]) for name in ("phase", "tempo", "place", "chord")}
        chances["coming"] = softmax(latest["coming"].reshape(CHUNK_STEPS, -1, TRIADS))
        chances["music"] = sigmoid(latest["music"][:, 0])
        for name, rows in chances.items():
            self._steps[name] = np.concatenate([self._steps.get(name, rows[:0]), rows])[-CONTEXT:]
        level = float(samples.std())
        is_sounding = level > max(_SILENCE, _STOPPED * self._level)
        self._now, self._level = self._now + CHUNK, max(level, 0.95 * self._level)
        beat = sigmoid(logits["beat"][0, -CHUNK_FRAMES:])
        return Heard(self._now, is_sounding, self._bands, beat, **self._steps)
