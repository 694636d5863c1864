"""An ABC file's first tune to `Score`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from xunpu import limits
from xunpu.errors import InputError
from xunpu.formats.abc.fields import read_order
from xunpu.formats.abc.layout import lay_out
from xunpu.formats.abc.measures import measures_of
from xunpu.formats.abc.repeats import with_repeat_starts, with_whole_endings
from xunpu.formats.abc.tune import TuneReader
from xunpu.formats.abc.tunebook import first_tune
from xunpu.formats.bars import notice_of, with_ids, with_worded_jumps
from xunpu.formats.expansion import played_in, section_bars
from xunpu.formats.verses import with_words_joined
from xunpu.score import Measure, Score
from xunpu.score.model import numbered
from xunpu.score.repeats import playing_order


def read_abc(text: str) -> Score:
    written = first_tune(text)
    tune = TuneReader(written.lines)
    if not tune.voices:
        raise InputError("its tune has no notes")
    parts, seats = lay_out(tune.voices, tune.layout)
    measures, uneven = measures_of(parts, seats)
    directions = dict.fromkeys((*tune.opening, *measures[0].directions))
    measures[0] = replace(measures[0], directions=tuple(directions))
    order = read_order(tune.order)
    sections = {
        index: label[0]
        for index, label in tune.sections.items()
        if index < len(measures) and re.match(r"[A-Z]\b", label)
    }
    measures = with_repeat_starts(with_whole_endings(measures), set(sections) if order else set())
    measures = list(numbered(with_words_joined(with_worded_jumps(measures))))
    carried = (measures[index].number for index in tune.shared.carried_accidentals)
    supplied = (measures[index].number for index in tune.shared.supplied_barlines)
    score = Score(tuple(parts), with_ids(measures), tune.title, tune.composer).noting(
        *written.notices,
        *dict.fromkeys(tune.notices),
        *notice_of("Left out", tune.shared.left_out),
        *notice_of("Full bars that end with their line, and were given a barline", supplied),
        *notice_of("Bars that do not fit their metre", _misfits(measures)),
        *notice_of("Bars whose voices differ in length", (measures[i].number for i in uneven)),
        *notice_of(
            "Bars where an accidental also alters another octave, as it does in ABC unless the "
            "file says %%propagate-accidentals octave",
            carried,
        ),
    )
    if not order or not sections:
        return score
    bars = section_bars(sections, len(measures))
    if not set(order) <= set(bars):
        return score.noting(
            f"P:{tune.order} names a part that the tune lacks, and is not followed."
        )
    return played_in(score, _bars_in_order(measures, bars, order))


def _bars_in_order(measures: Sequence[Measure], bars: dict[str, range], order: str) -> list[int]:
    """A part takes its own repeats, unless its endings are one for each time that it is played."""
    played: list[int] = []
    times: Counter[str] = Counter()
    for name in ("", *order):
        times[name] += 1
        part = [measures[index] for index in bars[name]]
        endings = max((number for measure in part for number in measure.ending), default=0)
        has_repeats = any(measure.repeat_times for measure in part)
        if endings == order.count(name) > 2 or (endings and not has_repeats):
            this_pass = (times[name] - 1) % endings + 1
            own = [i for i, bar in enumerate(part) if not bar.ending or this_pass in bar.ending]
        else:
            own = playing_order(part)
        played += [bars[name][index] for index in own]
        limits.check(len(played), limits.MEASURES, "measures to play")
    return played


def _misfits(measures: Sequence[Measure]) -> list[str]:
    """Bars that are too long, and short ones that neither open nor close a section."""
    numbers = []
    for index, measure in enumerate(measures):
        around = measures[max(index - 1, 0) : index + 2]
        is_at_edge = len(around) < 3 or any(
            bar.barline or bar.repeat_times or following.repeat_start
            for bar, following in pairwise(around)
        )
        missing = measure.metre.quarters - measure.length
        is_split = any(other.length == missing for other in around if other is not measure)
        if measure.metre_printed and (missing < 0 or (missing and not is_at_edge and not is_split)):
            numbers.append(measure.number)
    return numbers
