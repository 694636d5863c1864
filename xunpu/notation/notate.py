"""Fill measures with the notation of plain tones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import accumulate, count
from statistics import fmean
from typing import NamedTuple

from xunpu.notation.accidentals import with_accidentals
from xunpu.notation.beams import beam_by_metre
from xunpu.notation.clefs import BASS, TREBLE, choose_clefs
from xunpu.notation.house_style import USUAL_STYLE, HouseStyle
from xunpu.notation.rhythm import WrittenValue, as_sextuplets, split, triplet_spans
from xunpu.notation.staves import voice_number
from xunpu.notation.voices import StruckChord, separate_voices
from xunpu.score import Clef, Key, Measure, Note, Pitch, Score, Tone
from xunpu.score.pitch import nearest_spelling

_TREBLE_FROM, _TREBLE_FROM_BELOW = 56, 64  # the mean MIDI pitch of a top staff, and of a lower one


@dataclass(frozen=True)
class _Frame:
    """The part of a measure that is to be filled."""

    measure: Measure
    start: Fraction  # of the measure, in the tones' time
    lead_in: Fraction
    first: Fraction  # within the measure
    style: HouseStyle
    ids: Iterator[str]  # for the new notes


class _Voice(NamedTuple):
    part: int
    staff: int
    number: int
    stem: str


def notate(
    tones: Sequence[Tone],
    measures: Sequence[Measure],
    staves: Sequence[tuple[int, int]],
    *,
    lead_in: Fraction = Fraction(0),
    filled: Fraction = Fraction(0),
    clefs_before: Mapping[tuple[int, int], Clef] | None = None,
    style: HouseStyle = USUAL_STYLE,
) -> list[Measure]:
    """Write `tones`, whose time starts with the first of `measures`, on each (part, staff).

    Tones are in order of onset, on `rhythm.GRID`, and spelled. The first measure may be an upbeat
    after `lead_in` quarters, and may already hold notes for `filled` quarters.
    """
    starts = list(accumulate((measure.length for measure in measures), initial=Fraction(0)))
    alone = Score((), tuple(measures))
    frames = [
        _Frame(measure, starts[index], alone.lead_in(index), Fraction(0), style, _free_ids(measure))
        for index, measure in enumerate(measures)
    ]
    frames[0] = replace(frames[0], lead_in=lead_in, first=filled)
    notes: list[list[Note]] = [[] for _ in measures]
    clefs: list[list[Clef]] = [[] for _ in measures]
    by_staff: dict[tuple[int, int], list[Tone]] = defaultdict(list)
    for tone in tones:
        by_staff[tone.part, tone.staff].append(tone)
    for part, staff in staves:
        own = [tone for tone in by_staff[part, staff] if tone.duration]
        voices = [_by_measure(voice, starts) for voice in separate_voices(own)]
        bars = [
            _staff_bar(frame, part, staff, *bar)
            for frame, *bar in zip(frames, *voices, strict=True)
        ]
        clef = (clefs_before or {}).get((part, staff))
        clef = clef and replace(clef, onset=Fraction(0))
        chosen = (
            [clef] * len(bars)
            if clef and style.keeps_clefs
            else _clefs(own, bars, part, staff, clef)
        )
        for index, wanted in enumerate(chosen):
            notes[index] += bars[index]
            if wanted != clef:
                clefs[index].append(replace(wanted, onset=frames[index].first))
            clef = wanted
    result = []
    for measure, new, changes in zip(measures, notes, clefs, strict=True):
        marked = with_accidentals([*measure.notes, *new], measure.signatures)
        replaced = {(clef.part, clef.staff, clef.onset) for clef in changes}
        staying = (c for c in measure.clefs if (c.part, c.staff, c.onset) not in replaced)
        every = (*measure.notes, *marked[len(measure.notes) :])
        result.append(replace(measure, notes=every, clefs=(*staying, *changes)))
    return result


def _free_ids(measure: Measure) -> Iterator[str]:
    taken = {note.id for note in measure.notes}
    return (name for n in count(len(taken)) if (name := f"{measure.id}.{n}") not in taken)


def _clefs(
    tones: Sequence[Tone], bars: list[list[Note]], part: int, staff: int, before: Clef | None
) -> list[Clef]:
    if not tones or tones[0].is_drum:
        fallback = Clef("percussion", 2) if tones else BASS if staff > 1 else TREBLE
        return [before or replace(fallback, part=part, staff=staff)] * len(bars)
    least = _TREBLE_FROM_BELOW if staff > 1 else _TREBLE_FROM
    usual = BASS if fmean(tone.midi for tone in tones) < least else TREBLE
    if before and (before.sign == "C" or before.octave):
        usual = before
    return choose_clefs(bars, replace(usual, part=part, staff=staff), before)


def _by_measure(voice: list[StruckChord], starts: list[Fraction]) -> list[list[StruckChord]]:
    bars: list[list[StruckChord]] = [[] for _ in starts[1:]]
    first = 0
    for chord in voice:
        onset, end = chord[0].onset, chord[0].end
        while first < len(bars) and starts[first + 1] <= onset:
            first += 1
        index = first
        while index < len(bars) and starts[index] < end:
            bars[index].append(chord)
            index += 1
    return bars


def _staff_bar(frame: _Frame, part: int, staff: int, *voices: list[StruckChord]) -> list[Note]:
    # Another staff's notes, which stay, may have this one's usual numbers.
    taken = {n.voice for n in frame.measure.notes if n.part == part and n.staff != staff}
    numbers = (n for n in count(voice_number(staff)) if n not in taken)
    used = [voice for voice in voices if voice]
    measure = frame.measure
    if not used and not frame.first and measure.length == measure.metre.quarters:
        return [
            Note(
                next(frame.ids), Fraction(0), measure.length, None, None, part, staff, next(numbers)
            )
        ]
    if len(used) < 2:
        return _voice_bar(frame, used[0] if used else [], _Voice(part, staff, next(numbers), ""))
    used.sort(key=lambda voice: -fmean(tone.midi for chord in voice for tone in chord))
    notes: list[Note] = []
    for chords, number, stem in zip(used, numbers, ("up", "down"), strict=False):
        own = _voice_bar(frame, chords, _Voice(part, staff, number, stem))
        is_hidden = frame.style.hides_inner_rests and chords is voices[1]
        notes += map(_unseen, own) if is_hidden else own
    return notes


def _unseen(note: Note) -> Note:
    """A rest that is not needed to count a tuplet."""
    is_needed = not note.is_rest or (note.value and note.value.tuplet)
    return note if is_needed else replace(note, printed=False)


def _voice_bar(frame: _Frame, chords: list[StruckChord], voice: _Voice) -> list[Note]:
    metre, shift = frame.measure.metre, frame.lead_in - frame.start
    now, last = frame.first + frame.lead_in, frame.measure.length + frame.lead_in
    edges: list[Fraction] = [now]
    contents: list[StruckChord] = []
    for chord in chords:
        for edge, content in (chord[0].onset + shift, []), (min(chord[0].end + shift, last), chord):
            if edge > edges[-1]:
                edges.append(edge)
                contents.append(content)
    if last > edges[-1]:
        edges.append(last)
        contents.append([])
    triplets = triplet_spans(edges, metre)
    written = [
        (piece, content)
        for start, end, content in zip(edges, edges[1:], contents, strict=False)
        for piece in split((start, end), metre, triplets, is_rest=not content)
    ]
    pieces = [piece for piece, _ in written]
    pieces = as_sextuplets(pieces, metre) if frame.style.has_sextuplets else pieces
    beams = beam_by_metre(
        pieces, [not chord for _, chord in written], metre, frame.style.joins_beats
    )
    notes = []
    for piece, (_, chord), words in zip(pieces, written, beams, strict=True):
        notes += _chord_notes(frame, voice, piece, chord, words)
    return notes


def _chord_notes(
    frame: _Frame, voice: _Voice, piece: WrittenValue, chord: StruckChord, beams: tuple[str, ...]
) -> list[Note]:
    """Or a rest, if the chord is empty."""
    onset, duration = piece.start - frame.lead_in, piece.value.quarters
    bracket = ("tuplet-start",) * piece.opens_tuplet + ("tuplet-stop",) * piece.closes_tuplet
    new_note = partial(
        Note, onset=onset, duration=duration, value=piece.value, beams=beams,
        part=voice.part, staff=voice.staff, voice=voice.number,
    )  # fmt: skip
    if not chord:
        return [new_note(next(frame.ids), marks=bracket)]
    passed = frame.start + onset - chord[0].onset
    is_first, is_last = not passed, passed + duration >= chord[0].duration
    marks = [mark for tone in chord for mark in tone.marks]
    marks = [mark for mark in marks if (is_last if mark == "slur-stop" else is_first)]
    tones = sorted({tone.midi: tone for tone in chord}.values(), key=lambda tone: tone.midi)
    return [
        new_note(
            next(frame.ids),
            pitch=_pitch_of(tone, frame.measure.signatures[voice.part]),
            drum=tone.midi if tone.is_drum else None,
            stem=voice.stem,
            tie_start=not is_last,
            tie_stop=not is_first or tone.tied_from_before,
            marks=(*bracket, *dict.fromkeys(marks)) if tone is tones[0] else (),
            played=tone.played if is_first else None,
        )
        for tone in tones
    ]


def _pitch_of(tone: Tone, signature: int) -> Pitch | None:
    if tone.is_drum:
        return None
    if tone.fifths is None:
        centre = Key.of_signature(signature).centre
        return Pitch.spelled(tone.midi, nearest_spelling(tone.midi % 12, centre))
    return Pitch.spelled(tone.midi, tone.fifths)
