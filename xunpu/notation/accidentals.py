"""The accidentals that spelled notes need."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from xunpu.score import Note
from xunpu.score.pitch import signature_alter

ACCIDENTAL_OF_ALTER = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
ALTER_OF_ACCIDENTAL = {name: alter for alter, name in ACCIDENTAL_OF_ALTER.items()}


def with_accidentals(notes: Sequence[Note], signatures: Sequence[int]) -> tuple[Note, ...]:
    """One measure's notes, each given the accidental that it cannot be read without."""
    in_force: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    result = list(notes)
    for index in sorted(
        range(len(notes)), key=lambda i: (float(notes[i].onset), not notes[i].grace)
    ):
        note = notes[index]
        if note.pitch is None or note.tie_stop or not note.printed:
            continue
        staff, pitch = in_force[note.part, note.staff], note.pitch
        expected = staff.get(pitch.diatonic, signature_alter(pitch.letter, signatures[note.part]))
        if pitch.alter != expected and not note.accidental:
            result[index] = replace(note, accidental=ACCIDENTAL_OF_ALTER.get(pitch.alter, ""))
        staff[pitch.diatonic] = pitch.alter
    return tuple(result)
