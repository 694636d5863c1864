"""Timing and touch. Barlines never move, so every bar keeps its length."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass

import numpy as np

from xunpu.models import Array
from xunpu.performance.dynamics import marked_levels, shaped_levels
from xunpu.performance.pedal import Pedalling, pedalling
from xunpu.performance.timeline import Timeline, timeline_of
from xunpu.score import Part, Score, Tone

_GRACE = 0.06  # seconds
_ROLL = 0.035  # seconds between the notes of an arpeggio
_HELD = {"staccato": 0.5, "staccatissimo": 0.3}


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
    if plain:
        levels = marked_levels(timeline)
    else:
        is_melody = _melody(tones)
        levels = _like_the_player(shaped_levels(timeline, is_melody, random), tones)
        held = [min([_HELD.get(mark, 0.98) for mark in tone.marks], default=0.98) for tone in tones]
        onsets, ends = (
            _with_rubato(onsets, timeline),
            _with_rubato(onsets + (ends - onsets) * held, timeline),
        )
        is_downbeat = np.isin(np.round(onsets, 6), np.round(timeline.starts, 6))
        # The accompaniment comes a moment after the melody, as it does under real hands.
        lag = 0.008 * ~is_melody + random.normal(0, 0.004, len(tones)) * ~is_downbeat
        onsets += second * (lag + _ROLL * _places_in_rolls(tones))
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
        index: pedalling(
            timeline, index, unmarked=not plain and part.staves > 1 and part.program < 6
        )
        for index, part in enumerate(score.parts)
    }
    return Performance(score.parts, timeline, strokes, pedals)


def _melody(tones: list[Tone]) -> Array:
    """The tones that are the highest sounding when they start."""
    is_melody, top = np.zeros(len(tones), bool), None
    for index in sorted(range(len(tones)), key=lambda i: (float(tones[i].onset), -tones[i].midi)):
        tone = tones[index]
        is_free = top is None or top.end <= tone.onset or top.midi < tone.midi
        if is_free and tone.staff == 1 and tone.duration and not tone.is_drum:
            is_melody[index], top = True, tone
    return is_melody


def _with_rubato(times: Array, timeline: Timeline) -> Array:
    """Each bar lingers a little on its first beat, and makes the time up."""
    starts = np.array(timeline.starts)
    bar = np.clip(np.searchsorted(starts, times + 1e-9, "right") - 1, 0, len(starts) - 2)
    length = np.diff(starts)[bar]
    share = (times - starts[bar]) / length
    return times + np.minimum(length, 4) * 0.012 * np.sin(np.pi * share) * (1 - share)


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
