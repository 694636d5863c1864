"""Pieces in a form: each new letter is a theme in a key of its own, and an old one returns."""

from dataclasses import replace
from fractions import Fraction

from continuation.controls import USUAL_BARS, Controls
from continuation.planning.phrasing import ends_on_the_tonic
from continuation.writing.continuing import SectionGoal, fill_ending, reference_of
from continuation.writing.directions import saying, with_join
from continuation.writing.joining import blank_measures, extended, last_sounding, with_chords
from continuation.writing.rewriting import rewrite
from continuation.writing.takes import Take
from xunpu.errors import OptionError
from xunpu.score import Direction, Key, Measure, Score
from xunpu.score.excerpts import first_endings

_ZERO = Fraction(0)
SHORTEST_SECTION = 4  # bars
_CADENCE_BARS = 2
# The keys of B, C and D in a major and in a minor piece: fifths from the tonic, and the mode.
_CONTRASTS = {
    False: ((1, "major"), (3, "minor"), (-1, "major")),
    True: ((-3, "major"), (1, "minor"), (-4, "major")),
}


def section_lengths(form: str, bars: int | None, first: int | None) -> dict[str, int]:
    """The bars of each letter's section, if `bars` are to be new in all.

    `first` is the length of an A that is there already.
    """
    if bars is None:
        return dict.fromkeys(form, min(first or USUAL_BARS, 2 * USUAL_BARS)) | (
            {"A": first} if first else {}
        )
    returning = first * (form.count("A") - 1) if first else 0
    sharing = [letter for letter in form if not (first and letter == "A")]
    each, left = divmod(bars - returning, len(sharing) or 1)
    if (sharing and each < SHORTEST_SECTION) or left or (not sharing and each):
        count = returning + len(sharing) * USUAL_BARS
        raise OptionError(f"{bars} bars don't divide into the sections of {form}; {count} would")
    return dict.fromkeys(form, each) | ({"A": first} if first else {})


def in_form(opening: Take, lengths: dict[str, int], controls: Controls) -> Take:
    """`opening` is the first A; the result counts its bars as new if it does.

    `controls.chords` are for B.
    """
    score, count = opening.score.until(last_sounding(opening.score)), opening.bars
    chords = opening.chords
    first = reference_of(score, controls)
    is_closed = ends_on_the_tonic(first.bars, first.home)
    sections = {"A": range(len(score.measures))}
    score = _marked(score, 0, "A")
    for place, letter in enumerate(controls.form[1:], 1):
        is_last = place == len(controls.form) - 1
        own = replace(
            controls, form="", key=first.home, to_tempo=None, reference=None,
            chords=controls.chords if letter == "B" and letter not in sections else "",
            seed=controls.seed * len(controls.form) + place,
            ending=controls.ending if is_last else "closed",
        )  # fmt: skip
        start = len(score.measures)
        if letter in sections:
            score = _returning(score, sections[letter], letter)
            is_to_close = is_last or controls.form[place + 1] != letter
            if letter == "A" and is_to_close and (not is_closed or own.ending == "open"):
                closing = range(len(score.measures) - _CADENCE_BARS + 1, len(score.measures) + 1)
                closed = rewrite(replace(own, mood="same", energy="same"), score, closing)[0]
                score, chords = closed.score, chords + closed.chords
        else:
            upbeat = score.measures[0].length if score.lead_in(0) and not is_last else _ZERO
            new = _contrasting(
                score, lengths[letter], letter, first.home, own, upbeat, is_last, bool(opening.bars)
            )
            score, chords = new.score, chords + new.chords
            sections[letter] = range(start, len(score.measures))
        count += lengths[letter]
    return Take(score, count, chords=chords)


def _marked(score: Score, index: int, letter: str) -> Score:
    if any(d.kind == "rehearsal" for d in score.measures[index].directions):
        return score
    return saying(score, index, Direction(_ZERO, "rehearsal", letter))


def _contrasting(
    score: Score,
    bars: int,
    letter: str,
    home: Key,
    controls: Controls,
    upbeat: Fraction,
    is_last: bool,
    is_all_new: bool,
) -> Take:
    """A section that leaves room for `upbeat` at its end. The last must close at home, and so
    differs in its motion alone, as does one whose chords are given."""
    rank = (ord(letter) - ord("B")) % len(_CONTRASTS[False])
    fifths, mode = _CONTRASTS[home.is_minor][rank]
    is_tonal = home.mode in ("major", "minor")
    key = Key(home.tonic + fifths, mode) if is_tonal and not (is_last or controls.chords) else home
    if key == home and controls.density == "same":
        controls = replace(controls, density="denser" if rank % 2 == 0 else "sparser")
    controls = replace(controls, mood="same", energy="same", to_key=None)
    reference, gap = reference_of(score, controls), extended(score, bars)
    measures = list(gap.score.measures)
    measures[-1] = replace(measures[-1], length=measures[-1].length - upbeat)
    gap = replace(gap, score=replace(gap.score, measures=tuple(measures)))
    gap = with_join(with_chords(gap, controls.chords), letter, controls)
    section = SectionGoal(is_theme=True, key=key, pattern=1 + rank if is_all_new else None)
    return fill_ending(gap, reference, controls, section, 1)[0]


def _returning(score: Score, section: range, letter: str) -> Score:
    """With a copy of a section after its end, less repeats, and with an upbeat if one fits."""
    *kept, last = score.measures
    leading_back = first_endings(score.measures)
    copied = [score.measures[i] for i in section if i not in leading_back]
    missing = last.metre.quarters - last.length
    if score.lead_in(section.start) and copied[0].length != missing:
        copied = copied[1:]
    blanks, clefs = iter(blank_measures(score, len(copied))), score.closing_clefs()
    new = [_copy(measure, next(blanks)) for measure in copied]
    if missing == new[0].length:
        numbers = [f"{last.number}a", *(measure.number for measure in new)]
        new = [replace(m, number=number) for m, number in zip(new, numbers, strict=False)]
    opening = score.until(section.start + 1).closing_clefs() | {
        (c.part, c.staff): c for c in score.measures[section.start].clefs if not c.onset
    }
    changes = [
        replace(clef, onset=_ZERO)
        for staff, clef in opening.items()
        if replace(clef, onset=_ZERO) != replace(clefs[staff], onset=_ZERO)
    ]
    new[0] = replace(new[0], clefs=(*changes, *(clef for clef in new[0].clefs if clef.onset)))
    new[-1] = replace(new[-1], barline="light-heavy")
    last = last if last.repeat_times else replace(last, barline="light-light")
    return _marked(replace(score, measures=(*kept, last, *new)), len(score.measures), letter)


def _copy(measure: Measure, blank: Measure) -> Measure:
    notes = (replace(note, id=f"{blank.id}.{index}") for index, note in enumerate(measure.notes))
    said = (
        d
        for d in measure.directions
        if d.kind not in ("rehearsal", "jump", "tempo") and not d.is_analysis
    )
    return replace(
        measure,
        id=blank.id,
        number=blank.number,
        notes=tuple(notes),
        directions=tuple(said),
        barline="",
        repeat_start=False,
        repeat_times=0,
        ending=(),
        new_system=False,
    )
