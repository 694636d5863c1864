"""The beams, tuplet brackets and grace notes of a voice whose rhythm has been corrected."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, groupby, pairwise

from xunpu.notation.beams import beam_by_metre
from xunpu.notation.rhythm import WrittenValue
from xunpu.score import Metre, Note, Value
from xunpu.score.model import ROUNDING

_Chord = list[Note]
_BRACKET = ("tuplet-start", "tuplet-stop")
_WHOLE_BAR = Value(Fraction(4))


def regrouped(
    old: Sequence[Note], new: Sequence[Note], metre: Metre, lead_in: Fraction
) -> list[Note]:
    """`new` and `old` are one voice in one bar. What the edit left alone keeps its grouping."""
    before, chords = _chords(old), _chords(new)
    unchanged = [_brackets_of(run) for run in _runs(before)]
    runs = [run if _brackets_of(run) in unchanged else _bracketed(run) for run in _runs(chords)]
    chords = [chord for run in runs for chord in run]
    if _rhythm_of(chords) != _rhythm_of(before):
        chords = _beamed(chords, metre, lead_in)
    return [note for chord in chords for note in chord] + _graces(new)


def _chords(voice: Sequence[Note]) -> list[_Chord]:
    notes = sorted((note for note in voice if not note.grace), key=lambda note: note.onset)
    return [list(chord) for _, chord in groupby(notes, lambda note: note.onset)]


def _value(chord: _Chord) -> Value:
    return chord[0].value or _WHOLE_BAR


def _rhythm_of(chords: Sequence[_Chord]) -> object:
    return [(chord[0].onset, chord[0].value, chord[0].is_rest, chord[0].beams) for chord in chords]


def _runs(chords: Sequence[_Chord]) -> Iterator[list[_Chord]]:
    """Unbroken stretches of one kind of tuplet, or of none."""
    gaps = accumulate((b[0].onset - a[0].end > ROUNDING for a, b in pairwise(chords)), initial=0)
    kinds = [(_value(chord).tuplet, gap) for chord, gap in zip(chords, gaps, strict=False)]
    for _, run in groupby(range(len(chords)), kinds.__getitem__):
        yield [chords[index] for index in run]


def _brackets_of(run: Sequence[_Chord]) -> object:
    return [
        (_value(c), [mark for note in c for mark in note.marks if mark in _BRACKET]) for c in run
    ]


def _bracketed(run: Sequence[_Chord]) -> list[_Chord]:
    """A bracket closes when it is full, such as after three eighths, or when the run ends."""
    result: list[_Chord] = []
    values: list[Value] = []
    for index, chord in enumerate(run, 1):
        first, *others = (
            replace(note, marks=tuple(mark for mark in note.marks if mark not in _BRACKET))
            for note in chord
        )
        if _value(chord).tuplet:
            values.append(_value(chord))
            is_last = index == len(run) or _is_full(values)
            ends = ("tuplet-start",) * (len(values) == 1) + ("tuplet-stop",) * is_last
            first, values = replace(first, marks=(*first.marks, *ends)), [] if is_last else values
        result.append([first, *others])
    return result


def _is_full(values: Sequence[Value]) -> bool:
    _, normal = values[0].tuplet or (1, 1)
    unit = sum((value.quarters for value in values), Fraction(0)) / normal
    is_plain_value = (unit.numerator * unit.denominator).bit_count() == 1
    return is_plain_value and unit >= min(value.base for value in values)


def _beamed(chords: Sequence[_Chord], metre: Metre, lead_in: Fraction) -> list[_Chord]:
    """No beam crosses a gap, or the edge of a bracket, since Verovio nests one in the other."""
    stretches: list[list[_Chord]] = []
    run_starts = [run[0] for run in _runs(chords)]
    for chord in chords:
        if chord in run_starts or "tuplet-start" in chord[0].marks:
            stretches.append([])
        stretches[-1].append(chord)
        if "tuplet-stop" in chord[0].marks:
            stretches.append([])
    result = []
    for stretch in stretches:
        pieces = [WrittenValue(chord[0].onset + lead_in, _value(chord)) for chord in stretch]
        beams = beam_by_metre(pieces, [chord[0].is_rest for chord in stretch], metre)
        for chord, words in zip(stretch, beams, strict=True):
            result.append([replace(note, beams=words) for note in chord])
    return result


def _graces(voice: Sequence[Note]) -> list[Note]:
    """Counted from 1 again before each onset."""
    graces = [note for note in voice if note.grace]
    places = {(note.onset, note.grace) for note in graces}
    return [
        replace(note, grace=sum(at == note.onset and place <= note.grace for at, place in places))
        for note in graces
    ]
