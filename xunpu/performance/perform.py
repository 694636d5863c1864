"""Timing and touch. Barlines never move, so every bar keeps its length."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass

import numpy as np

from xunpu.inference import Array
from xunpu.performance.dynamics import marked_levels
from xunpu.performance.manner import predict_manner
from xunpu.performance.pedal import Pedalling, pedalling
from xunpu.performance.timeline import Timeline, timeline_of
from xunpu.score import Part, Score, Tone

_GRACE = 0.06  # seconds
_ROLL = 0.035  # seconds between the notes of an arpeggio


@dataclass(frozen=True)
class Stroke:
    """A key pressed; times are in quarters."""

    onset: float
    release: float
    midi: int
    velocity: int
    part: int


@dataclass(frozen=True)
class Performance:
    parts: tuple[Part, ...]
    timeline: Timeline
    strokes: list[Stroke]
    pedals: dict[int, Pedalling]  # by part


def perform(score: Score, *, plain: bool = False) -> Performance:
    """With `plain`, times are exact and loudness is as marked. Played notes stay as played."""
    timeline, random = timeline_of(score), np.random.default_rng(0)
    tones = timeline.tones
    onsets, ends = (np.array([float(getattr(t, edge)) for t in tones]) for edge in ("onset", "end"))
    times, tempos = np.array(timeline.tempos).T
    second = tempos[np.searchsorted(times, onsets, "right") - 1] / 60  # in quarters, at each tone
    levels, wants_pedal = marked_levels(timeline), np.zeros(len(tones), bool)
    if not plain:
        manner = predict_manner(timeline)
        levels = _like_the_player(levels + manner.velocity + random.normal(0, 2, len(tones)), tones)
        is_on_barline = np.isin(np.round(onsets, 6), np.round(timeline.starts, 6))
        delays = (manner.delay + random.normal(0, 0.004, len(tones))) * ~is_on_barline
        ends = onsets + (ends - onsets) * manner.held
        onsets += second * (delays + _ROLL * _places_in_rolls(tones))
        wants_pedal = manner.pedal > 0.45
    runs = Counter(
        (t.onset, t.part, t.voice)
        for t in {(t.onset, t.part, t.voice, t.grace): t for t in tones if t.grace}.values()
    )
    strokes = []
    for tone, onset, end, level, unit in zip(tones, onsets, ends, levels, second, strict=True):
        if tone.played:
            onset, level = float(tone.onset) + tone.played.delay, tone.played.velocity
            end = onset + tone.played.length
        elif tone.grace:
            onset -= unit * _GRACE * (runs[tone.onset, tone.part, tone.voice] - tone.grace + 1)
            end = onset + unit * _GRACE
        onset = max(0.0, onset)
        strokes.append(
            Stroke(
                onset,
                max(end, onset + 0.02),
                tone.midi,
                int(np.clip(round(level), 1, 127)),
                tone.part,
            )
        )
    pedals = {
        index: pedalling(timeline, index, wants_pedal & (part.staves > 1 and part.program < 6))
        for index, part in enumerate(score.parts)
    }
    return Performance(score.parts, timeline, strokes, pedals)


def _places_in_rolls(tones: list[Tone]) -> Array:
    rolls: dict[object, list[int]] = {
        (t.onset, t.part, t.staff): [] for t in tones if "arpeggiate" in t.marks
    }
    for tone in sorted(tones, key=lambda tone: tone.midi) if rolls else []:
        rolls.get((tone.onset, tone.part, tone.staff), []).append(tone.midi)
    return np.array(
        [bisect_right(rolls.get((t.onset, t.part, t.staff), []), t.midi - 1) for t in tones]
    )


def _like_the_player(levels: Array, tones: list[Tone]) -> Array:
    """Bars added to a played piece go on as loudly as it ended."""
    played = [tone.played.velocity for tone in tones if tone.played][-40:]
    added = np.array([not tone.played for tone in tones])
    return levels + np.mean(played) - levels[added].mean() if played and added.any() else levels
