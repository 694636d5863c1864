"""Making room for new music: empty measures after a score's last note, or new parts beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from continuation.encoding.events import BarSpan, in_ticks, spans_of
from continuation.writing.symbols import symbols_in, with_chart
from structure import analyze, last_boundary
from xunpu.errors import InputError
from xunpu.notation.clefs import BASS, TREBLE
from xunpu.notation.rhythm import GRID
from xunpu.notation.staves import bar_rests
from xunpu.score import Clef, Key, Measure, Metre, Part, Score
from xunpu.score.concert import fifths_to_sounding, transposition_of

_ZERO = Fraction(0)


@dataclass(frozen=True)
class Gap:
    """A score, and the indices of the measures in it that are to be written."""

    score: Score
    measures: range
    filled: Fraction = _ZERO  # what the first of them holds already
    uncleared: Score | None = None  # with the notes that were taken out of them, if any were

    def transposition(self, part: int) -> tuple[int, int]:
        """Only notes tell it, and the gap may have held all of the part's."""
        return transposition_of(self.uncleared or self.score, part)

    def spans(self) -> list[BarSpan]:
        spans = [span for span in spans_of(self.score) if span.measure in self.measures]
        start = spans[0].start + in_ticks(self.filled)
        # A very long measure is several spans, and may be filled beyond the first.
        return [s._replace(first=max(s.first, start - s.downbeat)) for s in spans if s.end > start]


def last_sounding(score: Score) -> int:
    """How many measures there are up to the last with a note."""
    return max(
        (n for n, measure in enumerate(score.measures, 1) if not measure.is_silent), default=0
    )


def without_trailing_silence(score: Score) -> Score:
    """Empty bars at the end are dropped, but for those that have chord symbols to follow."""
    chorded = (n for n, measure in enumerate(score.measures, 1) if symbols_in(measure))
    return score.until(max([last_sounding(score), *chorded]))


def up_to_last_phrase_end(score: Score) -> Score:
    """The whole score, if chord symbols wait to be followed after its last note."""
    score = without_trailing_silence(score)
    if score.measures[-1].is_silent:
        return score
    return score.until(last_boundary(score, analyze(score)))


def check_metre(metre: Metre) -> None:
    if (metre.quarters * 8).denominator > 1:
        raise InputError(f"cannot write new bars in {metre}")


def blank_score(bars: int, metre: Metre, key: Key) -> Gap:
    check_metre(metre)
    measures = [
        Measure(f"new{n}", str(n), metre.quarters, metre, (key.signature,), mode=key.mode)
        for n in range(1, bars + 1)
    ]
    measures[-1] = replace(measures[-1], barline="light-heavy")
    return Gap(Score((Part(),), tuple(measures)), range(bars))


def unfilled(score: Score) -> Fraction:
    """The quarters that the last bar lacks."""
    last = score.measures[-1]
    return max(last.metre.quarters - last.length - score.lead_in(len(score.measures) - 1), _ZERO)


def extended(score: Score, bars: int, is_section: bool = False) -> Gap:
    """Room for so many bars after the last note, and for the rest of an unfinished bar.

    That rest is an upbeat of its own after a repeat or a jump, and for a new section.
    Empty bars that the score has there keep their marks, and any further ones stay.
    """
    count = last_sounding(score)
    *kept, last = score.measures[:count]
    waiting = score.measures[count:]
    check_metre(last.metre)
    missing = _ZERO if waiting else unfilled(score)
    missing = missing if (missing * GRID).denominator == 1 else _ZERO
    new = [replace(measure, notes=()) for measure in waiting[:bars]]
    new += blank_measures(score, bars - len(new))
    if len(waiting) <= bars:
        new = [
            replace(m, barline="") if m.barline == "light-heavy" and not m.repeat_times else m
            for m in new
        ]
        new[-1] = replace(new[-1], barline=new[-1].barline or "light-heavy")
    filled = _ZERO
    if missing and not (is_section or last.repeat_times or jumps_back(last)):
        new.insert(0, replace(last, length=last.length + missing, barline=""))
        filled = last.length
    else:
        kept.append(last if last.repeat_times or waiting else replace(last, barline="light-light"))
        if missing:
            new.insert(0, blank_upbeat(score))
    measures = (*kept, *new, *waiting[bars:])
    return Gap(replace(score, measures=measures), range(len(kept), len(kept) + len(new)), filled)


def blank_measures(score: Score, count: int) -> list[Measure]:
    """To follow the score's last."""
    last, first = score.measures[-1], len(score.measures)
    numbers = [int(m.number) for m in score.measures if m.number.isdecimal()] or [first]
    taken = {measure.id for measure in score.measures}
    while any(f"new{first + offset}" in taken for offset in range(count)):
        first += 1
    blank = Measure("", "", last.metre.quarters, last.metre, last.signatures, mode=last.mode)
    return [
        replace(
            blank,
            id=f"new{first + n}",
            number=str(numbers[-1] + n + 1),
            metre_printed=last.metre_printed,
        )
        for n in range(count)
    ]


def blank_upbeat(score: Score) -> Measure:
    """To make up the score's last bar."""
    (blank,) = blank_measures(score, 1)
    number = f"{score.measures[-1].number}a"
    return replace(blank, id=f"{blank.id}a", number=number, length=unfilled(score))


def silent_upbeat(score: Score) -> Measure:
    upbeat = blank_upbeat(score)
    rests = bar_rests(score, upbeat, range(len(score.parts)), like=score.measures[-1])
    return replace(upbeat, notes=rests)


def jumps_back(measure: Measure) -> bool:
    return any(d.kind == "jump" and d.text in ("dacapo", "dalsegno") for d in measure.directions)


def with_part(gap: Gap, part: Part, clefs: Sequence[Clef] = (TREBLE, BASS)) -> Gap:
    """With a new last part at concert pitch, which rests outside the gap."""
    score, index = gap.score, len(gap.score.parts)
    concert = max(number for number, old in enumerate(score.parts) if not old.is_drums)
    moved, measures = fifths_to_sounding(score, concert), []
    score = replace(score, parts=(*score.parts, part))
    opening = [replace(clef, part=index, staff=staff) for staff, clef in enumerate(clefs, 1)]
    for at, measure in enumerate(score.measures):
        silent = gap.filled * (at == gap.measures.start) if at in gap.measures else measure.length
        rests = (
            bar_rests(score, replace(measure, length=silent), [index], measure) if silent else ()
        )
        measures.append(
            replace(
                measure,
                signatures=(*measure.signatures, measure.signatures[concert] + moved),
                notes=(*measure.notes, *rests),
                clefs=(*measure.clefs, *([] if at else opening)),
            )
        )
    return replace(gap, score=replace(score, measures=tuple(measures)))


def with_chords(gap: Gap, chart: str) -> Gap:
    """With a chart, if there is one, over the gap's whole bars."""
    whole = gap.measures[1:] if gap.filled else gap.measures
    return replace(gap, score=with_chart(gap.score, whole, chart)) if chart else gap
