"""Notes and chords while their bar is open. Making a `Note` is slow, so each is made once."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

from xunpu.formats.instruments import SNARE_DRUM
from xunpu.formats.verses import later_verses
from xunpu.notation.staves import voice_number
from xunpu.score import Note, StaffId


@dataclass(slots=True)
class KernToken:
    """One token: a rest, a note or a chord."""

    heads: tuple[Note, ...]  # as `tokens` reads them
    first: Note  # which gives its length to heads that have none
    onset: Fraction
    place: StaffId
    rank: int  # among the voices of its staff
    grace: int
    bracket: tuple[str, ...]
    beams: tuple[str, ...] = ()
    syllables: dict[int, str] = field(default_factory=dict)  # by verse, from 1
    transposition: tuple[int, int] = (0, 0)
    is_drum: bool = False


def notes_of(stems: list[KernToken], measure: int) -> list[Note]:
    notes: list[Note] = []
    for stem in stems:
        (part, staff), first = stem.place, stem.first
        voice, is_plain = voice_number(staff, stem.rank), stem.transposition == (0, 0)
        for index, head in enumerate(stem.heads):
            timed = head if head.value and head.grace == first.grace else first
            note = Note(
                f"n{measure}.{len(notes)}",
                stem.onset,
                timed.duration,
                head.pitch,
                value=timed.value,
                part=part,
                staff=staff,
                voice=voice,
                grace=stem.grace,
                tie_start=head.tie_start,
                tie_stop=head.tie_stop,
                stem=first.stem,
                beams=() if index else stem.beams,
                marks=head.marks if index else head.marks + stem.bracket,
                lyric="" if index else stem.syllables.get(1, ""),
                verses=() if index else later_verses(stem.syllables),
                printed=head.printed,
            )
            notes.append(note if is_plain and not stem.is_drum else _as_written(note, stem))
    return notes


def _as_written(note: Note, stem: KernToken) -> Note:
    if note.pitch and stem.is_drum:
        return replace(note, pitch=None, drum=SNARE_DRUM)
    steps, semitones = stem.transposition
    pitch = note.pitch and note.pitch.transposed(-steps, -semitones)
    return replace(note, pitch=pitch, transposition=stem.transposition)
