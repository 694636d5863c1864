"""Chords for a tune that has none."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from continuation.encoding.events import SOLO, in_ticks, outer_notes
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import SLOTS
from continuation.encoding.tune_rows import is_upbeat
from continuation.planning.harmoniser import chords_under
from continuation.planning.phrasing import with_cadence
from continuation.task import NewBar
from continuation.writing.reading import ReadPassage
from xunpu.score import Key, Score

# The shares of a hymn tune's notes that last a beat or more, and that are in its key.
_HYMN_SHARE, _PLAIN_SHARE = 0.75, 0.985


def harmonised(
    bars: Sequence[NewBar],
    tune: ReadPassage,
    score: Score,
    is_for_choir: bool,
    random: np.random.Generator | None,
) -> list[EncodedBar]:
    """The tune's bars with chords in their plans; none if it has symbols throughout.

    They are the likeliest, unless `random` is given to draw others.
    """
    if all(bar.symbols or bar.span.first or not bar.events for bar in bars):
        return []
    signature, home = score.measures[-1].signatures[0], tune.home
    keys = [
        Key(home.tonic + score.measures[bar.span.measure].signatures[0] - signature, home.mode)
        for bar in bars
    ]
    bars = [replace(bar, key=key) for bar, key in zip(bars, keys, strict=True)]
    sung = [index for index, bar in enumerate(bars) if bar.events]
    first, last = sung[0], sung[-1]
    closing = outer_notes(bars[last].events, SOLO)
    if closing[-1].pitch % 12 == home.pitch_class and score.measures[-1].barline:
        is_late = closing[0].pitch % 12 != home.pitch_class
        bars = with_cadence(bars, last, home, "PAC", is_late, stops=False)
    chords = chords_under(bars, home, _manner(bars, home, is_for_choir), random)
    opening = outer_notes(bars[first].events, SOLO)[0]
    has_upbeat = first < last and is_upbeat(bars[first].span, opening.position)
    bare = first + (has_upbeat and not is_for_choir)
    chords[:bare] = [(None,) * SLOTS] * bare
    return [
        replace(bar, plan=replace(bar.plan, chords=own))
        for bar, own in zip(tune.bars, chords, strict=True)
    ]


def _manner(bars: Sequence[NewBar], home: Key, is_for_choir: bool) -> str:
    notes = [(note, bar.span.metre) for bar in bars for note in outer_notes(bar.events, SOLO)]
    in_key = fmean((note.pitch - home.pitch_class) % 12 in (*home.scale, 11) for note, _ in notes)
    slow = fmean(note.ticks * len(metre.beats) >= in_ticks(metre.quarters) for note, metre in notes)
    is_hymn = slow > _HYMN_SHARE and in_key > _PLAIN_SHARE
    return "chorale" if is_for_choir and is_hymn else "lead sheet"
