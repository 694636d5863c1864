"""Making room after a score's last note, and writing new tones there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from continuation.encoding.ensemble import Casting
from xunpu.errors import InputError
from xunpu.notation import notate
from xunpu.notation.clefs import BASS, TREBLE
from xunpu.notation.rhythm import GRID
from xunpu.notation.spelling import spell
from xunpu.score import Key, Measure, Metre, Note, Part, Score, Tone

_ZERO = Fraction(0)
_LONGEST_SLUR = 6  # quarters


@dataclass(frozen=True)
class Room:
    """The score with empty measures added. New music starts in `measures[first]`."""

    score: Score
    first: int
    filled: Fraction  # what that measure already holds
    lead_in: Fraction  # if it is an upbeat

    @property
    def start(self) -> Fraction:
        """Of the first measure with new music, in the score's time."""
        return self.score.starts()[self.first]


def without_trailing_silence(score: Score) -> Score:
    sounding = [position for position, m in enumerate(score.measures, 1) if not m.is_silent]
    return score.until(max(sounding, default=0))


def _check(metre: Metre) -> None:
    if (metre.quarters * 8).denominator > 1:
        raise InputError(f"cannot write new bars in {metre}")


def blank_room(bars: int, metre: Metre, key: Key) -> Room:
    _check(metre)
    measures = [
        Measure(f"new{n}", str(n), metre.quarters, metre, (key.signature,))
        for n in range(1, bars + 1)
    ]
    measures[-1] = replace(measures[-1], barline="light-heavy")
    return Room(Score((Part(),), tuple(measures)), 0, _ZERO, _ZERO)


def make_room(score: Score, bars: int) -> Room:
    *kept, last = score.measures
    full = last.metre.quarters
    _check(last.metre)
    missing = full - last.length - score.lead_in(len(kept))
    missing = missing if missing > 0 and (missing * GRID).denominator == 1 else _ZERO
    digits = [int(m.number) for m in score.measures if m.number.isdecimal()]
    blank = Measure("", "", full, last.metre, last.signatures, metre_printed=last.metre_printed)
    new = [
        replace(blank, number=str(number + (digits or [len(kept) + 1])[-1]))
        for number in range(1, bars + 1)
    ]
    new[-1] = replace(new[-1], barline="light-heavy")
    leads_back = last.repeat_times or jumps_back(last)
    filled = lead_in = _ZERO
    if missing and leads_back:
        new.insert(0, replace(blank, number=f"{last.number}a", length=missing))
        lead_in = full - missing
    if missing and not leads_back:
        new.insert(0, replace(last, length=full, barline=""))
        filled = last.length
    else:
        kept.append(last if last.repeat_times else replace(last, barline="light-light"))
    new = [m if m.id else replace(m, id=f"new{index}") for index, m in enumerate(new, len(kept))]
    return Room(replace(score, measures=(*kept, *new)), len(kept), filled, lead_in)


def jumps_back(measure: Measure) -> bool:
    return any(d.kind == "jump" and d.text in ("dacapo", "dalsegno") for d in measure.directions)


def open_ties(score: Score, casting: Casting) -> list[Note]:
    last = score.measures[-1]
    own = [note for note in last.notes if (note.part, note.staff) in casting.hands]
    return [note for note in own if note.tie_start and note.pitch and note.end == last.length]


def transposition_of(score: Score, part: int) -> tuple[int, int]:
    """Steps and semitones from written to sounding, at the part's end."""
    notes = (n for m in reversed(score.measures) for n in m.notes if n.part == part and n.pitch)
    return next((note.transposition for note in notes), (0, 0))


def fifths_moved(transposition: tuple[int, int]) -> int:
    steps, semitones = transposition
    return 7 * semitones - 12 * steps


def fill(room: Room, casting: Casting, tones: list[Tone], keys: Sequence[Key]) -> Score:
    """Write `tones`, timed from `room.start` and each in its key."""
    score = room.score if casting.hands[0][0] < len(room.score.parts) else _with_piano(room)
    shift = transposition_of(score, casting.hands[0][0])
    spell(tones, keys)
    _pair_slurs(tones)
    for tone in tones:
        tone.part, tone.staff = casting.hands[min(tone.staff, len(casting.hands)) - 1]
        tone.midi, tone.fifths = tone.midi - shift[1], (tone.fifths or 0) - fifths_moved(shift)
    staves = [
        (index, staff + 1) for index, part in enumerate(score.parts) for staff in range(part.staves)
    ]
    old, clefs = score.measures[: room.first], score.until(room.first + 1).closing_clefs()
    new = notate(
        tones,
        score.measures[room.first :],
        staves,
        lead_in=room.lead_in,
        filled=room.filled,
        clefs_before=clefs,
    )
    if shift != (0, 0):
        new = [
            replace(
                m,
                notes=tuple(
                    replace(n, transposition=shift) if n.part == casting.hands[0][0] else n
                    for n in m.notes
                ),
            )
            for m in new
        ]
    return replace(score, measures=(*old, *new))


def _with_piano(room: Room) -> Score:
    score, part = room.score, len(room.score.parts)
    concert = max(index for index, old in enumerate(score.parts) if not old.is_drums)
    moved = fifths_moved(transposition_of(score, concert))
    measures = []
    for index, measure in enumerate(score.measures):
        silent = measure.length if index < room.first else room.filled * (index == room.first)
        rests = [
            Note(f"{measure.id}.piano{s}", _ZERO, silent, part=part, staff=s, voice=4 * s - 3)
            for s in (1, 2)
            if silent
        ]
        clefs = [replace(TREBLE, part=part), replace(BASS, part=part, staff=2)] * (index == 0)
        signatures = (*measure.signatures, measure.signatures[concert] + moved)
        measures.append(
            replace(
                measure,
                signatures=signatures,
                notes=(*measure.notes, *rests),
                clefs=(*measure.clefs, *clefs),
            )
        )
    return replace(score, parts=(*score.parts, Part()), measures=tuple(measures))


def _pair_slurs(tones: list[Tone]) -> None:
    """The model starts and stops slurs note by note; only those with both ends are kept."""
    opened: dict[tuple[int, int], Tone] = {}
    for tone in tones:
        marks, line = tone.marks, (tone.staff, tone.voice)
        tone.marks = tuple(mark for mark in marks if not mark.startswith("slur"))
        if (
            "slur-stop" in marks
            and line in opened
            and 0 < tone.onset - opened[line].onset <= _LONGEST_SLUR
        ):
            opened.pop(line).marks += ("slur-start",)
            tone.marks += ("slur-stop",)
        elif "slur-start" in marks:
            opened[line] = tone
