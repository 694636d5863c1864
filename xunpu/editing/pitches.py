"""Correcting lines and spaces, accidentals, key signatures and clefs."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import takewhile

from xunpu.editing.places import find_note, index_of, with_measures, with_note
from xunpu.editing.ties import ties_from
from xunpu.errors import OptionError
from xunpu.notation.accidentals import ACCIDENTAL_OF_ALTER, ALTER_OF_ACCIDENTAL, with_accidentals
from xunpu.score import Clef, Measure, Note, Pitch, Score
from xunpu.score.concert import last_pitched_part
from xunpu.score.pitch import signature_alter

_Change = Callable[[int, Measure], Measure]
_Alters = dict[tuple[int, int], int]  # semitones, by part and by line or space


def reread(score: Score, indices: Iterable[int], change: _Change) -> Score:
    """Change what is printed in these measures, then work out anew what their notes sound as.

    A note that is tied on into later measures takes its new sound along.
    """
    changed: dict[int, Measure] = {}
    asked = set(indices)
    for index in range(min(asked), len(score.measures)):
        old = score.measures[index]
        held = _held_over(changed.get(index - 1, score.measures[index - 1]).notes if index else ())
        if index in asked or held != _held_over(score.measures[index - 1].notes):
            printed = replace(old, notes=with_accidentals(old.notes, old.signatures))
            new = change(index, printed) if index in asked else printed
            changed[index] = _as_read(new, _tied_into(old) | held)
        elif index > max(asked):
            break
    return with_measures(score, changed)


def _held_over(notes: Iterable[Note]) -> _Alters:
    """Of those that start a tie."""
    return {(n.part, n.pitch.diatonic): n.pitch.alter for n in notes if n.tie_start and n.pitch}


def _tied_into(measure: Measure) -> _Alters:
    """The accidentals that ties bring. In a second ending they are not from the bar before."""
    return {
        (note.part, note.pitch.diatonic): note.pitch.alter
        for note in measure.notes
        if note.tie_stop and note.pitch and not note.onset and not note.accidental
        if note.pitch.alter != signature_alter(note.pitch.letter, measure.signatures[note.part])
    }


def _in_reading_order(measure: Measure) -> list[Note]:
    return sorted(measure.notes, key=lambda note: (note.onset, not note.grace))


def _as_read(measure: Measure, tied_in: _Alters) -> Measure:
    """With each note altered as the signs before it, or its tie, say."""
    in_force: dict[tuple[int, int, int], int] = {}
    latest, read = dict(tied_in), {}
    for note in _in_reading_order(measure):
        if not (pitch := note.pitch):
            continue
        line = note.part, note.staff, pitch.diatonic
        if note.accidental:
            in_force[line] = ALTER_OF_ACCIDENTAL.get(note.accidental, pitch.alter)
        alter = in_force.get(line, signature_alter(pitch.letter, measure.signatures[note.part]))
        if note.tie_stop and not note.accidental:
            alter = latest.get((note.part, pitch.diatonic), alter)
        latest[note.part, pitch.diatonic] = alter
        read[note.id] = replace(note, pitch=replace(pitch, alter=alter))
    return replace(measure, notes=tuple(read.get(note.id, note) for note in measure.notes))


def as_unsigned(score: Score, note_id: str) -> Score:
    """With a new note sounding as it does without an accidental, and all others as they did."""
    index, note = find_note(score, note_id)
    if not note.pitch:
        return score
    measure, line = score.measures[index], note.pitch.diatonic
    alter = signature_alter(note.pitch.letter, measure.signatures[note.part])
    for other in takewhile(lambda other: other is not note, _in_reading_order(measure)):
        is_on_its_staff = (other.part, other.staff) == (note.part, note.staff)
        has_a_say = other.accidental or (other.printed and not other.tie_stop)
        if is_on_its_staff and has_a_say and other.pitch and other.pitch.diatonic == line:
            alter = other.pitch.alter
    return with_note(score, index, replace(note, pitch=Pitch.at(line, alter)))


def _tied_with(score: Score, note_id: str) -> dict[str, int]:
    """The note and all that are tied to it, in order, each with the index of its measure."""
    index, note = find_note(score, note_id)
    if not note.pitch:
        raise OptionError("a rest has no pitch")
    chain = [(index, note)]
    while earlier := [
        (place, first)
        for place in range(max(chain[0][0] - 1, 0), chain[0][0] + 1)
        for first, second, _ in ties_from(score, place)
        if second.id == chain[0][1].id and (place, first) not in chain
    ]:
        chain.insert(0, earlier[0])
    while later := [
        (place, second)
        for first, second, place in ties_from(score, chain[-1][0])
        if first.id == chain[-1][1].id and (place, second) not in chain
    ]:
        chain.append(later[0])
    return {member.id: place for place, member in chain}


def _change_notes(score: Score, chain: dict[str, int], change: Callable[[Note], Note]) -> Score:
    return reread(
        score,
        dict.fromkeys(chain.values()),
        lambda _, m: replace(m, notes=tuple(change(n) if n.id in chain else n for n in m.notes)),
    )


def _moved(note: Note, steps: int) -> Note:
    if note.pitch and not 0 <= note.pitch.diatonic + steps < 70:
        raise OptionError("that is beyond the range of notation")
    return (
        replace(note, pitch=Pitch.at(note.pitch.diatonic + steps, note.pitch.alter))
        if note.pitch
        else note
    )


def move_note(score: Score, note_id: str, steps: int) -> Score:
    """Up by so many lines and spaces, with its accidental and the notes tied to it."""
    return _change_notes(score, _tied_with(score, note_id), lambda note: _moved(note, steps))


def set_accidental(score: Score, note_id: str, alter: int | None) -> Score:
    """From -2, a double flat, to 2; None removes the sign."""
    if alter is not None and alter not in ACCIDENTAL_OF_ALTER:
        raise OptionError("an accidental alters by -2 to 2 semitones")
    chain, sign = _tied_with(score, note_id), "" if alter is None else ACCIDENTAL_OF_ALTER[alter]
    first = next(iter(chain))
    return _change_notes(
        score, chain, lambda n: replace(n, accidental=sign * (n.id == first), microtone=0.0)
    )


def set_signature(score: Score, measure: int, sharps: int) -> Score:
    """From this measure, counted from 1, to the next change. Flats are negative.

    It is the lowest pitched part's. Transposing parts keep their distance, and drums have no key.
    """
    if abs(sharps) > 7:
        raise OptionError("a key signature has at most seven sharps or flats")
    first = index_of(score, measure)
    old = score.measures[first].signatures
    shift = sharps - old[last_pitched_part(score)]
    new = tuple(own + shift * (not p.is_drums) for own, p in zip(old, score.parts, strict=True))
    span = takewhile(
        lambda i: score.measures[i].signatures == old, range(first, len(score.measures))
    )
    return reread(score, span, lambda _, m: replace(m, signatures=new))


def set_clef(score: Score, measure: int, clef: Clef) -> Score:
    """On the clef's part and staff, from its onset in this measure to the next clef."""
    first, place = index_of(score, measure), (clef.part, clef.staff)
    if not (0 <= clef.part < len(score.parts) and 1 <= clef.staff <= score.parts[clef.part].staves):
        raise OptionError("the score has no such staff")

    def own(clefs: Iterable[Clef]) -> list[Clef]:
        return [other for other in clefs if (other.part, other.staff) == place]

    stated = [other for other in own(score.measures[first].clefs) if other.onset == clef.onset]
    earlier = [other for other in own(score.measures[first].clefs) if other.onset < clef.onset]
    opening = score.until(first).closing_clefs().get(place)
    before = max(earlier, key=lambda other: other.onset, default=opening)
    steps = clef.bottom_line - next(iter(stated), before or Clef("G", 2)).bottom_line
    later = [
        (i, c.onset)
        for i, m in enumerate(score.measures)
        for c in own(m.clefs)
        if (i, c.onset) > (first, clef.onset)
    ]
    end = min(later, default=(len(score.measures) - 1, 10**6))
    is_needed = not before or before.bottom_line != clef.bottom_line or before.sign != clef.sign

    def change(index: int, old: Measure) -> Measure:
        notes = (
            _moved(n, steps)
            if (n.part, n.staff) == place and (first, clef.onset) <= (index, n.onset) < end
            else n
            for n in old.notes
        )
        clefs = (
            (*[clef] * is_needed, *(c for c in old.clefs if c not in stated))
            if index == first
            else old.clefs
        )
        in_order = sorted(clefs, key=lambda other: other.onset)
        return replace(old, notes=tuple(notes), clefs=tuple(in_order))

    return reread(score, range(first, end[0] + 1), change)
