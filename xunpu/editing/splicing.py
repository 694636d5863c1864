"""Setting measures into a score, so that those on both sides read and sound as before."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from xunpu.notation.staves import bar_rests
from xunpu.score import Direction, Measure, Score
from xunpu.score.marks import LEVELS, closing_tempo, manners_in_force, tempo_changes

_ZERO = Fraction(0)
_FINAL, _DOUBLE = "light-heavy", "light-light"


def with_parts_of(score: Score, other: Score) -> Score:
    """With those of the other's parts that come after its own, resting throughout."""
    known, opening = len(score.parts), other.measures[0]
    if len(other.parts) <= known:
        return score
    score = replace(score, parts=(*score.parts, *other.parts[known:]))
    first, *rest = (_with_all_parts(measure, score, opening) for measure in score.measures)
    clefs = (*first.clefs, *(c for c in opening.clefs if c.part >= known and not c.onset))
    return replace(score, measures=(replace(first, clefs=clefs), *rest))


def _with_all_parts(measure: Measure, score: Score, like: Measure) -> Measure:
    """The parts that it lacks rest, in keys as far from the first part's as they are in `like`."""
    lacking = range(len(measure.signatures), len(score.parts))
    rests = bar_rests(score, measure, lacking, like)
    keys = (measure.signatures[0] + like.signatures[p] - like.signatures[0] for p in lacking)
    return replace(measure, notes=(*measure.notes, *rests), signatures=(*measure.signatures, *keys))


def completed(measure: Measure, fuller: Measure, start: Fraction) -> Measure:
    """A short measure with what `fuller` has from `start` on, as far as there is still room."""
    start = max(start, measure.length)
    if start >= fuller.length:
        return measure
    return replace(
        measure,
        length=fuller.length,
        notes=(*measure.notes, *(note for note in fuller.notes if note.onset >= start)),
        clefs=(*measure.clefs, *(clef for clef in fuller.clefs if clef.onset >= start)),
        directions=(
            *measure.directions,
            *(d for d in fuller.directions if d.onset >= start and d not in measure.directions),
        ),
    )


def spliced(score: Score, first: int, removed: int, join: Measure, new: Sequence[Measure]) -> Score:
    """`new`, written to follow `join`, in place of `removed` measures from index `first`."""
    *before, last = score.measures[:first]
    added = renumbered([_with_all_parts(m, score, last) for m in new], join, last)
    last = last if last.repeat_times else replace(last, barline=join.barline)
    last, added[0] = with_whole_ties(last, added[0])
    resumed = score.until(first + removed)
    later = renumbered(score.measures[first + removed :], resumed.measures[-1], added[-1])
    if later:
        if added[-1].barline == _FINAL and not added[-1].repeat_times:
            added[-1] = replace(added[-1], barline=_DOUBLE)
        so_far = replace(score, measures=(*before, last, *added))
        added[-1], later[0] = with_whole_ties(added[-1], restating(later[0], resumed, so_far))
    return replace(score, measures=(*before, last, *added, *later))


def renumbered(measures: Sequence[Measure], followed: Measure, follows: Measure) -> list[Measure]:
    """They go on from the number of `follows` as they did from that of `followed`."""
    old, new = (re.match(r"\d+", measure.number) for measure in (followed, follows))
    if not (shift := int(new[0]) - int(old[0]) if old and new else 0):
        return list(measures)
    return [
        replace(m, number=re.sub(r"^\d+", lambda own: str(max(int(own[0]) + shift, 0)), m.number))
        for m in measures
    ]


def with_whole_ties(left: Measure, right: Measure) -> tuple[Measure, Measure]:
    """Of the ties across their barline, only those that have both ends."""
    starts = {n for n in left.notes if n.tie_start and n.end == left.length}
    stops = {n for n in right.notes if n.tie_stop and not n.onset}
    tied = {(n.part, n.pitch) for n in starts} & {(n.part, n.pitch) for n in stops}
    loose = {note for note in starts | stops if (note.part, note.pitch) not in tied}
    return (
        replace(
            left, notes=tuple(replace(n, tie_start=False) if n in loose else n for n in left.notes)
        ),
        replace(
            right, notes=tuple(replace(n, tie_stop=False) if n in loose else n for n in right.notes)
        ),
    )


def restating(measure: Measure, before: Score, now: Score) -> Measure:
    """With the clefs, tempo, levels and manners that held `before` it, where others hold `now`."""
    stated = {(clef.part, clef.staff) for clef in measure.clefs if not clef.onset}
    in_force = {place: replace(clef, onset=_ZERO) for place, clef in now.closing_clefs().items()}
    clefs = [
        replace(clef, onset=_ZERO)
        for place, clef in before.closing_clefs().items()
        if place not in stated and in_force.get(place) != replace(clef, onset=_ZERO)
    ]
    own = {d.part for d in measure.directions if d.kind == "dynamic" and not d.onset}
    levels = _closing_levels(now)
    said = [
        replace(level, onset=_ZERO)
        for part, level in _closing_levels(before).items()
        if part not in own and (part not in levels or levels[part].text != level.text)
    ]
    opening = {(d.part, d.kind) for d in measure.directions if not d.onset}
    holding = manners_in_force(now.measures)
    said += [
        manner
        for manner in manners_in_force(before.measures)
        if manner not in holding and (manner.part, manner.kind) not in opening
        if not (manner.kind == "velocity" and manner.part in own)
    ]
    tempo = closing_tempo(before.measures)
    if tempo != closing_tempo(now.measures) and _ZERO not in dict(tempo_changes(measure)):
        said.append(Direction(_ZERO, "tempo", f"{tempo:g}"))
    return replace(measure, clefs=(*clefs, *measure.clefs), directions=(*said, *measure.directions))


def _closing_levels(score: Score) -> dict[int, Direction]:
    marks = (d for measure in score.measures for d in measure.directions if d.kind == "dynamic")
    return {mark.part: mark for mark in marks if mark.text in LEVELS}
