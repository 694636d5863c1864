"""New bars after a score's last note, or from nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from continuation.controls import Controls
from continuation.encoding.ensemble import Ensemble, keyboard
from continuation.encoding.events import BASS, SOLO, SOPRANO, TOUCHES, bits
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import FURTHEST_SOURCE, key_code, slot_ranges
from continuation.encoding.style import Aim, PhraseEnd, aimed, tempo_class
from continuation.planning import phrasing
from continuation.task import NewBar, Task
from continuation.writing import steering
from continuation.writing.directions import with_levels, with_signature
from continuation.writing.habits import RECENT, limits_of, lines_of
from continuation.writing.joining import Gap, last_sounding, with_part
from continuation.writing.patterns import (
    NO_PATTERN,
    Pattern,
    in_bar,
    named_pattern,
    pattern_like,
    usual_patterns,
)
from continuation.writing.reading import HEARD_BARS, ReadPassage, has_fermata, read_passage
from continuation.writing.realising import realise
from continuation.writing.symbols import obeying_symbols, symbols_in
from continuation.writing.takes import Take, take_of, with_last_notes_marked
from continuation.writing.ties import tied_from_before
from xunpu.errors import InputError
from xunpu.notation.rhythm import GRID
from xunpu.score import Key, Part, Score
from xunpu.score.marks import closing_tempo

_THEME_PHRASE = 4  # bars
_THEME_CHORD = 1.5  # the most bars for which a theme keeps one root
_PATTERNS = {
    "nocturne": "open", "study": "alberti", "minuet": "walking", "gavotte": "walking",
    "sarabande": "walking",
}  # fmt: skip
_DOTTED = ("march", "mazurka", "polonaise", "polka", "rag", "nocturne", "study")  # need sixteenths
_SIMPLE_RANGES = {SOPRANO: (60, 86), BASS: (36, 65)}  # of a piece from nothing


@dataclass(frozen=True)
class SectionGoal:
    """What is asked of new bars beyond the controls."""

    is_theme: bool = False  # stated, varied and closed, from ideas of its own
    key: Key | None = None  # throughout, under the key signature that there is
    pattern: int | None = None  # the rank, among the usual ones, of the left hand's


def blank_reading(key: Key) -> ReadPassage:
    return ReadPassage(keyboard((0, 1), (0, 2)), key, [], [])


def reference_of(score: Score, controls: Controls) -> ReadPassage:
    last = last_sounding(score)
    measures = range(last)
    if controls.reference:
        measures = range(controls.reference.start - 1, min(controls.reference.stop - 1, last))
    if not measures:
        raise InputError("there are no pitched notes to go on from")
    return read_passage(score, measures[-HEARD_BARS:], controls)


def fill_ending(
    gap: Gap, reference: ReadPassage, controls: Controls, section: SectionGoal, count: int
) -> list[Take]:
    """Takes for a gap that nothing follows."""
    ensemble, home = reference.ensemble, reference.home
    goal = section.key or steering.goal_key(home, controls)
    if ensemble.is_reduction:
        gap = with_part(gap, Part())
    task, ends = _task(gap, reference, controls, section, goal)
    if controls.like and not _has_a_left_hand(ensemble):
        gap = replace(gap, score=gap.score.noting(NO_PATTERN))
    if controls.energy != "same" or controls.mood != "same":
        gap = with_levels(gap, task.bars, ensemble.staves.values())
    if goal != home and not section.key:
        arrival = next(bar.span.measure for bar in task.bars if bar.key == goal)
        gap = with_signature(gap, arrival, goal)
    parts = gap.score.parts
    staves = [
        (index, staff + 1) for index, part in enumerate(parts) for staff in range(part.staves)
    ]
    takes = []
    for bars in realise(task, count, np.random.default_rng(controls.seed)):
        if ensemble.texture == "choir" and any(has_fermata(bar.events) for bar in reference.bars):
            outer = [ensemble.lines_on(staff)[0] for staff in set(ensemble.staves.values())]
            for end in ends:
                bars[end] = with_last_notes_marked(bars[end], outer, TOUCHES.index("fermata"))
        takes.append(take_of(gap, task, ensemble, staves, bars))
    return takes


def _task(
    gap: Gap, reference: ReadPassage, controls: Controls, section: SectionGoal, goal: Key
) -> tuple[Task, list[int]]:
    """With the indices of the new bars that end phrases."""
    ensemble, before, score = reference.ensemble, reference.bars, gap.score
    needed, allowed = lines_of(ensemble, before)
    carried = before[-1].aim if before else Aim(tempo=tempo_class(closing_tempo(score.measures)))
    aim = Aim(tempo=carried.tempo, level=carried.level)
    bars = [NewBar(span, aim, needed, allowed) for span in gap.spans()]
    bars = obeying_symbols(bars, score, to_the_end=False)
    bars[0] = tied_from_before(bars[0], gap, before, ensemble, ensemble.staves.values())
    bars = _in_key(bars, reference, goal, section, is_modulation=bool(controls.to_key))
    before, bars, ends = _phrased(reference, bars, controls, section, goal)
    bars = steering.steered(bars, before, controls)
    if pattern := _pattern(controls, section, score, ensemble):
        bars = [_with_pattern(bar, pattern, bar is bars[-1]) for bar in bars]
    lean, energy = steering.lean_of(controls), steering.energy_of(controls)
    home = goal if goal.mode not in ("major", "minor") or not before else reference.home
    limits = limits_of(ensemble, before, goal, is_busier=lean > 0.1, is_wider=energy > 0)
    recent = score.measures[max(gap.measures.start - RECENT, 0) : gap.measures.stop]
    limits = replace(limits, prints_chords=any(map(symbols_in, recent)))
    if not controls.to_key:
        limits = replace(limits, avoided=steering.left_behind(reference.home, goal))
    if not before:
        sizes = {**limits.chord_sizes, SOPRANO: 1}
        limits = replace(limits, ranges={**limits.ranges, **_SIMPLE_RANGES}, chord_sizes=sizes)
        is_quick = controls.genre in _DOTTED or lean > 0 or bars[-1].span.last <= 2 * GRID
        limits = limits if is_quick else replace(limits, grid=GRID // 2, triplet_grid=GRID // 2)
    if section.is_theme:
        limits = replace(limits, longest_chord=_THEME_CHORD * bars[0].span.last)
    style = steering.style_of(ensemble.texture, controls, is_new_piece=not before)
    return Task(before, bars, (), home, style, limits, steering.freedom_of(controls)), ends


def _in_key(
    bars: list[NewBar], reference: ReadPassage, goal: Key, section: SectionGoal, is_modulation: bool
) -> list[NewBar]:
    """A new key is reached in the first half, and a new mode or section starts in it at once."""
    if goal == reference.home and not section.is_theme:
        return bars
    arrival = max(len(bars) // 2 - 1, 0) if is_modulation and reference.bars else 0
    return [replace(bar, key=goal) if index >= arrival else bar for index, bar in enumerate(bars)]


def _phrased(
    reference: ReadPassage, bars: list[NewBar], controls: Controls, section: SectionGoal, goal: Key
) -> tuple[list[EncodedBar], list[NewBar], list[int]]:
    """The reference and the new bars, aimed at the new phrase ends; and the indices of those."""
    before, home, old_ends = reference.bars, reference.home, reference.ends
    is_sung, upbeat = reference.ensemble.texture == "choir", int(bars[0].span.first > 0)
    is_free = not section.is_theme and goal == home and controls.similarity != "low"
    answers = is_free and phrasing.is_antecedent(before, home)
    is_period, is_closed = answers and not is_sung, controls.ending == "closed"
    whole = sum(not bar.span.first for bar in before)
    usual = _THEME_PHRASE if section.is_theme else phrasing.usual_length(old_ends, is_sung)
    if is_period:
        usual, old_ends = whole, [PhraseEnd(len(before) - 1, "HC", key_code(home, home))]
    lengths = phrasing.phrase_lengths(len(bars) - upbeat, usual)
    lengths[0] += upbeat
    ends = phrasing.ends_of(lengths, len(before), goal, home, is_closed, is_period)
    before, bars = _aimed_at([*old_ends, *ends], before, bars)
    if section.is_theme:
        bars = phrasing.opening_on_the_tonic(_as_a_theme(bars, lengths, upbeat), upbeat, goal)
    elif answers and not any(bar.symbols for bar in bars) and not steering.lean_of(controls):
        bars = phrasing.restating(bars, upbeat, min(whole, lengths[0]) // 2, whole + upbeat)
    if not section.is_theme and controls.similarity != "high":
        bars = _not_starting_over(bars, reference, lengths[0] if answers else 0, whole + upbeat)
    cadences = {end.bar - len(before): end.cadence for end in ends}
    bars = _with_cadences(bars, cadences, goal, is_sung, section.is_theme, answers)
    if section.is_theme and is_closed and not is_sung and len(bars[-1].symbols) < 2:
        bars[-1] = replace(bars[-1], last_attack=bars[-1].span.first)
    return before, bars, list(cadences)


def _aimed_at(
    ends: list[PhraseEnd], before: list[EncodedBar], bars: list[NewBar]
) -> tuple[list[EncodedBar], list[NewBar]]:
    aims = aimed([bar.aim for bar in before] + [bar.aim for bar in bars], ends)
    return (
        [replace(bar, aim=aim) for bar, aim in zip(before, aims, strict=False)],
        [replace(bar, aim=aim) for bar, aim in zip(bars, aims[len(before) :], strict=True)],
    )


def _with_cadences(
    bars: list[NewBar],
    cadences: dict[int, str],
    key: Key,
    is_sung: bool,
    is_theme: bool,
    answers: bool,
) -> list[NewBar]:
    """A hymn or a theme stops at each of them. Other music stops at the last alone, and but for
    an answer's, its inner cadences are left to the planner."""
    for index, cadence in cadences.items():
        stops = is_sung or is_theme or index == max(cadences)
        if stops or (answers and index == min(cadences)):
            is_late = is_sung and len(bars[index].span.metre.beats) == 4
            bars = phrasing.with_cadence(bars, index, key, cadence, is_late, stops)
    return bars


