"""A score in another key."""

from dataclasses import replace

from xunpu.editing.transposition import transposed
from xunpu.errors import OptionError
from xunpu.formats.musicxml import write_musicxml
from xunpu.formats.musicxml.transposing import with_chords_transposed
from xunpu.practice.copies import from_document
from xunpu.score import Score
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
        score = from_document(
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
