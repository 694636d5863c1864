"""Tremolos and ornaments, played out."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import cycle

from xunpu.notation.accidentals import ALTER_OF_ACCIDENTAL
from xunpu.performance.notes import PerformedNote
from xunpu.performance.timeline import Timeline
from xunpu.score import Measure, Note, Pitch, Tone
from xunpu.score.pitch import signature_alter

_TRILLS = ("trill-mark", "shake")
# The steps from the main note that are played before it is held.
_FIGURES = {
    "mordent": (0, -1), "inverted-mordent": (0, 1),
    "turn": (1, 0, -1), "inverted-turn": (-1, 0, 1), "vertical-turn": (-1, 0, 1),
    "delayed-turn": (1, 0, -1), "delayed-inverted-turn": (-1, 0, 1),
}  # fmt: skip
_QUICK = 0.08  # seconds that a note of an ornament or of a roll lasts
_QUICKEST = 0.045  # of a measured tremolo; beyond this it is a roll
_LIGHTER = 0.88  # an ornament's other notes, beside its main one
_FEWEST_IN_TRILL = 3


def played_out(
    timeline: Timeline, notes: Sequence[PerformedNote], seconds: Sequence[float], plain: bool
) -> list[PerformedNote]:
    """`notes` and `seconds`, the quarters in a second, are one for each of the timeline's tones.

    A tremolo only abbreviates notes, so it is played out even when the playing is `plain`.
    """
    tones = timeline.tones
    marked = {_chord_of(tone) for tone in tones if any(map(_is_figure, tone.marks))}
    chords: dict[tuple[Fraction, int, int, int], list[int]] = defaultdict(list)
    for index, tone in enumerate(tones if marked else ()):
        if tone.duration and not tone.played:
            chords[_chord_of(tone)].append(index)
    figures: dict[int, list[PerformedNote]] = {}
    for place in sorted(marked & chords.keys()):
        members, first = chords[place], tones[chords[place][0]]
        second = seconds[members[0]]
        marks = [mark for index in members for mark in tones[index].marks]
        tremolo = next((mark for mark in marks if mark.startswith("tremolo-")), "")
        if tremolo and members[0] not in figures:
            others = chords.get((first.end, *place[1:]), []) if "start" in tremolo else []
            unit = _tremolo_unit(first, int(tremolo.rpartition("-")[2]), second, bool(others))
            for turn, group in enumerate((members, others)):
                for index in group:
                    end = tones[others[0]].end if others else tones[index].end
                    beats = _even(notes[index], float(first.onset), float(end), unit)
                    figures[index] = beats[turn::2] if others else beats
        elif not tremolo and not plain:
            for index, mark in _ornaments(tones, members):
                bar = timeline.measures[bisect_right(timeline.starts, float(place[0]) + 1e-6) - 1]
                figures[index] = _ornament(notes[index], tones[index], mark, marks, bar, second)
    return [each for index, note in enumerate(notes) for each in figures.get(index, [note])]


def _chord_of(tone: Tone) -> tuple[Fraction, int, int, int]:
    return tone.onset, tone.part, tone.staff, tone.voice


def _is_figure(mark: str) -> bool:
    return mark in _FIGURES or mark in _TRILLS or mark.startswith("tremolo-")


def _tremolo_unit(tone: Tone, slashes: int, second: float, is_double: bool) -> float:
    """In quarters. Each slash halves the value, as each of the note's own flags has."""
    value = tone.note.value if tone.note else None
    unit = 0.5 ** (slashes + (value.flags if value else 0))
    if value and value.tuplet:
        # Either note of a double tremolo is written twice as long as it counts.
        unit *= (
            value.tuplet[1] / value.tuplet[0] * (2 if is_double and value.tuplet[0] % 2 == 0 else 1)
        )
    return unit if slashes and unit >= _QUICKEST * second else _QUICK * second


def _even(main: PerformedNote, start: float, end: float, unit: float) -> list[PerformedNote]:
    count = max(round((end - start) / unit), 2)
    step = (end - start) / count
    return [
        replace(main, onset=start + index * step, release=start + (index + 1) * step)
        for index in range(count)
    ]


def _ornaments(tones: Sequence[Tone], chord: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Files put a chord's ornament on its first note, though it is meant for the highest."""
    found = {i: mark for i in chord for mark in tones[i].marks if _is_figure(mark)}
    if list(found) == [chord[0]]:
        found = {max(chord, key=lambda index: tones[index].midi): found[chord[0]]}
    yield from found.items()


def _ornament(
    main: PerformedNote, tone: Tone, mark: str, marks: Sequence[str], bar: Measure, second: float
) -> list[PerformedNote]:
    start, end, quick = main.onset, max(float(tone.end), main.release), _QUICK * second
    if mark in _TRILLS:
        count = max(int((end - start) / quick - 1) // 2 * 2 + 1, _FEWEST_IN_TRILL)
        steps = [step for step, _ in zip(cycle((0, 1)), range(count))]
        onsets = [start + index * (end - start) / count for index in range(count)]
    elif mark.startswith("delayed"):
        steps = [0, *_FIGURES[mark], 0]
        quick = min(quick, (end - start) / (len(steps) + 1))
        onsets = [start, *(end - left * quick for left in range(len(steps) - 1, 0, -1))]
    else:
        steps = [*_FIGURES[mark], 0]
        quick = min(quick, (end - start) / len(steps))
        onsets = [start + index * quick for index in range(len(steps))]
        end = max(main.release, onsets[-1] + quick)
    lighter = max(round(main.velocity * _LIGHTER), 1)
    moves = {step: _semitones(tone.note, step, marks, bar) for step in (-1, 1)}
    return [
        replace(
            main,
            onset=onset,
            release=release,
            midi=main.midi + moves.get(step, 0),
            velocity=lighter if step else main.velocity,
        )
        for step, onset, release in zip(steps, onsets, [*onsets[1:], end], strict=True)
    ]


def _semitones(note: Note | None, step: int, marks: Sequence[str], bar: Measure) -> int:
    """To the note above or below: as the ornament's accidental, the bar or the key has it."""
    if not note or not note.pitch:
        return 0
    neighbour = Pitch.at(note.pitch.diatonic + step)
    alters = [signature_alter(neighbour.letter, bar.signatures[note.part])]
    for other in sorted(bar.notes, key=lambda other: other.onset):
        is_on_its_staff = (other.part, other.staff) == (note.part, note.staff)
        is_earlier = is_on_its_staff and other.onset <= note.onset
        if is_earlier and other.pitch and other.pitch.diatonic == neighbour.diatonic:
            alters.append(other.pitch.alter)
    # An ornament with one other note has one accidental, on whichever side it is printed.
    is_turn = any("turn" in mark for mark in marks)
    sides = ("above" if step > 0 else "below",) if is_turn else ("above", "below")
    for side, _, accidental in (mark.partition("-") for mark in marks):
        if side in sides:
            alters.append(ALTER_OF_ACCIDENTAL[accidental])
    return neighbour.midi + alters[-1] - note.pitch.midi
