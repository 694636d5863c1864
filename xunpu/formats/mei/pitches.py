"""Settling accidentals. MEI may leave them to the key, the bar so far, or a tie."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from xunpu.formats.mei.layers import OpenNote
from xunpu.notation.accidentals import ACCIDENTAL_OF_ALTER
from xunpu.score import Note, Pitch


def settled(bars: Iterable[list[OpenNote]]) -> Iterator[list[Note]]:
    """Each bar's notes."""
    tied: dict[tuple[int, int], int] = {}  # alterations, by part and step
    for heads in bars:
        altered: dict[tuple[int, int, int], int] = {}  # by part, staff and step
        notes: dict[OpenNote, Note] = {}
        for head in sorted(heads, key=lambda head: (head.note.onset, not head.note.grace)):
            note, is_held = head.note, "tie-stop" in head.marks
            pitch = note.pitch
            if pitch:
                line = note.part, note.staff, pitch.diatonic
                alter = head.written_alter if head.meant_alter is None else head.meant_alter
                if alter is None and is_held:
                    alter = tied.get((note.part, pitch.diatonic))
                if alter is None:
                    alter = altered.get(line, pitch.alter)
                if head.written_alter is not None:
                    altered[line] = alter
                if "tie-start" in head.marks:
                    tied[note.part, pitch.diatonic] = alter
                pitch = Pitch(pitch.letter, alter, pitch.octave)
            is_shown = pitch and head.written_alter is not None
            notes[head] = replace(
                note,
                pitch=pitch,
                tie_start="tie-start" in head.marks,
                tie_stop=is_held,
                accidental=ACCIDENTAL_OF_ALTER.get(head.written_alter or 0, "") if is_shown else "",
                marks=tuple(dict.fromkeys(m for m in head.marks if not m.startswith("tie"))),
            )
        yield [notes[head] for head in heads]
