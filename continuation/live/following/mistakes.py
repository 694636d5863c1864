"""Wrong, missed and extra notes, from the keys that were pressed and the way that was followed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from continuation.live.following.attacks import KeyPress
from continuation.live.following.beam import Guess
from continuation.live.following.moments import Moment

# A key may belong to a written note this many seconds away, or to the chord that it was heard in.
_SPREAD = 0.35  # if it is that note: hands are not together, and chords are rolled
_ORNAMENT_SPREAD = 0.8  # if it adorns that note
_SLIP_SPREAD = 0.2  # if it stands in its place
_SILENT = 2  # the velocity of a key that was brushed, and made no sound
_WIDEST_SLIP = 12  # semitones
_SECONDS_A_SEMITONE = 0.03  # in choosing the written note that a wrong key was meant for


@dataclass(frozen=True)
class Mistake:
    time: float  # seconds
    measure: int  # from 1
    kind: Literal["wrong", "missed", "extra"]
    quarters: float  # from the start, as written
    played: int | None  # MIDI's number of the key; None for a missed note
    written: int | None  # and of the note that should have sounded; None for an extra one
    note: str | None  # that note's id


@dataclass
class _Visit:
    """One time through a moment."""

    moment: Moment
    time: float
    awaited: set[int]


_Stray = tuple[KeyPress, int]  # and the index of the visit during which it came


def judge(
    keys: Sequence[KeyPress], path: Sequence[Guess], moments: Sequence[Moment]
) -> list[Mistake]:
    """In order of time. `path` has the guess that followed each key."""
    visits, strays = _visits(keys, path, moments)
    if not visits:
        return []
    times = [visit.time for visit in visits]

    def near(stray: _Stray, seconds: float) -> Iterator[_Visit]:
        key, during = stray
        first, last = (
            bisect_left(times, key.time - seconds),
            bisect_right(times, key.time + seconds),
        )
        yield from visits[min(first, during) : max(last, during + 1)]

    def take(seconds: float, widest: int) -> Iterator[tuple[KeyPress, _Visit, int]]:
        """Pair strays with awaited notes, the nearest in time and pitch first."""
        pairs = [
            (abs(stray[0].time - visit.time) + _SECONDS_A_SEMITONE * miss, stray, visit, written)
            for stray in strays
            for visit in near(stray, seconds)
            for written in visit.awaited
            if (miss := abs(stray[0].midi - written)) <= widest
        ]
        for _, stray, visit, written in sorted(pairs, key=lambda pair: pair[0]):
            if stray in strays and written in visit.awaited:
                del strays[stray]
                visit.awaited.remove(written)
                yield stray[0], visit, written

    list(take(_SPREAD, 0))
    for stray in list(strays):
        around = (visit.moment for visit in near(stray, _ORNAMENT_SPREAD))
        adorns = any(stray[0].midi in moment.graces | moment.ornaments for moment in around)
        if adorns or stray[0].velocity <= _SILENT:
            del strays[stray]
    for visit in visits:
        visit.awaited -= visit.moment.held
    found = [
        _mistake(visit, key, written) for key, visit, written in take(_SLIP_SPREAD, _WIDEST_SLIP)
    ]
    found += [_mistake(visits[during], key, None) for key, during in strays]
    found += [_mistake(visit, None, midi) for visit in visits for midi in sorted(visit.awaited)]
    return sorted(found, key=lambda mistake: mistake.time)


def _visits(
    keys: Sequence[KeyPress], path: Sequence[Guess], moments: Sequence[Moment]
) -> tuple[list[_Visit], dict[_Stray, None]]:
    """And the keys that were not awaited when they came, as an ordered set."""
    visits: list[_Visit] = []
    strays: dict[_Stray, None] = {}
    for key, guess in zip(keys, path, strict=True):
        if guess.skipped is not None:
            here, since = moments[guess.moment], visits[-1].time if visits else key.time
            for passed in (moments[index] for index in guess.skipped):
                due = key.time - abs(here.quarters - passed.quarters) * guess.pace
                visits.append(_Visit(passed, max(due, since), set(passed.keys)))
            visits.append(_Visit(here, key.time, set(here.keys)))
        if visits and key.midi in visits[-1].awaited:
            visits[-1].awaited.remove(key.midi)
        else:
            strays[key, max(len(visits) - 1, 0)] = None
    return visits, strays


def _mistake(visit: _Visit, key: KeyPress | None, written: int | None) -> Mistake:
    moment = visit.moment
    return Mistake(
        time=key.time if key else visit.time,
        measure=moment.measure,
        kind="missed" if key is None else "extra" if written is None else "wrong",
        quarters=moment.quarters,
        played=key.midi if key else None,
        written=written,
        note=None if written is None else moment.notes[written],
    )
