"""A piano part, or three more voices, under a tune."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil
from statistics import median
from typing import Literal

import numpy as np

from continuation.controls import MOST_WRITTEN_AROUND, Controls, check_count
from continuation.encoding.ensemble import Ensemble, keyboard
from continuation.encoding.events import (
    ALTO,
    BASS,
    LONGEST_EVENT,
    SOLO,
    SOPRANO,
    TENOR,
    Event,
    Events,
    bits,
    in_order,
    in_ticks,
    outer_notes,
)
from continuation.encoding.passage import EncodedBar
from continuation.encoding.style import TEXTURES, Style
from continuation.task import Freedom, Limits, NewBar, Task
from continuation.writing.continuing import texture_of
from continuation.writing.habits import CHOIR_RANGES, limits_of
from continuation.writing.harmonising import harmonised
from continuation.writing.joining import Gap, check_metre, with_part
from continuation.writing.notating import notated
from continuation.writing.patterns import NO_PATTERN, Pattern, in_bar, pattern_like, usual_patterns
from continuation.writing.reading import ReadPassage, read_passage
from continuation.writing.realising import realise_in_step
from continuation.writing.stitching import cleared, with_words
from continuation.writing.symbols import (
    is_charted_to_the_end,
    obeying_symbols,
    sounding_chords,
    with_chart,
    with_planned_symbols,
)
from continuation.writing.takes import Take
from xunpu.advice import Advised
from xunpu.errors import InputError, OptionError
from xunpu.notation import clefs
from xunpu.score import Metre, Part, Score, StaffId
from xunpu.score.marks import closing_tempo

Accompaniment = Literal["piano", "choir"]

_CHOIR = 52  # General MIDI
_SOPRANO = Part("Soprano", 1, _CHOIR), clefs.TREBLE
_VOICES = {
    ALTO: (Part("Alto", 1, _CHOIR), clefs.TREBLE),
    TENOR: (Part("Tenor", 1, _CHOIR), replace(clefs.TREBLE, octave=-1)),
    BASS: (Part("Bass", 1, _CHOIR), clefs.BASS),
}
_LOWEST_MIDDLE = 61  # the median pitch of a tune that can be a choir's top voice
_PIANO_RANGES = {SOPRANO: (53, 76), BASS: (36, 55)}
_LEFT_HAND_RANGE = (36, 65)
_CAREFUL = Freedom(temperature=0.6)


def accompany(
    controls: Controls, melody: Score, style: Accompaniment = "piano", count: int = 1
) -> list[Take]:
    """Alternative accompaniments, of which `controls` gives the chords, key, texture and seed.

    The tune and its words stay as they are. Its chord symbols are followed, and printed where it
    has none. A keyboard part whose left hand is empty gets one. Raises `InputError` if the score
    is more than a tune.
    """
    check_count(count)
    if style not in ("piano", "choir"):
        raise OptionError("the style must be piano or choir")
    if len(melody.measures) > MOST_WRITTEN_AROUND:
        raise InputError(f"a tune to accompany may have at most {MOST_WRITTEN_AROUND} bars")
    every, staff = range(len(melody.measures)), _tunes_staff(melody)
    for measure in melody.measures:
        check_metre(measure.metre)
    score = with_chart(melody, every, controls.chords) if controls.chords else melody
    if controls.like and style == "choir":
        score = score.noting(NO_PATTERN)
    tune = read_passage(
        score, every, controls, Ensemble({SOLO: staff}, "melody"), keeps_endings=True
    )
    random, takes = np.random.default_rng(controls.seed), []
    whole = sum(not bar.span.first for bar in tune.bars)
    asked = obeying_symbols(_under(tune.bars, SOLO), score, is_charted_to_the_end(score))
    for rank in range(count):
        chords = harmonised(asked, tune, score, style == "choir", random if rank else None)
        gap = Gap(with_planned_symbols(score, asked, chords) if chords else score, every)
        written = (
            _for_choir(gap, tune, random)
            if style == "choir"
            else _for_piano(gap, tune, controls, rank, random)
        )
        takes.append(Take(written, whole, chords=sounding_chords(written)))
    return takes


def _tunes_staff(score: Score) -> StaffId:
    staves = {(n.part, n.staff) for measure in score.measures for n in measure.notes if n.pitch}
    if len(staves) != 1:
        finding = f"a tune to accompany is on one staff, and this has notes on {len(staves)}:"
        advice = "take one part out with render, or rewrite one hand"
        raise InputError(Advised.on("not a tune", finding, advice))
    return staves.pop()


def _under(tune: Sequence[EncodedBar], line: int, added: Sequence[int] = ()) -> list[NewBar]:
    """Bars in which the tune is given as this line."""
    bars = []
    for bar in tune:
        events, given = [e._replace(line=line) for e in bar.events], bool(bar.events) << line
        lines, plan = given | bits(added), bar.plan
        bars.append(
            NewBar(
                bar.span, bar.aim, lines, lines, given, events, source=plan.source, move=plan.move
            )
        )
    return bars


def _patterned(
    bars: Sequence[NewBar], patterns: Sequence[Events], keeps_outline: bool
) -> list[NewBar]:
    result = []
    for bar, events in zip(bars, patterns, strict=True):
        lines = bar.given | bits([event.line for event in events])
        pattern = in_order(events)
        result.append(
            replace(bar, needed=lines, allowed=lines, pattern=pattern, keeps_outline=keeps_outline)
        )
    return result


def _for_piano(
    gap: Gap, tune: ReadPassage, controls: Controls, rank: int, random: np.random.Generator
) -> Score:
    part, _ = staff = tune.ensemble.staves[SOLO]
    if gap.score.parts[part].staves > 1 and staff[1] == 1:
        ensemble, line, hands = keyboard(staff, (part, 2)), SOPRANO, 1
        gap, staves = replace(gap, score=cleared(gap.score, gap.measures, [(part, 2)])), [(part, 2)]
    else:
        staves = [(len(gap.score.parts), 1), (len(gap.score.parts), 2)]
        ensemble = Ensemble({SOLO: staff} | keyboard(staves[0], staves[1]).staves, "song")
        gap, line, hands = with_part(gap, Part()), SOLO, 2
    bars = obeying_symbols(_under(tune.bars, line), gap.score, to_the_end=True)
    like = texture_of(controls.like) if controls.like else None
    tempo = closing_tempo(gap.score.measures[:2])
    patterns: dict[Metre, Pattern] = {}
    for metre in {bar.span.metre for bar in bars}:
        usual = usual_patterns(metre, tempo, hands)
        patterns[metre] = pattern_like(like, metre, hands) if like else usual[rank % len(usual)]
    events = [_under_chords(bar, patterns[bar.span.metre], bar is bars[-1]) for bar in bars]
    limits = _limits(ensemble, tune)
    ranges = _PIANO_RANGES if hands == 2 else {BASS: _LEFT_HAND_RANGE}
    if like:
        ranges = {n: (low - 7, high + 7) for n, (low, high) in ranges.items()}
    limits = replace(
        limits, ranges={**limits.ranges, **ranges}, chord_sizes=dict.fromkeys(limits.ranges, 4)
    )
    task = _task(_patterned(bars, events, keeps_outline=True), tune, ensemble, limits)
    return notated(
        gap, ensemble, staves, task.bars, realise_in_step(task, random), keeps_clefs=True
    )


def _under_chords(bar: NewBar, pattern: Pattern, is_last: bool) -> Events:
    """The pattern, wherever there is a chord."""
    events = in_bar(pattern, bar.span, [position for position, _ in bar.symbols], is_last)

    def is_chorded(position: int) -> bool:
        return next((bool(chord) for at, chord in reversed(bar.symbols) if at <= position), False)

    if not any(event.pitch and is_chorded(event.position) for event in events):
        return []
    return [*dict.fromkeys(e if is_chorded(e.position) else e._replace(pitch=0) for e in events)]


def _for_choir(gap: Gap, tune: ReadPassage, random: np.random.Generator) -> Score:
    """A tune that is too low to have three voices under it gets a soprano, who sings it higher."""
    sung = tune.ensemble.staves[SOLO]
    pitches = [note.pitch for bar in tune.bars for note in outer_notes(bar.events, SOLO)]
    rise = 12 * max(ceil((_LOWEST_MIDDLE - median(pitches)) / 12), 0)
    tune, added = _raised(tune, rise), ({SOPRANO: _SOPRANO} if rise else {}) | _VOICES
    staves = {SOPRANO: sung}
    for line, (part, clef) in added.items():
        staves[line], gap = (len(gap.score.parts), 1), with_part(gap, part, [clef])
    ensemble = Ensemble(staves, "choir")
    bars = obeying_symbols(_under(tune.bars, SOPRANO), gap.score, to_the_end=True)
    limits = _limits(ensemble, tune)
    lowest = min(pitches) + rise
    # Under a low tune, the alto must go lower than is usual.
    ranges = CHOIR_RANGES | {ALTO: (min(CHOIR_RANGES[ALTO][0], lowest - 2), CHOIR_RANGES[ALTO][1])}
    limits = replace(limits, ranges={**limits.ranges, **ranges}, is_keyboard=False)
    bars = _patterned(
        bars,
        [_in_the_tunes_rhythm(bar, _syllables(gap.score, bar)) for bar in bars],
        keeps_outline=False,
    )
    task, new_staves = _task(bars, tune, ensemble, limits), [staves[line] for line in added]
    written = [replace(bar, given=0) if rise else bar for bar in realise_in_step(task, random)]
    score = notated(gap, ensemble, new_staves, task.bars, written, keeps_clefs=True)
    measures = list(score.measures)
    for index, measure in enumerate(score.measures):
        for staff in new_staves:
            measures[index] = with_words(measures[index], staff, measure, sung)
    return replace(score, measures=tuple(measures))


def _raised(tune: ReadPassage, semitones: int) -> ReadPassage:
    bars = [
        replace(bar, events=[e._replace(pitch=e.pitch and e.pitch + semitones) for e in bar.events])
        for bar in tune.bars
    ]
    return replace(tune, bars=bars)


def _syllables(score: Score, bar: NewBar) -> set[int]:
    """The positions at which the choir sings anew: with each syllable, or else on each beat."""
    measure, lead_in = score.measures[bar.span.measure], score.lead_in(bar.span.measure)
    onsets = [note.onset + lead_in for note in measure.notes if note.lyric or note.verses]
    return set(map(in_ticks, onsets or measure.metre.beats))


def _in_the_tunes_rhythm(bar: NewBar, syllables: set[int]) -> Events:
    """The lower voices hold through the tune's other notes, and move with each change of chord."""
    changes = [position for position, _ in bar.symbols]
    events: list[Event] = []
    for event in sorted({event.position: event for event in reversed(bar.events)}.values()):
        inner = [at for at in changes if event.position < at < event.position + event.ticks]
        edges = [event.position, *(inner if event.pitch else ()), event.position + event.ticks]
        for at, end in pairwise(edges):
            is_held = (
                event.pitch and events and events[-1].pitch and at not in {*syllables, *changes}
            )
            if is_held and end - events[-1].position <= LONGEST_EVENT:
                events[-1] = events[-1]._replace(ticks=end - events[-1].position)
            else:
                is_tied = event.is_tied and at == event.position
                events.append(event._replace(position=at, ticks=end - at, is_tied=is_tied, touch=0))
    return [event._replace(line=line) for event in events for line in _VOICES]


def _limits(ensemble: Ensemble, tune: ReadPassage) -> Limits:
    limits = limits_of(ensemble, [], tune.home, is_busier=False, is_wider=False)
    return replace(limits, touches=frozenset([0]), prints_chords=True)


def _task(bars: Sequence[NewBar], tune: ReadPassage, ensemble: Ensemble, limits: Limits) -> Task:
    return Task([], bars, [], tune.home, Style(TEXTURES.index(ensemble.texture)), limits, _CAREFUL)
