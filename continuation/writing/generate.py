"""From a reference, or from nothing, to a longer score."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from continuation.controls import Controls
from continuation.decoding.drafting import Bars, draft
from continuation.encoding.ensemble import Casting, cast
from continuation.encoding.events import DURATIONS, LINES, Bar, Step, on_grid, tones_from
from continuation.encoding.passage import Passage, bars_of, key_code, passage_of
from continuation.encoding.plan import TEXTURES
from continuation.planning.planner import Brief, Setting, home_key, make_brief
from continuation.writing.directions import MARK, with_signposts
from continuation.writing.joining import (
    Room,
    blank_room,
    fifths_moved,
    fill,
    make_room,
    open_ties,
    transposition_of,
    without_trailing_silence,
)
from continuation.writing.motifs import MotifUse, find_motifs, uses
from structure.evidence import Evidence, gather_evidence
from xunpu.errors import InputError, OptionError
from xunpu.notation.rhythm import GRID
from xunpu.score import Key, Metre, Note, Score, tones_of
from xunpu.score.marks import closing_tempo
from xunpu.score.model import DEFAULT_TEMPO

MOST_ALTERNATIVES = 12
_COMMON_TIME, _C_MAJOR = Metre(4, 4), Key(0)


@dataclass(frozen=True)
class Take:
    score: Score
    bars: int  # how many whole bars are new
    motifs: tuple[MotifUse, ...]


def generate_composition(controls: Controls, prefix: Score | None = None) -> Score:
    """`prefix` with new bars after its last note, in its key, metre and tempo; or a new piece.

    Raises `InputError` if `prefix` has no pitched notes.
    """
    return (generate_takes(controls, prefix) if prefix else compose(controls))[0].score


def generate_takes(controls: Controls, prefix: Score, count: int = 1) -> list[Take]:
    """Alternative continuations, the best first."""
    score = without_trailing_silence(prefix)
    tones = tones_of(score.measures)
    if not any(tone.duration and not tone.is_drum for tone in tones):
        raise InputError("the score has no pitched notes")
    casting, evidence = cast(score, tones), gather_evidence(score, tones)
    reference = passage_of(score, casting.tones, evidence, controls.reference)
    if not any(reference.notes):
        raise InputError("the bars to go on from have no notes in the part that is continued")
    texture = TEXTURES.index(casting.texture)
    reference = replace(reference, plans=[replace(p, texture=texture) for p in reference.plans])
    part, last = min(casting.hands[0][0], len(score.parts) - 1), score.measures[-1]
    home = home_key(reference, last.signatures[part] + fifths_moved(transposition_of(score, part)))
    tempo = controls.to_tempo or closing_tempo(score.measures)
    controls = _in_bars(controls, last.metre, tempo)
    room = make_room(
        score.noting(*filter(None, [casting.notice]), *_strangeness(reference, evidence)),
        controls.bars,
    )
    return _takes(controls, reference, room, casting, open_ties(score, casting), home, tempo, count)


def compose(
    controls: Controls, key: Key = _C_MAJOR, metre: Metre = _COMMON_TIME, count: int = 1
) -> list[Take]:
    """Alternative piano pieces from nothing, at `controls.to_tempo`."""
    controls = replace(controls, to_tempo=controls.to_tempo or DEFAULT_TEMPO)
    assert controls.to_tempo
    tempo, controls = controls.to_tempo, _in_bars(controls, metre, controls.to_tempo)
    room, casting = blank_room(controls.bars, metre, key), Casting(((0, 1), (0, 2)), [], "solo")
    return _takes(controls, Passage([], [], [], []), room, casting, [], key, tempo, count)


def regenerate(controls: Controls, score: Score, count: int = 1) -> list[Take]:
    """`score` with its last `controls.bars` measures written anew, and all else as it was."""
    kept = len(score.measures) - controls.bars
    if kept < 1:
        raise OptionError(f"the score has {len(score.measures)} measures, and one must stay")
    was_marked = any(d.text.startswith(MARK) for d in score.measures[kept].directions)
    takes = []
    for take in generate_takes(controls, score.until(kept), count):
        join = min(kept, len(take.score.measures) - controls.bars)
        first, *rest = take.score.measures[join:]
        said = tuple(d for d in first.directions if was_marked or not d.text.startswith(MARK))
        before = replace(take.score.measures[join - 1], barline=score.measures[join - 1].barline)
        measures = (
            *take.score.measures[: join - 1],
            before,
            replace(first, directions=said),
            *rest,
        )
        takes.append(replace(take, score=replace(take.score, measures=measures)))
    return takes


def _in_bars(controls: Controls, metre: Metre, tempo: float) -> Controls:
    if controls.seconds is None:
        return controls
    return replace(controls, bars=max(1, round(controls.seconds * tempo / 60 / metre.quarters)))


def _strangeness(reference: Passage, evidence: Evidence) -> Iterator[str]:
    """How the reference lies outside the training music, if it does."""
    last, quarters = reference.plans[-1], sum(bar.last - bar.first for bar in reference.bars) / GRID
    chords = evidence.chance("chord").max(1)
    faults = {
        "has no clear key or chords": evidence.chance("key").max(1).mean() < 0.5
        and np.mean(chords) < 0.6,
        "is in a rare metre": last.beats not in (1, 2, 3, 4, 6, 9, 12),
        "has over 20 notes to the quarter": sum(map(len, reference.notes)) > 20 * quarters,
    }
    if found := [fault for fault, holds in faults.items() if holds]:
        yield f"This music {' and '.join(found)}, unlike most that the model learned from."


def _takes(
    controls: Controls,
    reference: Passage,
    room: Room,
    casting: Casting,
    ties: list[Note],
    home: Key,
    tempo: float,
    count: int,
) -> list[Take]:
    if not 1 <= count <= MOST_ALTERNATIVES:
        raise OptionError(f"the number of alternatives must be from 1 to {MOST_ALTERNATIVES}")
    bars = _new_bars(room)
    held = [_held(note, ties, casting, bars[0]) for note in ties]
    metre, is_melody = room.score.measures[-1].metre, len(casting.hands) == 1
    brief = make_brief(reference, Setting(bars, metre, home, tempo, is_melody, held), controls)
    motifs = find_motifs(reference.bars, reference.notes, [plan.key for plan in reference.plans])
    room = with_signposts(room, casting, brief, controls)
    return [
        Take(
            _notated(notes, brief, room, casting, ties),
            controls.bars,
            tuple(uses(motifs, bars, notes, list(map(key_code, brief.keys)), brief.beat)),
        )
        for notes in draft(reference, brief, motifs, controls, count)
    ]


def _notated(notes: Bars, brief: Brief, room: Room, casting: Casting, ties: list[Note]) -> Score:
    bars, last = brief.setting.bars, brief.setting.bars[-1]
    held, new = tones_from([brief.setting.held], bars[:1]), tones_from(notes, bars)
    for tone, note in zip(held, ties, strict=True):
        tone.tied_from_before, tone.fifths = True, note.sounding.fifths if note.sounding else None
    for tone in new:
        if brief.closes and on_grid(tone.onset) == last.downbeat + last.first:
            tone.duration, tone.marks = Fraction(last.last - last.first, GRID), ()
    starts = [Fraction(bar.downbeat + bar.first, GRID) for bar in bars]
    keys = [brief.keys[bisect_right(starts, tone.onset) - 1] for tone in held + new]
    # The reference's own time was rounded to the grid, so count from where the new bars start.
    for tone in held + new:
        tone.onset -= starts[0] - room.filled
    return fill(room, casting, held + new, keys)


def _new_bars(room: Room) -> list[Bar]:
    start = room.start + room.filled
    bars: list[Bar] = []
    for index, measure in enumerate(room.score.measures[room.first :], room.first):
        past = room.filled if not bars else Fraction(0)
        lead_in = past + room.lead_in if not bars else Fraction(0)
        bars += bars_of(start, measure.length - past, lead_in, measure.metre, index)
        start += measure.length - past
    return bars


def _held(note: Note, ties: list[Note], casting: Casting, bar: Bar) -> Step:
    """An open tie sounds on for a quarter, or through a shorter first bar."""
    assert note.sounding
    voices = [other.voice for other in ties if (other.part, other.staff) == (note.part, note.staff)]
    hand = casting.hands.index((note.part, note.staff)) + 1
    duration = bisect_right(DURATIONS, min(GRID, bar.last - bar.first)) - 1
    return Step(
        bar.first,
        LINES.index((hand, 1 + (note.voice != min(voices)))),
        note.sounding.midi,
        duration,
    )
