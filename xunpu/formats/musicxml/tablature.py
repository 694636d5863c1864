"""Strings and frets for notes whose pitches have changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from xunpu.formats.musicxml.layout import PlacedNote
from xunpu.formats.musicxml.marks import remove_mark
from xunpu.score import Pitch
from xunpu.score.pitch import LETTERS
from xunpu.xml import Element, whole_number

_GUITAR = {1: 64, 2: 59, 3: 55, 4: 50, 5: 45, 6: 40}  # string -> MIDI key
_FRETS = 24
_MOST_AT_ONCE, _STRINGS_TRIED = 8, 3
_STRETCH = 4  # frets that a hand spans; each one more counts as a change of string


@dataclass(frozen=True)
class _Stop:
    string: int
    fret: int


def refret(changes: Sequence[tuple[PlacedNote, int]]) -> None:
    """For one measure's notes, each with the semitones by which it has moved.

    A note stays on its string if it can. One that no free string reaches loses its fret.
    """
    chords = defaultdict(list)
    for placed, moved in changes:
        if placed.element.find("notations/technical/fret") is not None:
            note = placed.note
            chords[note.staff, note.onset, note.grace].append((placed.element, moved))
    for (staff, _, _), chord in chords.items():
        if any(moved for _, moved in chord):
            _refret_chord(chord[:_MOST_AT_ONCE], _tuning(chord[0][0], staff))


def _refret_chord(chord: Sequence[tuple[Element, int]], tuning: dict[int, int]) -> None:
    olds = [
        _Stop(*(whole_number(note.findtext(f".//{tag}")) for tag in ("string", "fret")))
        for note, _ in chord
    ]
    choices = [_stops(old, moved, tuning) for old, (_, moved) in zip(olds, chord, strict=True)]

    def cost(stops: tuple[_Stop | None, ...]) -> tuple[int, int]:
        frets = [stop.fret for stop in stops if stop and stop.fret] or [0]
        changes = sum(abs(s.string - old.string) for s, old in zip(stops, olds, strict=True) if s)
        return stops.count(None), changes + max(max(frets) - min(frets) - _STRETCH, 0)

    def is_playable(stops: tuple[_Stop | None, ...]) -> bool:
        strings = [stop.string for stop in stops if stop]
        return len(set(strings)) == len(strings)

    best = min((stops for stops in product(*choices) if is_playable(stops)), key=cost)
    for (note, _), stop in zip(chord, best, strict=True):
        for mark in list(note.iter("string", "fret")):
            if stop:
                mark.text = str(stop.fret if mark.tag == "fret" else stop.string)
            else:
                remove_mark(mark)


def _stops(old: _Stop, moved: int, tuning: dict[int, int]) -> list[_Stop | None]:
    """On the nearest strings that reach it. Counting from the old fret allows for a capo."""
    tuning = tuning if old.string in tuning else {old.string: 0}
    key = tuning[old.string] + old.fret + moved
    stops = [_Stop(string, key - open_) for string, open_ in tuning.items()]
    stops = [stop for stop in stops if 0 <= stop.fret <= _FRETS]
    return [*sorted(stops, key=lambda stop: abs(stop.string - old.string))[:_STRINGS_TRIED], None]


def _tuning(note: Element, staff: int) -> dict[int, int]:
    """Strings count from the top line, and a file's lines from the bottom."""
    part = next(note.iterancestors("part"), note)
    for details in part.iterfind("measure/attributes/staff-details[staff-tuning]"):
        if whole_number(details.get("number"), staff) == staff:
            lines = details.findall("staff-tuning")
            return {
                len(lines) + 1 - whole_number(line.get("line")): Pitch(
                    letter,
                    *(whole_number(line.findtext(f"tuning-{t}")) for t in ("alter", "octave")),
                ).midi
                for line in lines
                if (letter := line.findtext("tuning-step", "").strip()) in tuple(LETTERS)
            }
    return _GUITAR
