"""Inserting, deleting, splitting and joining bars. Later bars are renumbered."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from xunpu.editing.grouping import regrouped
from xunpu.editing.pitches import reread
from xunpu.editing.places import find_note, free_id, index_of, indices_of, voice_of
from xunpu.editing.splicing import renumbered, restating, with_whole_ties
from xunpu.errors import OptionError
from xunpu.notation.accidentals import with_accidentals
from xunpu.notation.rhythm import split
from xunpu.notation.staves import bar_rests
from xunpu.score import Measure, Metre, Note, Score

_ZERO = Fraction(0)


def _next_number(measure: Measure) -> str:
    digits = re.match(r"\d+", measure.number)
    return str(int(digits[0]) + 1) if digits else measure.number


def insert_bar(score: Score, after: int) -> Score:
    """An empty bar after this measure; after 0 it opens the piece."""
    like = score.measures[index_of(score, after or 1)]
    before, later = list(score.measures[:after]), list(score.measures[after:])
    new = Measure(
        free_id(score, "bar"),
        _next_number(like) if after else "1",
        like.metre.quarters,
        like.metre,
        like.signatures,
        metre_printed=like.metre_printed,
        mode=like.mode,
    )
    new = replace(new, notes=bar_rests(score, new, range(len(score.parts)), like))
    if not before:
        new = replace(new, clefs=tuple(clef for clef in like.clefs if not clef.onset))
        later[0] = replace(like, clefs=tuple(clef for clef in like.clefs if clef.onset))
    elif not later and not like.repeat_times:
        before[-1], new = replace(like, barline=""), replace(new, barline=like.barline)
    elif later:
        new = replace(new, ending=like.ending if like.ending == later[0].ending else ())
        before[-1], _ = with_whole_ties(like, new)
        _, later[0] = with_whole_ties(new, later[0])
    later = renumbered(later, like if after else replace(like, number="0"), new)
    if not after and later[0].number == new.number:  # it was an upbeat, which has no number
        later = renumbered(later, like, new)
    return replace(score, measures=(*before, new, *later))


def delete_bars(score: Score, first: int, last: int) -> Score:
    """The bars that follow keep their clefs, tempo, level, swing and instrument; repeats stay."""
    span = indices_of(score, first, last)
    before, later = list(score.measures[: span.start]), list(score.measures[span.stop :])
    gone = score.measures[span.stop - 1]
    if not before and not later:
        raise OptionError("one bar must stay")
    deleted = score.measures[span.start : span.stop]
    if later:
        later[0] = restating(later[0], score.until(span.stop), score.until(span.start))
        later[0] = _with_opening_repeat(later[0], deleted)
    if before:
        before[-1] = _with_closing_repeat(before[-1], deleted)
    if not before:
        _, later[0] = with_whole_ties(replace(gone, notes=()), later[0])
        later = renumbered(later, gone, replace(gone, number="0"))
    elif later:
        before[-1], later[0] = with_whole_ties(before[-1], later[0])
        later = renumbered(later, gone, before[-1])
    else:
        before[-1], _ = with_whole_ties(before[-1], replace(gone, notes=()))
        if gone.barline and not gone.repeat_times and not before[-1].repeat_times:
            before[-1] = replace(before[-1], barline=gone.barline)
    return replace(score, measures=(*before, *later))


def _with_opening_repeat(measure: Measure, deleted: Sequence[Measure]) -> Measure:
    """What is left of a repeated passage is still repeated."""
    last = next((m for m in reversed(deleted) if m.repeat_start or m.repeat_times), None)
    is_cut = last and not last.repeat_times and not measure.ending
    return replace(measure, repeat_start=True) if is_cut else measure


def _with_closing_repeat(measure: Measure, deleted: Sequence[Measure]) -> Measure:
    first = next((m for m in deleted if m.repeat_start or m.repeat_times), None)
    if not first or first.repeat_start or measure.repeat_times or first.ending != measure.ending:
        return measure
    return replace(
        measure,
        barline=first.barline,
        repeat_times=first.repeat_times,
        repeats_after_jump=first.repeats_after_jump,
    )


def split_bar(score: Score, note_id: str) -> Score:
    """With a barline before this note. What is held across it is tied."""
    index, note = find_note(score, note_id)
    whole, at = score.measures[index], note.onset
    if not 0 < at < whole.length:
        raise OptionError("select the note that is to start the new bar")
    name = free_id(score, "bar")
    printed = with_accidentals(whole.notes, whole.signatures)
    notes = [piece for old in printed for piece in _cut(old, at, whole.metre, name)]
    is_overlong = whole.length > whole.metre.quarters
    first = replace(
        whole,
        length=at,
        notes=tuple(n for n in notes if n.onset < at),
        directions=tuple(d for d in whole.directions if d.onset < at),
        clefs=tuple(clef for clef in whole.clefs if clef.onset < at),
        barline="",
        repeat_times=0,
        repeats_after_jump=False,
    )
    second = replace(
        whole,
        id=name,
        number=_next_number(whole) if is_overlong else f"{whole.number}a",
        length=whole.length - at,
        notes=tuple(replace(n, onset=n.onset - at) for n in notes if n.onset >= at),
        directions=tuple(replace(d, onset=d.onset - at) for d in whole.directions if d.onset >= at),
        clefs=tuple(replace(c, onset=c.onset - at) for c in whole.clefs if c.onset >= at),
        repeat_start=False,
        new_system=False,
    )
    second = _with_silent_staves_resting(second, score, whole)
    halves = [
        _rebeamed(first, score.lead_in(index)),
        _rebeamed(second, _ZERO if is_overlong else at),
    ]
    return _rebarred(score, range(index, index + 1), halves)


def join_bars(score: Score, measure: int) -> Score:
    """Without the barline that closes this measure."""
    index = index_of(score, measure)
    if measure == len(score.measures):
        raise OptionError("no bar follows this one")
    first, second = score.measures[index : index + 2]
    if first.signatures != second.signatures:
        raise OptionError("the key signature changes between these bars")
    at, name = first.length, free_id(score, "rest")
    notes = [
        *with_accidentals(first.notes, first.signatures),
        *(
            replace(n, onset=n.onset + at)
            for n in with_accidentals(second.notes, second.signatures)
        ),
    ]
    joined = replace(
        first,
        length=at + second.length,
        notes=tuple(_with_rests_joined(notes, at + second.length, first.metre, name)),
        directions=(
            *first.directions,
            *(replace(d, onset=d.onset + at) for d in second.directions),
        ),
        clefs=(*first.clefs, *(replace(c, onset=c.onset + at) for c in second.clefs)),
        barline=second.barline,
        repeat_times=second.repeat_times,
        repeats_after_jump=second.repeats_after_jump,
    )
    return _rebarred(score, range(index, index + 2), [joined])


def _rebarred(score: Score, old: range, new: Sequence[Measure]) -> Score:
    """`new` has its accidentals as printed, and a barline ends their force."""
    later = renumbered(score.measures[old.stop :], score.measures[old.stop - 1], new[-1])
    score = replace(score, measures=(*score.measures[: old.start], *new, *later))
    return reread(score, range(old.start, old.start + len(new)), lambda i, _: new[i - old.start])


def _cut(note: Note, at: Fraction, metre: Metre, stem: str) -> list[Note]:
    if not note.onset < at < note.end:
        return [note]
    if not note.value and note.is_rest:
        return [replace(note, duration=at - note.onset)]
    spans = [(note.onset, at), (at, note.end)]
    if any(time.denominator.bit_count() > 1 for span in spans for time in span):
        raise OptionError("a barline cannot cut a note of a tuplet")
    return _in_values(note, spans, metre, stem)


def _in_values(
    note: Note, spans: Sequence[tuple[Fraction, Fraction]], metre: Metre, stem: str
) -> list[Note]:
    """Tied notes, or rests, of which the first is the note itself with its marks and words."""
    pieces = [piece for span in spans for piece in split(span, metre, (), note.is_rest)]
    notes = []
    for rank, piece in enumerate(pieces):
        own = replace(
            _held_on(note, f"{note.id}.{stem}.{rank}") if rank else note,
            onset=piece.start,
            duration=piece.value.quarters,
            value=piece.value,
            beams=(),
            played=None,
            tie_start=note.tie_start if piece is pieces[-1] else not note.is_rest,
        )
        notes.append(own)
    return notes


def _held_on(note: Note, name: str) -> Note:
    """Its sound alone, without its signs and words."""
    fields = ("pitch", "part", "staff", "voice", "printed", "transposition", "drum", "microtone")
    sound = {field: getattr(note, field) for field in (*fields, "is_cue")}
    return Note(name, note.onset, note.duration, tie_stop=not note.is_rest, **sound)


def _with_silent_staves_resting(measure: Measure, score: Score, like: Measure) -> Measure:
    filled = {(note.part, note.staff) for note in measure.notes}
    rests = bar_rests(score, measure, range(len(score.parts)), like)
    return replace(
        measure, notes=(*measure.notes, *(r for r in rests if (r.part, r.staff) not in filled))
    )


def _with_rests_joined(
    notes: Sequence[Note], length: Fraction, metre: Metre, stem: str
) -> Iterator[Note]:
    """A rest that filled its bar does so again if its staff is silent, and else gets values."""
    busy = {(note.part, note.staff) for note in notes if note.value or not note.is_rest}
    for note in notes:
        if note.value or not note.is_rest:
            yield note
        elif (note.part, note.staff) in busy:
            yield from _in_values(note, [(note.onset, note.end)], metre, stem)
        elif not note.onset:
            yield replace(note, duration=length)


def _rebeamed(measure: Measure, lead_in: Fraction) -> Measure:
    """The voices in which a beam has lost an end are beamed anew."""
    notes = {note.id: note for note in measure.notes}
    for member in {(n.part, n.staff, n.voice): n for n in measure.notes}.values():
        voice = voice_of(measure.notes, member)
        beams = {(n.onset, n.beams[0]) for n in voice if n.beams and not n.grace}
        if beams and (min(beams)[1], max(beams)[1]) != ("begin", "end"):
            notes |= {note.id: note for note in regrouped([], voice, measure.metre, lead_in)}
    return replace(measure, notes=tuple(notes.values()))
