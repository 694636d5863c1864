"""From half a second of sound to the beats and chords of the chunk that is to be played next."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from continuation.live.chords import NO_CHORD
from continuation.live.listening import features
from continuation.live.listening.chart import Chart
from continuation.live.listening.clock import CHUNK, Clock
from xunpu.audio.recording import RATE, SEMITONES
from xunpu.inference import Array, load_network, log_softmax, sigmoid, softmax

WEIGHTS = Path(__file__).parents[1] / "weights"
CHUNK_SAMPLES = round(CHUNK * RATE)
COUNT_IN = 2.0  # seconds
_FRAMES = round(CHUNK * features.FRAMES_A_SECOND)
_SILENCE, _STOPPED = 1e-4, 0.04  # of full scale, and of the level that the player had
_LEAST_PULSE = 0.17  # the beat activation that music reaches and noise does not
_KEPT_BEATS = 32
_COUNTING_ON, _RARER_IN_THREE = 2.5, 2.0


@dataclass(frozen=True)
class Beat:
    time: float
    period: float
    place: int  # 0 for a downbeat
    beats_a_bar: int
    chord: int


@dataclass(frozen=True)
class Cue:
    """All that the player is told of a chunk."""

    start: float
    beats: tuple[Beat, ...]  # those that fall in it
    is_playing: bool
    accents: Array  # of the frames up to `start` - CHUNK, which is the present
    heard_chords: tuple[int, ...]  # of the latest frames


def _logits(name: str, frames: Array) -> Array:
    return load_network(WEIGHTS / f"{name}.onnx")(frames=frames[None].astype("f"))["logits"][0]


class Listener:
    def __init__(self, tempo: float | None = None, chords: Sequence[int] = ()) -> None:
        """`chords` are by half bars; they start on the first downbeat played, and go round."""
        self._ear, self._clock, self._chart = features.Ear(), Clock(tempo), Chart()
        self._given = deque(chords)
        self._bands, self._semitones = np.zeros((0, features.BANDS)), np.zeros((0, SEMITONES))
        self._downbeats, self._chords = np.zeros(0), np.zeros((0, NO_CHORD + 1))
        self._coming = np.zeros(NO_CHORD + 1)
        self._beats: deque[Beat] = deque(maxlen=_KEPT_BEATS)
        self._halves: deque[float] = deque()  # where the half bars start that are not yet heard out
        self._pulses: deque[float] = deque(maxlen=6)
        self._now = self._sounded = self._level = 0.0
        self._heard_chord, self._has_begun = NO_CHORD, False
        _logits(
            "beats", np.zeros((2, features.BEAT_INPUTS))
        )  # so that no chunk waits for the loading
        _logits("chords", np.zeros((2, SEMITONES)))

    def hear(self, samples: Array) -> Cue:
        """Takes `CHUNK_SAMPLES` samples at a time."""
        self._now += CHUNK
        bands, semitones = self._ear.hear(samples)
        self._bands = np.vstack([self._bands, bands])[-features.BEAT_CONTEXT :]
        self._semitones = np.vstack([self._semitones, semitones])[-features.CHORD_CONTEXT :]
        self._hear_beats()
        chords = self._hear_chords(len(semitones))
        level = float(samples.std())
        is_sounding = level > max(_SILENCE, _STOPPED * self._level)
        self._level = max(level, 0.95 * self._level)
        self._sounded += CHUNK * is_sounding
        is_playing = (
            is_sounding and self._sounded >= COUNT_IN and np.mean(self._pulses) > _LEAST_PULSE
        )
        beats = self._commit(self._now + CHUNK) if is_playing else ()
        heard = chords if is_sounding else (NO_CHORD,) * len(chords)
        return Cue(self._now + CHUNK, beats, bool(is_playing), features.accents(self._bands), heard)

    def _hear_beats(self) -> None:
        logits = _logits("beats", features.beat_inputs(self._bands[len(self._bands) % 2 :]))[
            -_FRAMES:
        ]
        activations = sigmoid(logits[:, 0])
        until = self._now - (features.BEAT_DELAY + 1) / features.FRAMES_A_SECOND
        self._clock.observe(activations, log_softmax(logits[-1, 2:]), until)
        self._downbeats = np.append(self._downbeats, logits[:, 1])[-3 * features.BEAT_CONTEXT :]
        self._pulses.append(float(activations.max()))

    def _hear_chords(self, count: int) -> tuple[int, ...]:
        logits = _logits("chords", features.chord_inputs(self._semitones))[-count:]
        chances, coming = softmax(logits.reshape(count, 2, -1)).swapaxes(0, 1)
        self._coming = coming[-1]
        self._chords = np.vstack([self._chords, chances])[-features.CHORD_CONTEXT :]
        ages = np.arange(len(self._chords))[::-1] + features.CHORD_DELAY + 1
        times = self._now - ages * features.CHORD_STRIDE / features.FRAMES_A_SECOND
        while len(self._halves) > 1 and self._halves[1] < times[-1]:
            first, last = np.searchsorted(times, [self._halves.popleft(), self._halves[0]])
            self._chart.note(self._chords[first : last + 1].mean(0))
        heard = []
        for frame in chances:
            if frame.max() > 1.3 * frame[self._heard_chord]:
                self._heard_chord = int(frame.argmax())
            heard.append(self._heard_chord)
        return tuple(heard)

    def _commit(self, start: float) -> tuple[Beat, ...]:
        period = self._clock.period
        if not self._beats or self._beats[-1].time < start - 1.5 * period:
            # Coming in: count the beats that have passed as if they had been played.
            passed = self._clock.first_from(start) - period * np.arange(
                min(self._sounded, 8) // period, 0, -1
            )
            self._beats = deque((Beat(t, period, -9, 4, NO_CHORD) for t in passed), _KEPT_BEATS)
        fresh = []
        while (time := max(self._clock.beat_after(self._beats[-1].time), start)) < start + CHUNK:
            place, count = self._next_place()
            is_half = place in (0, 2) or self._beats[-1].chord == NO_CHORD
            chord = self._next_chord(time, place) if is_half else self._beats[-1].chord
            fresh.append(Beat(time, period, place, count, chord))
            self._beats.append(fresh[-1])
        return tuple(fresh)

    def _next_place(self) -> tuple[int, int]:
        """The next beat's place and the bar's length, by where the downbeats were heard."""
        ages = np.array([self._now - beat.time for beat in self._beats]) * features.FRAMES_A_SECOND
        frames = np.rint(len(self._downbeats) + features.BEAT_DELAY - ages).astype(int)
        is_heard = (frames >= 0) & (frames < len(self._downbeats))
        back = np.arange(len(frames), 0, -1)[is_heard]
        evidence = self._downbeats[frames[is_heard]]
        evidence = (evidence - evidence.sum() / max(len(evidence), 1)) * 0.95**back
        last = self._beats[-1]

        def score(option: tuple[int, int]) -> float:
            place, count = option
            goes_on = last.place >= 0 and option == ((last.place + 1) % count, last.beats_a_bar)
            total = evidence[(place - back) % count == 0].sum()
            return float(total + _COUNTING_ON * goes_on - _RARER_IN_THREE * (count == 3))

        return max(((place, count) for count in (4, 3) for place in range(count)), key=score)

    def _next_chord(self, time: float, place: int) -> int:
        self._halves.append(time)
        self._has_begun |= place == 0
        if self._given and self._has_begun:
            self._given.rotate(-1)
            return self._given[-1]
        return self._chart.foresee(len(self._halves), self._chords[-2:].mean(0), self._coming)
