"""Practice copies: transposed, slower, shorter, or with fewer hands. Each returns a new score."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from xunpu.editing.transposition import transposed
from xunpu.errors import OptionError
from xunpu.formats.musicxml import read_musicxml, write_musicxml
from xunpu.formats.musicxml.extracting import cut
from xunpu.formats.musicxml.transposing import with_chords_transposed
from xunpu.score import Direction, Measure, Note, Score
from xunpu.score.marks import closing_tempo, manners_in_force, tempo_changes
from xunpu.score.pitch import nearest_spelling


def transpose(score: Score, semitones: int) -> Score:
    """Into the spelling of the new key that has the fewest sharps or flats."""
    if abs(semitones) > 24:
        raise OptionError("transpose by at most 24 semitones")
    old = score.measures[0].signatures[-1]
    fifths = nearest_spelling((7 * old + semitones) % 12, 0) - old if semitones % 12 else 0

    def shift_for(signature: int) -> int:
        """Later keys, and transposing parts, may need the other spelling."""
        return fifths - 12 * ((signature + fifths > 7) - (signature + fifths < -7))

    def fifths_at(part: int, index: int) -> int:
        return shift_for(score.measures[index].signatures[part])

    if any(d.kind == "chord" for measure in score.measures for d in measure.directions):
        score = _from_document(
            score, with_chords_transposed(write_musicxml(score), semitones, fifths_at)
        )
    measures = (
        replace(
            m,
            notes=tuple(
                transposed(note, semitones, shift_for(m.signatures[note.part])) for note in m.notes
            ),
            signatures=tuple(
                s if part.is_drums else s + shift_for(s)
                for s, part in zip(m.signatures, score.parts, strict=True)
            ),
        )
        for m in score.measures
    )
    moved = replace(score, measures=tuple(measures))
    frets = score.source.count(b"<fret") if score.source else 0
    if frets and (lost := frets - write_musicxml(moved).count(b"<fret")) > 0:
        return moved.noting(f"No free string reaches {lost} of the notes, so they have no fret.")
    return moved


def _from_document(score: Score, document: bytes) -> Score:
    """With what the score holds beside its MusicXML."""
    return replace(read_musicxml(document), notices=score.notices, attachments=score.attachments)


def at_tempo(score: Score, tempo: float) -> Score:
    """Opening at so many quarters a minute; later tempos keep their proportion."""
    ratio = tempo / closing_tempo(score.measures[:1])

    def paced(measure: Measure, is_first: bool) -> Measure:
        changes = {onset: rate * ratio for onset, rate in tempo_changes(measure)}
        changes = {Fraction(0): tempo} | changes if is_first else changes
        hidden = {d.onset for d in measure.directions if d.kind == "tempo" and not d.printed}
        marks = (
            Direction(at, "tempo", f"{rate:.5g}", printed=at not in hidden)
            for at, rate in changes.items()
        )
        return replace(
            measure, directions=(*marks, *(d for d in measure.directions if d.kind != "tempo"))
        )

    return replace(score, measures=tuple(paced(m, not i) for i, m in enumerate(score.measures)))


def extract(
    score: Score, measures: range | None = None, parts: Sequence[int] | None = None
) -> Score:
    """Some measures and parts, both counted from 1, at the tempo that was in force."""
    measures = measures or range(1, len(score.measures) + 1)
    kept = [number - 1 for number in parts or range(1, len(score.parts) + 1)]
    # Tempos and jumps are often written in the top part alone.
    shared = [
        replace(
            m,
            directions=tuple(
                replace(d, part=kept[0], staff=1)
                if d.kind in ("tempo", "jump", "swing") and d.part not in kept
                else d
                for d in m.directions
            ),
        )
        for m in score.measures
    ]
    first = shared[measures.start - 1]
    manners = manners_in_force(shared[: measures.start - 1])
    first = shared[measures.start - 1] = replace(first, directions=(*manners, *first.directions))
    if measures.start > 1 and not tempo_changes(first):
        carried = Direction(
            Fraction(0),
            "tempo",
            f"{closing_tempo(shared[: measures.start - 1]):g}",
            kept[0],
            printed=False,
        )
        shared[measures.start - 1] = replace(first, directions=(carried, *first.directions))
    document = cut(
        write_musicxml(replace(score, measures=tuple(shared))),
        range(measures.start - 1, measures.stop - 1),
        kept,
    )
    return _from_document(score, document)


def one_hand(score: Score, is_right: bool) -> Score:
    """The keyboard's other staff falls silent. Parts on one staff stay."""
    if all(part.staves == 1 for part in score.parts):
        raise OptionError("the score has no part on two staves")

    def is_kept(note: Note) -> bool:
        return score.parts[note.part].staves == 1 or (note.staff == 1) == is_right

    def silenced(measure: Measure) -> Measure:
        places = {(n.part, n.staff) for n in measure.notes if not is_kept(n)}
        rests = (
            Note(
                f"{measure.id}.silent{p}.{s}",
                Fraction(0),
                measure.length,
                part=p,
                staff=s,
                voice=4 * s,
            )
            for p, s in sorted(places)
        )
        return replace(measure, notes=(*filter(is_kept, measure.notes), *rests))

    return replace(score, measures=tuple(map(silenced, score.measures)))
