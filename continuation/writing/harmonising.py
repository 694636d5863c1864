"""Chords for a tune that has none."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from continuation.encoding.events import SOLO, SOPRANO, bits, in_ticks, outer_notes
from continuation.encoding.passage import Bar
from continuation.encoding.plan import SLOTS
from continuation.encoding.style import ERAS, TEXTURES, Style
from continuation.planning.phrasing import with_cadence
from continuation.planning.search import consensus, search
from continuation.task import Freedom, NewBar, Task
from continuation.writing.habits import CHOIR_RANGES, limits_of
from continuation.writing.reading import Reading
from xunpu.score import Key, Score

_PLANS, _FEW_PLANS, _GROUP = 24, 2, 3
_FREEDOM = Freedom(plan_temperature=0.9)
_HYMN_SHARE = 0.75  # of a hymn tune's notes, that last a beat or more and are in its key
_PLAIN_SHARE = 0.985  # of a folk tune's notes, that are in its key


def harmonised(
    bars: Sequence[NewBar],
    tune: Reading,
    score: Score,
    is_for_choir: bool,
    is_another: bool,
    random: np.random.Generator,
) -> list[Bar]:
    """The tune's bars with chords in their plans; none if it has symbols throughout.

    The first harmony is what many plans agree on; `is_another` asks for what only a few do.
    """
    if all(bar.symbols or bar.span.first or not bar.events for bar in bars):
        return []
    signature, home = score.measures[-1].signatures[0], tune.home
    keys = [
        Key(home.tonic + score.measures[bar.span.measure].signatures[0] - signature, home.mode)
        for bar in bars
    ]
    bars = [replace(bar, key=key) for bar, key in zip(bars, keys, strict=True)]
    notes = [(note, bar) for bar in bars for note in outer_notes(bar.events, SOLO)]
    last = max(index for index, bar in enumerate(bars) if bar.events)
    if notes[-1][0].pitch % 12 == home.pitch_class and score.measures[-1].barline:
        is_late = outer_notes(bars[last].events, SOLO)[0].pitch % 12 != home.pitch_class
        bars = with_cadence(bars, last, home, "PAC", is_late, stops=False)
    in_key = fmean((n.pitch - home.pitch_class) % 12 in (*home.scale, 11) for n, _ in notes)
    slow = fmean(
        n.ticks * len(bar.span.metre.beats) >= in_ticks(bar.span.metre.quarters) for n, bar in notes
    )
    limits = limits_of(tune.ensemble, [], home, is_busier=False, is_wider=False)
    if is_for_choir and min(slow, in_key) > _HYMN_SHARE and in_key > _PLAIN_SHARE:
        bars, styles = [_as_a_soprano(bar) for bar in bars], [Style(TEXTURES.index("choir"))]
    else:
        eras = ("popular", "folk" if in_key > _PLAIN_SHARE else "romantic")
        styles = [Style(TEXTURES.index("melody"), ERAS.index(era)) for era in eras]
        limits = replace(limits, prints_chords=True)
    tasks = [Task([], bars, [], home, style, limits, _FREEDOM) for style in styles]
    count = _FEW_PLANS if is_another else _PLANS // len(tasks)
    planned = consensus([plan for task in tasks for plan in search(task, count, _GROUP, random)])
    # An upbeat is left bare.
    bare = replace(planned[0], plan=replace(planned[0].plan, chords=(None,) * SLOTS))
    return [bare, *planned[1:]] if bars[0].span.first and not is_for_choir else planned


def _as_a_soprano(bar: NewBar) -> NewBar:
    voices = bits(list(CHOIR_RANGES)) if bar.events else 0
    events = [event._replace(line=SOPRANO) for event in bar.events]
    return replace(bar, needed=voices, allowed=voices, given=voices & 1 << SOPRANO, events=events)
