"""Choosing among drafts: by how well their plans fit, their obedience, and plain faults."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from continuation.decoding.draft import Draft
from continuation.encoding.events import BASS, Events, lines_in, melody_line, outer_notes
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import measured, slot_ranges
from continuation.task import NewBar

# What each thing costs a draft.
_STRAIN, _PLAN_FIT = 0.5, 0.7  # for a nat a note; for a nat a bar
_MISSED_CHORD, _MISSED_SKELETON, _MISSED_ATTACKS = 1.0, 0.3, 0.15  # in every bar
_PARALLELS, _RUT, _LEAP_HOME = 1.0, 1.5, 1.5  # for one in every bar
_LIKENESS = 4.0  # for being the same as a take that is chosen already
_RUT_BARS = 3


def best_of(
    drafts: Sequence[Draft], plan_fits: Sequence[float], count: int, old: Sequence[Events] = ()
) -> list[Draft]:
    """The best, and then those that are good and unlike it. The `old` bars again come last."""
    merits = {d: _merit(d, fit) for d, fit in zip(drafts, plan_fits, strict=True)}
    for draft in drafts:
        merits[draft] -= _LIKENESS * (_attacks(draft.written) == _attacks(old))
    chosen: list[Draft] = []
    while len(chosen) < count:
        likeness = {d: max((_overlap(d, other) for other in chosen), default=0) for d in merits}
        chosen.append(max(merits, key=lambda d: merits[d] - _LIKENESS * likeness[d]))
        del merits[chosen[-1]]
    return chosen


def _merit(draft: Draft, plan_fit: float) -> float:
    """The notes' own likelihood is left out, since it would favour the draft that copies most."""
    first, written = len(draft.task.before), draft.written
    bars = draft.bars[first : first + len(written)]
    faults = sum(
        _disobedience(*both, draft.task.unsaid) for both in zip(bars, written, strict=True)
    )
    faults += _PARALLELS * _parallel_fifths(written) + _RUT * _ruts(written)
    faults += _LEAP_HOME * _leaps_home(draft.task.bars, written)
    strain = _STRAIN * draft.strain / max(draft.choices, 1)
    return (_PLAN_FIT * plan_fit - faults) / len(written) - strain


def _disobedience(bar: EncodedBar, events: Events, unsaid: frozenset[str]) -> float:
    plan = bar.plan
    found = measured(events, bar.span, plan.key, plan.chords, (0, 0))
    foreign = [
        event.pitch % 12 not in chord.pitch_classes
        for slot, chord in zip(slot_ranges(bar.span), plan.chords, strict=True)
        for event in events
        if chord and event.pitch and event.position <= slot.start < event.position + event.ticks
    ]
    costs = {
        "chords": _MISSED_CHORD * np.mean(foreign or [False]),
        "skeleton": _MISSED_SKELETON * np.mean(np.not_equal(found.skeleton, plan.skeleton)),
        "attacks": _MISSED_ATTACKS * np.abs(np.subtract(found.attacks, plan.attacks)).sum(),
    }
    return float(sum(cost for part, cost in costs.items() if part not in unsaid))


def _outer_voices(bars: Sequence[Events]) -> Iterator[tuple[int, int]]:
    """The melody and the bass at each attack of either; 0 for one that does not move then."""
    for events in bars:
        melody, bass = (
            {event.position: event.pitch for event in outer_notes(events, line)}
            for line in (melody_line(lines_in(events)), BASS)
        )
        yield from ((melody.get(at, 0), bass.get(at, 0)) for at in sorted({*melody, *bass}))


def _parallel_fifths(bars: Sequence[Events]) -> int:
    """And octaves, unless they go on for long enough to be a doubling."""
    moves = [
        (top - bass) % 12
        if top and bass and (top - old_top) % 12 and top - old_top == bass - old_bass
        else -1
        for (old_top, old_bass), (top, bass) in pairwise(_outer_voices(bars))
    ]
    around = zip([-1, *moves], moves, [*moves[1:], -1], strict=False)
    return sum(
        move == 7 or (move == 0 and 0 not in (before, after)) for before, move, after in around
    )


def _ruts(bars: Sequence[Events]) -> int:
    """Bars that end a stretch in which the melody rocks on a note or two, or one bar loops."""
    tunes = [[e.pitch for e in outer_notes(bar, melody_line(lines_in(bar)))] for bar in bars]
    stretches = (tunes[first : first + _RUT_BARS] for first in range(len(tunes) - _RUT_BARS + 1))
    return sum(
        len({pitch for tune in own for pitch in tune}) <= 2 or all(tune == own[0] for tune in own)
        for own in stretches
    )


def _leaps_home(asked: Sequence[NewBar], bars: Sequence[Events]) -> int:
    """Closes at which the melody reaches its one last note by a leap."""
    leaps = 0
    for new, (before, events) in zip(asked[1:], pairwise(bars), strict=True):
        line = melody_line(new.allowed)
        if len(goal := new.last_notes.get(line, ())) == 1:
            tune = outer_notes(before, line)[-1:] + outer_notes(events, line)
            arrivals = (abs(b.pitch - a.pitch) for a, b in pairwise(tune) if b.pitch % 12 in goal)
            leaps += next(arrivals, 0) > 2
    return leaps


def _overlap(first: Draft, second: Draft) -> float:
    """The share of attacks that two drafts have in common."""
    a, b = _attacks(first.written), _attacks(second.written)
    return len(a & b) / max(len(a), len(b), 1)


def _attacks(bars: Sequence[Events]) -> set[tuple[int, int, int]]:
    return {(index, e.position, e.pitch) for index, bar in enumerate(bars) for e in bar if e.pitch}
