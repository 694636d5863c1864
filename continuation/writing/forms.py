"""Pieces in a form: each new letter is a theme in a key of its own, and an old one returns."""

from dataclasses import replace
from fractions import Fraction

from continuation.controls import USUAL_BARS, Controls
from continuation.planning.phrasing import ends_on_the_tonic
from continuation.writing.continuing import SectionGoal, fill_ending, reference_of
from continuation.writing.directions import saying, with_join, with_tempo
from continuation.writing.joining import (
    blank_measures,
    blank_upbeat,
    extended,
    last_sounding,
    silent_upbeat,
    unfilled,
    with_chords,
)
from continuation.writing.rewriting import rewrite
from continuation.writing.takes import Take
from xunpu.errors import OptionError
from xunpu.score import Clef, Direction, Key, Measure, Score
from xunpu.score.excerpts import excerpt, first_endings
from xunpu.score.marks import tempo_changes
from xunpu.score.repeats import jump_in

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


def bars_in_a_return(score: Score) -> int:
    """The whole bars that there are when the score comes again, straight through."""
    played = set(range(len(score.measures))) - first_endings(score.measures)
    return sum(not score.lead_in(index) for index in played)


def in_form(opening: Take, lengths: dict[str, int], controls: Controls) -> Take:
    """`opening` is the first A; the result counts its bars as new if it does.

    Of `controls`, the chords are for B, and the tempo for all that follows the opening. The keys
    and levels are the form's.
    """
    score, count = opening.score.until(last_sounding(opening.score)), opening.bars
    form, chords = controls.form, opening.chords
    first = reference_of(score, replace(controls, reference=None))
    is_closed = ends_on_the_tonic(first.bars, first.home)
    varies_its_tempo = any(map(tempo_changes, score.measures[1:])) and not controls.to_tempo
    plain = replace(
        controls, form="", key=first.home, to_key=None, to_tempo=None, mood="same", energy="same"
    )
    sections = {"A": range(len(score.measures))}
    score = _marked(score, 0, "A")
    for place, letter in enumerate(form[1:], 1):
        following, start = form[place + 1 : place + 2], len(score.measures)
        own = replace(
            plain,
            chords=controls.chords if letter == "B" and letter not in sections else "",
            seed=controls.seed * len(form) + place,
            ending="closed" if following else controls.ending,
        )
        if letter in sections:
            score = _returning(score, sections[letter], letter, varies_its_tempo)
        else:
            goal = _goal(letter, first.home, own, letter == form[-1], bool(opening.bars))
            room = _room_for(following, letter, score, sections)
            new = _contrasting(score, lengths[letter], letter, goal, own, room)
            score, chords = new.score, chords + new.chords
            sections[letter] = range(start, len(score.measures))
        if place == 1 and controls.to_tempo:
            score = with_tempo(score, start, controls.to_tempo)
        is_left_open = letter == "A" and following != "A" and not is_closed
        if sections[letter].start < start and (is_left_open or own.ending == "open"):
            closing = range(len(score.measures) - _CADENCE_BARS + 1, len(score.measures) + 1)
            closed = rewrite(replace(own, reference=None), score, closing)[0]
            score, chords = closed.score, chords + closed.chords
        count += lengths[letter]
    return Take(replace(score, notices=tuple(dict.fromkeys(score.notices))), count, chords=chords)


def _marked(score: Score, index: int, letter: str) -> Score:
    if any(d.kind == "rehearsal" for d in score.measures[index].directions):
        return score
    return saying(score, index, Direction(_ZERO, "rehearsal", letter))


def _rank(letter: str) -> int:
    return (ord(letter) - ord("B")) % len(_CONTRASTS[False])


def _goal(
    letter: str, home: Key, controls: Controls, ends_the_form: bool, is_all_new: bool
) -> SectionGoal:
    """The section that ends the form stays at home, as does one whose chords are given."""
    fifths, mode = _CONTRASTS[home.is_minor][_rank(letter)]
    stays = ends_the_form or controls.chords or home.mode not in ("major", "minor")
    key = home if stays else Key(home.tonic + fifths, mode)
    return SectionGoal(is_theme=True, key=key, pattern=1 + _rank(letter) if is_all_new else None)


def _room_for(following: str, letter: str, score: Score, sections: dict[str, range]) -> Fraction:
    """What a new section leaves of its last bar for the next one's upbeat; a new one's is A's."""
    if not following:
        return _ZERO
    if following == letter:
        return unfilled(score)
    start = sections.get(following, sections["A"]).start
    return score.measures[start].length if score.lead_in(start) else _ZERO


def _contrasting(
    score: Score, bars: int, letter: str, goal: SectionGoal, controls: Controls, room: Fraction
) -> Take:
    """A section that leaves `room` in its last bar. In the home key, its motion sets it apart."""
    if goal.key == controls.key and controls.density == "same":
        controls = replace(controls, density="sparser" if _rank(letter) % 2 else "denser")
    reference, gap = reference_of(score, controls), extended(score, bars, is_section=True)
    *others, last = gap.score.measures
    measures = (*others, replace(last, length=last.length - room))
    gap = replace(gap, score=replace(gap.score, measures=measures))
    gap = with_join(with_chords(gap, controls.chords), letter, controls)
    return fill_ending(gap, reference, controls, goal, 1)[0]


def _returning(score: Score, section: range, letter: str, with_tempos: bool) -> Score:
    """With a copy of a section after its end, less repeats, and with an upbeat if one fits."""
    leading_back, missing = first_endings(score.measures), unfilled(score)
    copied = [index for index in section if index not in leading_back]
    has_upbeat = bool(score.lead_in(copied[0]))
    fits = has_upbeat and score.measures[copied[0]].length == missing
    copied = copied[1:] if has_upbeat and not fits else copied
    blanks = [blank_upbeat(score)] * fits + blank_measures(score, len(copied) - fits)
    new = [
        _copy(score.measures[index], blank, with_tempos)
        for index, blank in zip(copied, blanks, strict=True)
    ]
    new[0] = replace(new[0], clefs=_clefs_to_return_in(score, copied[0]))
    new[-1] = replace(new[-1], barline="light-heavy")
    *kept, last = score.measures
    kept.append(last if last.repeat_times else replace(last, barline="light-light"))
    if missing and not fits:
        kept.append(silent_upbeat(score))
    return _marked(replace(score, measures=(*kept, *new)), len(kept), letter)


def _clefs_to_return_in(score: Score, index: int) -> tuple[Clef, ...]:
    """For a copy of a measure at the score's end: all of its clefs but those then in force."""
    in_force = [replace(clef, onset=_ZERO) for clef in score.closing_clefs().values()]
    clefs = excerpt(score, index, index + 1).measures[0].clefs
    return tuple(clef for clef in clefs if clef not in in_force)


def _copy(measure: Measure, blank: Measure, with_tempos: bool) -> Measure:
    def returns(direction: Direction) -> bool:
        if tempo_changes(replace(measure, directions=(direction,))):
            return with_tempos
        is_jump = direction.kind == "words" and jump_in(direction.text)
        return not (is_jump or direction.kind in ("rehearsal", "jump") or direction.is_analysis)

    notes = (replace(note, id=f"{blank.id}.{index}") for index, note in enumerate(measure.notes))
    return replace(
        measure,
        id=blank.id,
        number=blank.number,
        notes=tuple(notes),
        directions=tuple(filter(returns, measure.directions)),
        barline="",
        repeat_start=False,
        repeat_times=0,
        ending=(),
        new_system=False,
    )
