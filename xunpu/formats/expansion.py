"""Making a score play in the order that its file spells out, section by section.

The score model knows only repeat signs and jumps. They are added where they can say the order,
and otherwise the bars are written out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from xunpu import limits
from xunpu.formats.bars import with_ids
from xunpu.formats.signs import MOST_PASSES
from xunpu.score import Clef, Direction, Measure, Score
from xunpu.score.model import numbered
from xunpu.score.repeats import jump_in, playing_order

_ZERO = Fraction(0)
_LEAPS_TRIED = 12  # as the da capo, from the last one back


def section_bars(starts: dict[int, str], count: int) -> dict[str, range]:
    """The bars of each section, from the names at their first bars; "" is what precedes them."""
    bars = {"": range(min(starts, default=count))}
    for start, stop in pairwise([*sorted(starts), count]):
        known = bars.setdefault(starts[start], range(start, stop))
        if known.stop == start:  # the name was only said again
            bars[starts[start]] = range(known.start, stop)
    return bars


def played_in(score: Score, order: list[int]) -> Score:
    """`order` has an index for each measure that is played."""
    limits.check(len(order), limits.MEASURES, "measures to play")
    # Lists often leave a da capo to the words that ask for it.
    if order in (playing_order(score.measures), playing_order(_without_jumps(score.measures))):
        return score
    if len(set(order)) < len(score.measures):
        return score.noting("Its list of sections leaves bars out, so it is played as written.")
    for measures in _ways_to_sign(score.measures, order):
        if playing_order(measures) == order:
            return replace(score, measures=tuple(measures))
    limits.check(sum(len(score.measures[index].notes) for index in order), limits.NOTES, "notes")
    return replace(score, measures=with_ids(numbered(_written_out(score.measures, order)))).noting(
        "No repeat signs give the order of its sections, so they are written out in that order."
    )


def _ways_to_sign(measures: Sequence[Measure], order: list[int]) -> Iterator[list[Measure]]:
    """Guesses, those that change least of the notation first."""
    yield _with_repeats(measures, order)
    leaps = [step for step in range(1, len(order)) if order[step] <= order[step - 1]]
    for step in leaps[::-1][:_LEAPS_TRIED]:
        source = order[step - 1]
        coda = next((s for s in range(step, len(order)) if order[s] > source), len(order))
        for signed in list(measures), _with_repeats(measures, order[:step], order[coda:]):
            _add_jump(signed, source, "dalsegno" if order[step] else "dacapo")
            if order[step]:
                _add_jump(signed, order[step], "segno")
            if order[coda - 1] != source:
                _add_jump(signed, order[coda - 1], "tocoda" if order[coda:] else "fine")
                if order[coda:]:
                    _add_jump(signed, order[coda], "coda")
            yield signed
            yield [replace(bar, repeats_after_jump=bool(bar.repeat_times)) for bar in signed]


def _add_jump(measures: list[Measure], index: int, jump: str) -> None:
    measure = measures[index]
    if not any((d.kind, d.text) == ("jump", jump) for d in measure.directions):
        onset = _ZERO if jump in ("segno", "coda") else measure.length
        sign = Direction(onset, "jump", jump, printed=False)
        measures[index] = replace(measure, directions=(*measure.directions, sign))


def _with_repeats(measures: Sequence[Measure], *runs: list[int]) -> list[Measure]:
    """Each leap back is a repeat, and each leap forward skips an ending."""
    steps = [step for run in runs for step in pairwise(run)]
    returns = Counter(here for here, after in steps if after <= here)
    starts = {after for here, after in steps if after <= here}
    forks = {here for here, after in steps if after > here + 1}
    visits = Counter(here for here, _ in steps if here in forks)
    passes: Counter[int] = Counter()
    endings: dict[int, tuple[int, ...]] = defaultdict(tuple)
    this_pass = 0
    for here, after in steps:
        if here in forks:
            passes[here] += 1
            this_pass = passes[here]
        if after <= here:
            this_pass = 0
        if this_pass:
            endings[after] += (this_pass,)
        if here in forks and this_pass == visits[here]:
            this_pass = 0  # the last ending leads on, and one bar of bracket is enough
    return [
        replace(
            measure,
            repeat_start=index in starts and (index > 0 or measure.repeat_start),
            repeat_times=min(returns[index] + 1, MOST_PASSES) if index in returns else 0,
            ending=endings[index],
        )
        for index, measure in enumerate(measures)
    ]


def _without_jumps(measures: Sequence[Measure]) -> list[Measure]:
    def stays(direction: Direction) -> bool:
        is_worded_jump = direction.kind == "words" and jump_in(direction.text)
        return direction.kind != "jump" and not is_worded_jump

    return [replace(m, directions=tuple(filter(stays, m.directions))) for m in measures]


def _written_out(measures: Sequence[Measure], order: list[int]) -> list[Measure]:
    """After each leap, the clefs and the tempo of the place it lands on are stated again."""
    measures, in_force = _without_jumps(measures), list(_in_force(measures))
    result: list[Measure] = []
    for before, index in pairwise([-1, *order]):
        measure = measures[index]
        stated = {_subject(s) for s in _lasting_signs(measure) if not s.onset}
        restated = [
            sign
            for subject, sign in in_force[index].items()
            if subject not in stated and in_force[before + 1].get(subject) != sign
        ]
        directions = (d for d in (*restated, *measure.directions) if isinstance(d, Direction))
        is_last = len(result) == len(order) - 1
        style = "light-light" if measure.barline == "light-heavy" else measure.barline
        result.append(
            replace(
                measure,
                directions=tuple(directions),
                clefs=tuple(c for c in (*restated, *measure.clefs) if isinstance(c, Clef)),
                barline="light-heavy" if is_last else style,
                repeat_start=False,
                repeat_times=0,
                ending=(),
            )
        )
    return result


def _lasting_signs(measure: Measure) -> list[Clef | Direction]:
    return [*measure.clefs, *(d for d in measure.directions if d.kind == "tempo")]


def _subject(sign: Clef | Direction) -> object:
    return (sign.part, sign.staff) if isinstance(sign, Clef) else sign.kind


def _in_force(measures: Sequence[Measure]) -> Iterator[dict[object, Clef | Direction]]:
    """The clefs and the tempo before each measure, and after the last."""
    signs: dict[object, Clef | Direction] = {}
    yield signs
    for measure in measures:
        signs = signs | {_subject(s): replace(s, onset=_ZERO) for s in _lasting_signs(measure)}
        yield signs
