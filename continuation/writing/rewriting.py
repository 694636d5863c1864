"""Writing some bars anew, in all staves or only some, to fit what stands around them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from continuation.controls import MOST_WRITTEN_AROUND, USUAL_BARS, Controls, check_count
from continuation.encoding.ensemble import Ensemble
from continuation.encoding.events import (
    HANDS,
    REST,
    SOLO,
    SOPRANO,
    bits,
    lines_in,
    melody_line,
    outer_notes,
)
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import FURTHEST_SOURCE, key_code
from continuation.encoding.sources import sources_of
from continuation.encoding.style import Aim, PhraseEnd, aimed
from continuation.planning.phrasing import with_cadence
from continuation.task import Freedom, NewBar, Task
from continuation.writing import steering
from continuation.writing.continuing import texture_of
from continuation.writing.directions import with_levels, with_signature, with_tempo
from continuation.writing.habits import limits_of, lines_of
from continuation.writing.joining import Gap
from continuation.writing.patterns import NO_PATTERN, in_bar, pattern_like, usual_patterns
from continuation.writing.players import Hand, players
from continuation.writing.reading import HEARD_BARS, ReadPassage, read_passage
from continuation.writing.realising import realise
from continuation.writing.stitching import cleared, stitched
from continuation.writing.symbols import (
    is_charted_to_the_end,
    obeying_symbols,
    symbols_in,
    with_chart_inside,
)
from continuation.writing.takes import Take, take_of
from continuation.writing.ties import ending_on, tied_from_before, tied_on
from xunpu.errors import OptionError
from xunpu.score import Key, Score, StaffId
from xunpu.score.excerpts import excerpt
from xunpu.score.marks import closing_tempo

_BARS_AFTER = 8  # that are read, for the manner and the phrase's end
_FITTING = 0.7  # a temperature
_BARS_MET = 2  # of those, that a plan must lead into


def regenerate(controls: Controls, score: Score, count: int = 1) -> list[Take]:
    """`score` with its last `controls.bars` measures written anew, and all else as it was."""
    total, bars = len(score.measures), controls.bars or USUAL_BARS
    if bars >= total:
        raise OptionError(f"the score has {total} measures, and one must stay")
    return rewrite(controls, score, range(total - bars + 1, total + 1), count=count)


def rewrite(
    controls: Controls,
    score: Score,
    measures: range,
    hand: Hand | None = None,
    part: int | None = None,
    count: int = 1,
) -> list[Take]:
    """Alternatives for `measures`, in one hand, one part, or all; both count from 1.

    Every other note and mark stays, and chord symbols are obeyed. Raises `OptionError` for
    measures, a hand or a part that the score does not have.
    """
    check_count(count)
    total = len(score.measures)
    if not measures or measures.start < 1 or measures.stop > total + 1:
        raise OptionError(f"the measures to rewrite must lie from 1 to {total}")
    if len(measures) > MOST_WRITTEN_AROUND:
        raise OptionError(f"at most {MOST_WRITTEN_AROUND} bars can be rewritten at once")
    if controls.form:
        raise OptionError("a form is for new sections: give it to continue or compose")
    inside = range(measures.start - 1, measures.stop - 1)
    if controls.chords:
        score = with_chart_inside(score, inside, controls.chords)
    window = range(max(inside.start - HEARD_BARS, 0), min(inside.stop + _BARS_AFTER, total))
    ensemble, staves = players(excerpt(score, window.start, window.stop), hand, part)
    reading = read_passage(score, window, controls, ensemble, keeps_endings=True)
    gap = Gap(cleared(score, inside, staves), inside, uncleared=score)
    task = _task(score, gap, reading, staves, controls)
    gap = _with_directions(gap, task, staves, controls)
    gap = replace(gap, score=gap.score.noting(*_unheeded(gap, task, controls)))
    tied_out = tied_on(gap, task.after, ensemble, staves)
    takes = []
    old = [bar.events for bar in reading.bars if bar.span.measure in inside]
    for bars in realise(task, count, np.random.default_rng(controls.seed), unlike=old):
        bars[-1] = ending_on(bars[-1], tied_out)
        take = take_of(gap, task, ensemble, staves, bars)
        takes.append(replace(take, score=stitched(take.score, score, inside, staves)))
    return takes


def _unheeded(gap: Gap, task: Task, controls: Controls) -> Iterator[str]:
    if controls.like and not any(bar.pattern and bar.keeps_outline for bar in task.bars):
        yield NO_PATTERN
    if controls.ending == "open" and gap.measures.stop < len(gap.score.measures):
        yield "These bars lead into the next, so they were given no open ending."


def _task(
    score: Score, gap: Gap, reading: ReadPassage, staves: list[StaffId], controls: Controls
) -> Task:
    ensemble, inside = reading.ensemble, gap.measures
    lines = bits([line for line, staff in ensemble.staves.items() if staff in staves])
    ends_the_piece = inside.stop == len(score.measures)
    goal = steering.goal_key(reading.home, controls)
    bars = (
        _aimed_at_the_end(reading, goal, controls)
        if ends_the_piece
        else _aimed(reading, score, inside)
    )
    before = [bar for bar in bars if bar.span.measure < inside.start]
    old = [bar for bar in bars if bar.span.measure in inside]
    after = [bar for bar in bars if bar.span.measure >= inside.stop]
    if controls.reference:
        before = [bar for bar in before if bar.span.measure + 1 in controls.reference] or before
    around = [*after, *before] if before or after else old
    new = _new_bars(score, old, lines, *lines_of(ensemble, [*around, *old]), ensemble)
    new = _made_as_given(new, before, reading.home)
    has_symbols = any(symbols_in(score.measures[bar.span.measure]) for bar in reading.bars)
    new = obeying_symbols(new, score, not ends_the_piece and is_charted_to_the_end(score))
    new[0] = tied_from_before(new[0], gap, before, ensemble, staves)
    if not before:  # with nothing to go by, the models would often open with rests
        tune = outer_notes(old[0].events, melody_line(new[0].allowed))
        is_at_once = bool(tune) and tune[0].position == old[0].span.first
        new[0] = replace(new[0], opens_on_the_beat=is_at_once)
    held_on = bits(list(tied_on(gap, after, ensemble, staves)))
    new[-1] = replace(new[-1], needed=new[-1].needed | held_on)
    if goal != reading.home:
        new = [replace(bar, key=goal) for bar in new]
    if ends_the_piece:
        new = _closed(new, goal, controls, ensemble)
    new = _patterned(steering.steered(new, before or old, controls), around, score, controls)
    lean, energy = steering.lean_of(controls), steering.energy_of(controls)
    limits = limits_of(ensemble, [*around, *old], reading.home, lean > 0.1, energy > 0)
    return Task(
        before,
        new,
        list(takewhile(lambda bar: bar.events, after[:_BARS_MET])),
        reading.home,
        steering.style_of(ensemble.texture, controls, is_new_piece=False),
        replace(
            limits, prints_chords=has_symbols, avoided=steering.left_behind(reading.home, goal)
        ),
        _freedom(controls, is_enclosed=bool(after) or any(bar.given for bar in new)),
    )


def _freedom(controls: Controls, is_enclosed: bool) -> Freedom:
    """Music that stays asks for what fits it rather than for ideas, even if it is a restatement."""
    freedom = steering.freedom_of(controls)
    if not is_enclosed or controls.similarity == "low":
        return freedom
    most = 1.0 if freedom.most_restated else 0.0
    return replace(freedom, plan_temperature=_FITTING, temperature=_FITTING, most_restated=most)


def _aimed(reading: ReadPassage, score: Score, inside: range) -> list[EncodedBar]:
    """The silence of bars that are yet to be written is no sign that a phrase has ended."""
    if not all(score.measures[index].is_silent for index in inside):
        return reading.bars
    near = range(inside.start - 1, inside.stop)
    ends = [end for end in reading.ends if reading.bars[end.bar].span.measure not in near]
    aims = aimed([Aim(tempo=bar.aim.tempo, level=bar.aim.level) for bar in reading.bars], ends)
    return [replace(bar, aim=aim) for bar, aim in zip(reading.bars, aims, strict=True)]


def _aimed_at_the_end(reading: ReadPassage, goal: Key, controls: Controls) -> list[EncodedBar]:
    last = len(reading.bars) - 1
    cadence = "PAC" if controls.ending == "closed" else "HC"
    ends = [end for end in reading.ends if end.bar < last - 1]
    ends.append(PhraseEnd(last, cadence, key_code(goal, reading.home), "double bar"))
    aims = aimed([bar.aim for bar in reading.bars], ends)
    return [replace(bar, aim=aim) for bar, aim in zip(reading.bars, aims, strict=True)]


def _new_bars(
    score: Score,
    old: Sequence[EncodedBar],
    lines: int,
    needed: int,
    allowed: int,
    ensemble: Ensemble,
) -> list[NewBar]:
    """Lines with words keep their rhythm, so that the words still fit."""
    outer = bits([ensemble.lines_on(staff)[0] for staff in ensemble.staves.values()]) & lines
    is_all = lines == bits(list(ensemble.staves))
    needed, allowed = (needed, allowed & lines) if is_all else (outer, allowed & lines | outer)
    bars = []
    for bar in old:
        given = [event for event in bar.events if not lines >> event.line & 1]
        sung = {(n.part, n.staff) for n in score.measures[bar.span.measure].notes if n.lyric}
        has_words = any(ensemble.staves[event.line] in sung for event in bar.events)
        is_choir = ensemble.texture == "choir"
        pattern = [
            event
            for event in bar.events
            if lines >> event.line & 1
            and has_words
            and (is_choir or ensemble.staves[event.line] in sung)
        ]
        own = lines_in(given)
        bars.append(
            NewBar(
                *(bar.span, bar.aim, needed | own, allowed | own | lines_in(pattern), own, given),
                pattern=pattern,
                keeps_outline=False,
            )
        )
    return bars


def _made_as_given(bars: list[NewBar], before: Sequence[EncodedBar], home: Key) -> list[NewBar]:
    """Under a melody that stays, each bar is made from the one that its melody is like."""
    if not any(bar.given & bits([SOLO, SOPRANO]) for bar in bars):
        return bars
    every: Sequence[EncodedBar | NewBar] = [*before[-FURTHEST_SOURCE:], *bars]
    tunes = [outer_notes(bar.events, melody_line(lines_in(bar.events))) for bar in every]
    made = sources_of(tunes, [home] * len(tunes))[-len(bars) :]
    return [
        replace(bar, source=lag, move=move) for bar, (lag, move) in zip(bars, made, strict=True)
    ]


def _closed(bars: list[NewBar], goal: Key, controls: Controls, ensemble: Ensemble) -> list[NewBar]:
    """With a cadence, unless lines that stay have no room for one."""
    last, cadence = bars[-1], "PAC" if controls.ending == "closed" else "HC"
    stays = [event.pitch % 12 for event in last.events if event.pitch != REST]
    if last.given and (not stays or stays[-1] != goal.pitch_class or cadence == "HC"):
        return bars
    is_late = ensemble.texture == "choir" and len(last.span.metre.beats) == 4
    is_late = is_late if not last.given else stays[0] != goal.pitch_class
    return with_cadence(bars, len(bars) - 1, goal, cadence, is_late, stops=not last.pattern)


def _patterned(
    bars: list[NewBar], around: Sequence[EncodedBar], score: Score, controls: Controls
) -> list[NewBar]:
    """A left hand takes a pattern if it is asked to, or has nothing of its own to go by."""
    left = bits(HANDS[2])
    if not any(bar.allowed & ~bar.given & left for bar in bars):
        return bars
    metre = bars[-1].span.metre
    if controls.like:
        pattern = pattern_like(texture_of(controls.like), metre, hands=1)
    elif not any(bar.plan.lines & left for bar in around):
        pattern = usual_patterns(
            metre, closing_tempo(score.measures[: bars[0].span.measure + 1]), 1
        )[0]
    else:
        return bars
    return [
        bar
        if bar.span.first or bar.pattern or bar.tied_in or bar.span.metre != metre
        else replace(
            bar,
            pattern=in_bar(pattern, bar.span, [at for at, _ in bar.symbols], bool(bar.last_notes)),
            keeps_outline=True,
            needed=bar.needed & ~left,
            allowed=bar.allowed & ~left | bits(list(pattern)),
        )
        for bar in bars
    ]


def _with_directions(gap: Gap, task: Task, staves: Sequence[StaffId], controls: Controls) -> Gap:
    """Only bars that end the piece may change its tempo, level or key signature."""
    if gap.measures.stop < len(gap.score.measures):
        if controls.to_tempo:
            raise OptionError("only bars that end the piece can take a new tempo")
        return gap
    if controls.to_tempo:
        gap = replace(gap, score=with_tempo(gap.score, gap.measures.start, controls.to_tempo))
    if controls.energy != "same" or controls.mood != "same":
        gap = with_levels(gap, task.bars, staves)
    goal = steering.goal_key(task.home, controls)
    is_all = not any(bar.given for bar in task.bars)
    return with_signature(gap, gap.measures.start, goal) if goal != task.home and is_all else gap
