"""Timing and touch. Barlines move only where the score asks for it."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from xunpu.inference import Array
from xunpu.performance.dynamics import marked_levels
from xunpu.performance.expression import predict_expression
from xunpu.performance.notes import PerformedNote
from xunpu.performance.ornaments import played_out
from xunpu.performance.pedal import Pedalling, pedalling
from xunpu.performance.programs import Programs, programs_of
from xunpu.performance.tempo_words import with_tempo_words_played
from xunpu.performance.timeline import Timeline, timeline_of
from xunpu.performance.timing import swung, with_fermatas
from xunpu.score import Part, Score, Tone

_GRACE = 0.06  # seconds
_ROLL = 0.035  # seconds between the notes of an arpeggio
_FEW = 8  # notes
_HEADROOM = 30  # of velocity; a level nearer than this to either end is varied less
_UNEVEN_TOUCH = 2  # of velocity
_UNEVEN_TIME = 0.004  # seconds
_LIKELY_PEDALLED = 0.45
_FIRST_WITHOUT_PEDAL = 6  # General MIDI's harpsichord
_SHORTEST = 0.02  # quarters
_LAST_PLAYED = 40  # notes, whose loudness is carried on


@dataclass(frozen=True)
class Performance:
    parts: tuple[Part, ...]
    timeline: Timeline
    notes: list[PerformedNote]
    pedals: dict[int, dict[int, Pedalling]]  # by part, and by MIDI controller
    programs: dict[int, Programs]  # by part


def perform(score: Score, *, plain: bool = False, steady: bool = False) -> Performance:
    """With `plain`, times are exact and loudness is as marked; ornaments, swing and fermatas are
    left out, as are "rit." and "accel.". `steady` keeps all but these two and the rubato, for
    playing against a click or with someone. Notes that came from played MIDI stay as played.
    """
    score = with_tempo_words_played(score, gradual=not (plain or steady))
    timeline, random = timeline_of(score), np.random.default_rng(0)
    tones = timeline.tones
    onsets, ends = (np.array([float(getattr(t, edge)) for t in tones]) for edge in ("onset", "end"))
    written, second = onsets, _second_at(timeline, onsets)
    levels, wants_pedal = marked_levels(timeline), np.zeros(len(tones), bool)
    if tones and not plain:
        expression = predict_expression(timeline)
        room = np.clip(np.minimum(levels, 127 - levels) / _HEADROOM, 0, 1)
        levels += room * (expression.velocity + random.normal(0, _UNEVEN_TOUCH, len(tones)))
        levels = _like_the_player(levels, tones)
        is_exact = steady | np.isin(np.round(onsets, 6), np.round(timeline.starts, 6))
        delays = (expression.delay + random.normal(0, _UNEVEN_TIME, len(tones))) * ~is_exact
        onsets, ends = swung(score, timeline, onsets), swung(score, timeline, ends)
        ends = onsets + (ends - onsets) * expression.held
        onsets += second * (delays + _ROLL * _places_in_rolls(tones) + _opening_waits(tones))
        wants_pedal = expression.pedal > _LIKELY_PEDALLED
        timeline = with_fermatas(timeline)
    notes = _notes(tones, onsets, ends, levels, second)
    pedals = {
        index: pedalling(
            timeline, index, wants_pedal & (part.staves > 1 and part.program < _FIRST_WITHOUT_PEDAL)
        )
        for index, part in enumerate(score.parts)
    }
    programs = {index: programs_of(score, timeline, index) for index in range(len(score.parts))}
    # A fermata slows the tempo, but not the trill under it.
    notes = played_out(timeline, notes, _second_at(timeline, written).tolist(), plain)
    return Performance(score.parts, timeline, notes, pedals, programs)


def _second_at(timeline: Timeline, quarters: Array) -> Array:
    """How many quarters a second lasts at each of these times."""
    times, tempos = np.array(timeline.tempos).T
    return tempos[np.searchsorted(times, quarters, "right") - 1] / 60


def _opening_waits(tones: list[Tone]) -> Array:
    """In seconds. Grace notes cannot come before the start, so the first attack waits for them."""
    opening = list(takewhile(lambda tone: not tone.onset, tones))
    waits = np.zeros(len(tones))
    waits[: len(opening)] = _GRACE * max((tone.grace for tone in opening), default=0)
    return waits


def _notes(
    tones: list[Tone], onsets: Array, ends: Array, levels: Array, second: Array
) -> list[PerformedNote]:
    graces = {(t.onset, t.part, t.voice, t.grace) for t in tones if t.grace}
    runs = Counter(grace[:3] for grace in graces)
    notes = []
    for tone, onset, end, level, unit in zip(tones, onsets, ends, levels, second, strict=True):
        if tone.played:
            onset = float(tone.onset) + tone.played.delay
            end = onset + tone.played.length
        elif tone.grace:
            onset -= unit * _GRACE * (runs[tone.onset, tone.part, tone.voice] - tone.grace + 1)
            end = end if tone.duration else onset + unit * _GRACE  # it may be tied on
        onset = max(0.0, onset)
        velocity = min(max(round(_own_velocity(tone) or level), 1), 127)
        release, written = max(end, onset + _SHORTEST), tone.note.id if tone.note else ""
        notes.append(
            PerformedNote(onset, release, tone.midi, velocity, tone.part, tone.is_drum, written)
        )
    return notes


def _own_velocity(tone: Tone) -> int | None:
    return tone.played.velocity if tone.played else tone.note.velocity if tone.note else None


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
    own = [velocity for tone in tones if (velocity := _own_velocity(tone))]
    added = np.array([not _own_velocity(tone) for tone in tones])
    # A few notes with velocities of their own are accents in a written piece, not a performance.
    is_played = any(tone.played for tone in tones) or (
        len(own) > _FEW and not added[: len(own)].any()
    )
    return (
        levels + np.mean(own[-_LAST_PLAYED:]) - levels[added].mean()
        if is_played and added.any()
        else levels
    )
