"""Music as it sounds: tied notes joined, rests gone, instruments at concert pitch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from xunpu.score.model import Measure, Note, Played


@dataclass(slots=True)
class Tone:
    """A plain note. It is mutable, because notation shortens, spells and places it in turn."""

    onset: Fraction  # from the start of the music
    duration: Fraction  # 0 for a grace note
    midi: int
    part: int = 0
    staff: int = 1
    voice: int = 0  # 0 where no voice is known
    fifths: int | None = None  # the spelling, if known
    marks: tuple[str, ...] = ()
    played: Played | None = None
    grace: int = 0
    is_drum: bool = False
    tied_from_before: bool = False
    note: Note | None = field(default=None, compare=False, repr=False)  # its first, as written

    @property
    def end(self) -> Fraction:
        return self.onset + self.duration


def tones_of(measures: Sequence[Measure]) -> list[Tone]:
    """The tones of these measures, played one after another, in order of onset."""
    tones: list[Tone] = []
    open_ties: dict[tuple[int, int], list[Tone]] = {}
    start = Fraction(0)
    for measure in measures:
        for note in sorted(measure.notes, key=lambda note: float(note.onset)):
            pitch = note.sounding
            midi = pitch.midi if pitch else note.drum
            if midi is None or not note.printed:
                continue
            onset = start + note.onset
            waiting = open_ties.get((note.part, midi), [])
            # Ties pair by time, and among those that meet here by voice.
            meeting = [t for t in waiting if t.end == onset] if note.duration else []
            meeting = [t for t in meeting if note.tie_stop or t.voice == note.voice]
            if meeting:
                tone = min(meeting, key=lambda t: t.voice != note.voice)
                tone.duration += note.duration
                tone.marks += note.marks
            else:
                fifths = pitch.fifths if pitch else None
                tone = Tone(
                    onset, note.duration, midi, note.part, note.staff, note.voice, fifths,
                    note.marks, note.played, note.grace, pitch is None, False, note,
                )  # fmt: skip
                tones.append(tone)
            if waiting or note.tie_start:
                waiting = [t for t in waiting if t is not tone and t.end >= onset]
                open_ties[note.part, midi] = [*waiting, tone] if note.tie_start else waiting
        start += measure.length
    return tones