def _as_a_theme(bars: list[NewBar], lengths: Sequence[int], upbeat: int) -> list[NewBar]:
    """The second phrase and the last open as the first does, and nothing comes from before."""
    starts = np.cumsum([0, *lengths[:-1]]).tolist()
    for index, bar in enumerate(bars):
        older = frozenset(range(index + 1, FURTHEST_SOURCE + 1))
        # The first idea has two bars, and the phrase after a closed period is something new.
        is_new = index in (upbeat, upbeat + 1) or (index in starts[2:3] and len(starts) > 3)
        bar = replace(bar, barred_sources=older, source=0 if is_new else None)
        bars[index] = replace(
            bar, tied_in=bar.tied_in or {}, opens_on_the_beat=index in starts and not bar.tied_in
        )
    for start in {*starts[1:2], *starts[1:][-1:]}:
        if start <= FURTHEST_SOURCE and not any(bar.symbols for bar in bars):
            bars = phrasing.restating(bars, start, _THEME_PHRASE // 2, start - upbeat)
    return bars


def _not_starting_over(
    bars: list[NewBar], reference: ReadPassage, answer: int, answer_lag: int
) -> list[NewBar]:
    """After a theme has closed, in the reference or in an `answer` of so many new bars, the next
    two bars are not its opening."""
    first = len(reference.bars)
    opening = phrasing.opening_bars(reference.bars, reference.home)
    if answer:
        opening = {*range(first, first + 3), *range(first - answer_lag, first - answer_lag + 3)}
    for index in range(answer, min(answer + 2 + bool(bars[0].span.first), len(bars))):
        barred = frozenset(first + index - old for old in opening)
        bars[index] = replace(bars[index], barred_sources=barred)
    return bars


def _has_a_left_hand(ensemble: Ensemble) -> bool:
    return BASS in ensemble.staves and ensemble.texture not in ("choir", "ensemble")


def _pattern(
    controls: Controls, section: SectionGoal, score: Score, ensemble: Ensemble
) -> Pattern | None:
    metre = score.measures[-1].metre
    if not _has_a_left_hand(ensemble):
        return None
    if controls.like:
        return pattern_like(texture_of(controls.like), metre, 1 + (SOLO in ensemble.staves))
    if controls.genre:
        return named_pattern(_PATTERNS.get(controls.genre, "oom-pah"), metre)
    if section.pattern is None:
        return None
    if controls.density == "sparser" or steering.energy_of(controls) < 0:
        return named_pattern("walking", metre)
    usual = usual_patterns(metre, closing_tempo(score.measures), hands=1)
    return usual[section.pattern % len(usual)]


def texture_of(score: Score) -> list[EncodedBar]:
    return read_passage(score, range(min(last_sounding(score), HEARD_BARS))).bars


def _with_pattern(bar: NewBar, pattern: Pattern, is_last: bool) -> NewBar:
    if bar.span.first or bar.tied_in:
        return bar
    slots = list(zip(slot_ranges(bar.span), bar.chords, [(), *bar.chords], strict=False))
    changes = [at for at, _ in bar.symbols] or [
        s.start for s, now, before in slots if s and now and now != before
    ]
    others = bits([line for line in (SOLO, SOPRANO) if line not in pattern])
    events = in_bar(pattern, bar.span, changes, is_last)
    return replace(bar, pattern=events, allowed=bar.allowed & others | bits(list(pattern)))
