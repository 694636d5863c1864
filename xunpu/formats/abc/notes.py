"""A voice's events as notes with onsets, written values and beams."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache

from xunpu.formats.abc.voice import ChordNote, Layer, UntimedEvent
from xunpu.formats.bars import check_length
from xunpu.formats.verses import later_verses
from xunpu.notation.accidentals import ACCIDENTAL_OF_ALTER
from xunpu.notation.beams import beam_levels
from xunpu.score import Clef, Direction, Note, Value

_LONGEST, _SHORTEST = Fraction(16), Fraction(1, 256)  # values, in quarters
_MOST_DOTS = 3
_LONE_GRACE, _GRACE_IN_RUN = Value(Fraction(1, 2)), Value(Fraction(1, 4))
_CLOSING_MARKS = ("slur-stop", "tuplet-stop", "fermata")


@dataclass
class PlacedLayer:
    """One layer of one bar."""

    end: Fraction
    notes: list[Note] = field(default_factory=list)
    signs: list[Direction | Clef] = field(default_factory=list)
    ends: dict[UntimedEvent, Fraction] = field(default_factory=dict)


def place(layer: Layer, blank: Note) -> PlacedLayer:
    """`blank` gives the notes their part, staff and voice, and the first its onset."""
    placed, graces = PlacedLayer(blank.onset), 0
    beams: list[list[int]] = [[]]  # runs of chords, each by the index of its first note
    grace_beams: list[list[int]] = []
    for item in layer:
        if not isinstance(item, UntimedEvent):
            placed.signs.append(replace(item, onset=placed.end, part=blank.part, staff=blank.staff))
            continue
        for direction in item.directions:
            placed.signs.append(
                replace(direction, onset=placed.end, part=blank.part, staff=blank.staff)
            )
        graces = graces + 1 if item.is_grace else 0
        first = len(placed.notes)
        for index, head in enumerate(item.heads):
            note = replace(blank, onset=placed.end, grace=graces)
            placed.notes += _notes(note, head, item, is_first=not index)
        if item.is_grace:
            grace_beams += [[]] * (graces == 1)
            grace_beams[-1].append(first)
            continue
        value = placed.notes[first].value if first < len(placed.notes) else None
        can_be_beamed = value and value.flags and not item.is_rest
        if not (can_be_beamed and item.is_beamed_on):
            beams.append([])
        beams[-1] += [first] if can_be_beamed else []
        placed.end += sum(value.quarters for value in _values(item.heads[0].length, item.tuplet))
        placed.ends[item] = placed.end
    _shorten_grace_runs(placed.notes, grace_beams)
    for run in beams + grace_beams:
        levels = beam_levels([placed.notes[index].value or _LONE_GRACE for index in run])
        for index, words in zip(run, levels, strict=True):
            placed.notes[index] = replace(placed.notes[index], beams=words)
    return placed


def _shorten_grace_runs(notes: list[Note], runs: list[list[int]]) -> None:
    onsets = {notes[run[0]].onset for run in runs if len(run) > 1}
    for index, note in enumerate(notes):
        if note.grace and note.onset in onsets:
            notes[index] = replace(note, value=_GRACE_IN_RUN)


def _notes(blank: Note, head: ChordNote, event: UntimedEvent, is_first: bool) -> Iterator[Note]:
    """A length that no one value has, such as five eighths, is tied notes."""
    if event.fills_bar:
        yield replace(
            blank,
            marks=tuple(event.marks),
            printed=event.printed,
            transposition=event.transposition,
        )
        return
    values = (_LONE_GRACE,) if event.is_grace else _values(head.length, event.tuplet)
    pitch, onset = head.pitch if head.drum is None else None, blank.onset
    for index, value in enumerate(values):
        opens, closes = index == 0, index == len(values) - 1
        marks = [m for m in event.marks if (closes if m in _CLOSING_MARKS else opens)]
        syllables = event.syllables if opens and is_first else {}
        accidental = pitch and opens and head.has_accidental and ACCIDENTAL_OF_ALTER[pitch.alter]
        yield replace(
            blank,
            onset=onset,
            duration=Fraction(0) if event.is_grace else value.quarters,
            pitch=pitch,
            value=value,
            tie_start=head.tie_start if closes else not event.is_rest,
            tie_stop=head.tie_stop if opens else not event.is_rest,
            accidental=accidental or "",
            marks=tuple(dict.fromkeys(marks)) if is_first else (),
            lyric=syllables.get(1, ""),
            verses=later_verses(syllables),
            printed=event.printed,
            transposition=event.transposition,
            drum=head.drum,
        )
        onset += value.quarters


@lru_cache(maxsize=1024)
def _values(length: Fraction, tuplet: tuple[int, int]) -> tuple[Value, ...]:
    check_length(length)
    # A length such as 2/3 is a tuplet that has no bracket.
    odd = length.denominator // (length.denominator & -length.denominator)
    binary = 2 ** (odd.bit_length() - 1)
    ratio = tuplet[0] * odd, tuplet[1] * binary
    left, values = length * odd / binary, []
    while left >= _SHORTEST:
        base = _LONGEST
        while base > left:
            base /= 2
        dots = max(dots for dots in range(_MOST_DOTS + 1) if Value(base, dots).quarters <= left)
        values.append(Value(base, dots, None if ratio[0] == ratio[1] else ratio))
        left -= Value(base, dots).quarters
    return tuple(values)
