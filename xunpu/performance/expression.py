"""How pianists play a note, given its place in the music: a model fitted to real performances."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xunpu.inference import Array, load_network, sigmoid
from xunpu.performance.timeline import Timeline
from xunpu.score import Tone

WEIGHTS = Path(__file__).parent / "weights"
FEATURES = 26
# Of velocity, delay in seconds, and the logarithm of the share held: what the network calls 1.
UNITS = np.array([10, 0.03, 0.5, 1], np.float32)
_SHORT_MARKS = {"staccato", "staccatissimo"}
_ACCENTS = {"accent": 8, "strong-accent": 12, "tenuto": 3}  # too rare in the data to be learned
_LEAST_HELD, _MOST_HELD = 0.3, 1.0


@dataclass(frozen=True)
class Expression:
    """One value for each tone."""

    velocity: Array  # above the level of its passage
    delay: Array  # seconds after its place in an even bar
    held: Array  # the share of its written length
    pedal: Array  # the chance that the pedal is down


def predict_expression(timeline: Timeline) -> Expression:
    tones = timeline.tones
    (answer,) = load_network(WEIGHTS / "expression.onnx")(notes=features_of(timeline)).values()
    velocity, delay, held, pedal = (answer * UNITS).T
    accents = [sum(_ACCENTS.get(mark, 0) for mark in set(tone.marks)) for tone in tones]
    ends_slur = np.array(["slur-stop" in tone.marks for tone in tones])
    # The data has no slurs, and a pianist's pedal hides gaps that another instrument would leave.
    held = np.clip(np.exp(held), _LEAST_HELD, _MOST_HELD)
    held = np.where(
        [bool(_SHORT_MARKS & set(t.marks)) for t in tones], np.minimum(held, 0.5), held**0.4
    )
    return Expression(velocity + accents - 4 * ends_slur, delay, held, sigmoid(pedal))


def _melody(tones: list[Tone]) -> Array:
    """The tones that are the highest sounding when they start."""
    is_melody, top = np.zeros(len(tones), bool), None
    for index in sorted(range(len(tones)), key=lambda i: (float(tones[i].onset), -tones[i].midi)):
        tone = tones[index]
        is_free = top is None or top.end <= tone.onset or top.midi < tone.midi
        if is_free and tone.staff == 1 and tone.duration and not tone.is_drum:
            is_melody[index], top = True, tone
    return is_melody


def moving_mean(values: Array, reach: int) -> Array:
    return np.convolve(np.pad(values, reach, "symmetric"), np.ones(2 * reach + 1), "valid") / (
        2 * reach + 1
    )


def features_of(timeline: Timeline) -> Array:
    """(tones, FEATURES). The network sees each tone's neighbours too, and so hears phrases end."""
    tones, starts = timeline.tones, np.array(timeline.starts)
    onset, length = (
        np.array([float(getattr(t, name)) for t in tones]) for name in ("onset", "duration")
    )
    pitch, is_melody = np.array([tone.midi for tone in tones]), _melody(tones)
    times, tempos = np.array(timeline.tempos).T
    seconds = 60 / tempos[np.searchsorted(times, onset, "right") - 1]  # to the quarter
    bar = np.minimum(np.searchsorted(starts, onset, "right"), len(timeline.measures)) - 1
    place = onset - np.array(timeline.downbeats)[bar]
    full = np.array([float(m.metre.quarters) for m in timeline.measures])[bar]
    beat = full / np.array([len(m.metre.beats) for m in timeline.measures])[bar]
    attacks, chord, sizes = np.unique(onset, return_inverse=True, return_counts=True)
    lowest, highest = np.full(len(attacks), 200), np.zeros(len(attacks), int)
    np.minimum.at(lowest, chord, pitch)
    np.maximum.at(highest, chord, pitch)
    gaps = np.diff(attacks, prepend=attacks[0] - 1, append=attacks[-1] + 4)
    line = np.flatnonzero(is_melody) if is_melody.any() else np.zeros(1, int)
    latest = np.maximum(np.searchsorted(onset[line], onset, "right") - 1, 0)
    tune, waits = pitch[line], np.diff(onset[line], append=onset[-1] + 4)
    share = (onset - starts[bar]) / np.diff(starts)[bar]
    columns = [
        *(
            is_melody,
            pitch == lowest[chord],
            pitch == highest[chord],
            [t.staff == 1 for t in tones],
        ),
        *((pitch - 64) / 16, (pitch - moving_mean(pitch, 30)) / 12, np.log(sizes)[chord]),
        *(
            np.log(time * seconds + 0.03) + 1
            for time in (length, gaps[:-1][chord], gaps[1:][chord])
        ),
        *(np.log(length + 0.05) - moving_mean(np.log(length + 0.05), 20), np.log(full * seconds)),
        *(np.isclose(place % unit, 0) for unit in (full, beat, beat / 2)),
        *(share, np.sin(np.pi * share), length == 0),
        [bool(_SHORT_MARKS & set(tone.marks)) for tone in tones],
        *((tune - moving_mean(tune, reach))[latest] / 6 for reach in (4, 24)),
        np.clip(np.diff(tune, prepend=tune[0]) / 5, -2, 2)[latest],
        np.clip(np.diff(tune, append=tune[-1]) / 5, -2, 2)[latest],
        (np.log(waits + 0.05) - moving_mean(np.log(waits + 0.05), 6))[latest],
        (waits > length[line] + 0.01)[latest],
        np.log(moving_mean(sizes[chord], 6) / moving_mean(sizes[chord], 60)),
    ]
    return np.column_stack(columns).astype(np.float32)
