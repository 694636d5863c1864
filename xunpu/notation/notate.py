"""Fill measures with the notation of plain tones."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, count
from statistics import mean

from xunpu.notation.beams import beam_by_metre
from xunpu.notation.clefs import BASS, TREBLE, choose_clefs
from xunpu.notation.house_style import USUAL_STYLE, HouseStyle
from xunpu.notation.rhythm import Piece, as_sextuplets, split, triplet_spans
from xunpu.notation.spelling import with_accidentals
from xunpu.notation.voices import Attack, separate_voices
from xunpu.score import Clef, Measure, Note, Pitch, Score, Tone
from xunpu.score.pitch import nearest_spelling

VOICES_A_STAFF = 4  # as notation programs number them: the second staff starts at voice 5


@dataclass(frozen=True)
class _Frame:
    """The part of a measure that is to be filled."""

    measure: Measure
    start: Fraction  # of the measure, in the tones' time
    lead_in: Fraction
    first: Fraction  # within the measure
    style: HouseStyle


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
        _Frame(measure, starts[index], alone.lead_in(index), Fraction(0), style)
        for index, measure in enumerate(measures)
    ]
    frames[0] = replace(frames[0], lead_in=lead_in, first=filled)
    notes: list[list[Note]] = [[] for _ in measures]
    clefs: list[list[Clef]] = [[] for _ in measures]
    for part, staff in staves:
        own = [t for t in tones if (t.part, t.staff) == (part, staff) and t.duration]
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
        taken = {note.id for note in measure.notes}
        ids = (name for n in count(len(taken)) if (name := f"{measure.id}.{n}") not in taken)
        named = [replace(note, id=next(ids)) for note in new]
        marked = with_accidentals([*measure.notes, *named], measure.signatures)
        replaced = {(clef.part, clef.staff, clef.onset) for clef in changes}
        staying = (c for c in measure.clefs if (c.part, c.staff, c.onset) not in replaced)
        every = (*measure.notes, *marked[len(measure.notes) :])
        result.append(replace(measure, notes=every, clefs=(*staying, *changes)))
    return result


def _clefs(
    tones: Sequence[Tone], bars: list[list[Note]], part: int, staff: int, before: Clef | None
) -> list[Clef]:
    if not tones or tones[0].is_drum:
        fallback = Clef("percussion", 2) if tones else BASS if staff > 1 else TREBLE
        return [before or replace(fallback, part=part, staff=staff)] * len(bars)
    usual = BASS if mean(tone.midi for tone in tones) < (64 if staff > 1 else 56) else TREBLE
    if before and (before.sign == "C" or before.octave):
        usual = before
    return choose_clefs(bars, replace(usual, part=part, staff=staff), before)


def _by_measure(voice: list[Attack], starts: list[Fraction]) -> list[list[Attack]]:
    bars: list[list[Attack]] = [[] for _ in starts[1:]]
    for chord in voice:
        index = bisect_right(starts, chord[0].onset) - 1
        while index < len(bars) and starts[index] < chord[0].end:
            bars[index].append(chord)
            index += 1
    return bars


def _staff_bar(frame: _Frame, part: int, staff: int, *voices: list[Attack]) -> list[Note]:
    # Another staff's notes, which stay, may have this one's usual numbers.
    taken = {n.voice for n in frame.measure.notes if n.part == part and n.staff != staff}
    numbers = (n for n in count(VOICES_A_STAFF * (staff - 1) + 1) if n not in taken)
    first_voice, second_voice = next(numbers), next(numbers)
    blank = Note("", Fraction(0), frame.measure.length, part=part, staff=staff, voice=first_voice)
    used = [voice for voice in voices if voice]
    if not used and not frame.first and frame.measure.length == frame.measure.metre.quarters:
        return [blank]
    used.sort(key=lambda voice: -mean(tone.midi for chord in voice for tone in chord))
    notes = []
    for rank, voice in enumerate(used or [[]]):
        stem = ("up", "down")[rank] if len(used) > 1 else ""
        own = _voice_bar(
            frame, voice, replace(blank, voice=(first_voice, second_voice)[rank], stem=stem)
        )
        is_hidden = frame.style.hides_inner_rests and len(used) > 1 and voice is voices[1]
        notes += [_unseen(note) if is_hidden else note for note in own]
    return notes


def _unseen(note: Note) -> Note:
    """A rest that is not needed to count a tuplet."""
    is_needed = not note.is_rest or (note.value and note.value.tuplet)
    return note if is_needed else replace(note, printed=False)


def _voice_bar(frame: _Frame, chords: list[Attack], blank: Note) -> list[Note]:
    metre, shift = frame.measure.metre, frame.lead_in - frame.start
    now, last = frame.first + frame.lead_in, frame.measure.length + frame.lead_in
    edges: list[Fraction] = [now]
    contents: list[Attack] = []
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
        onset, value = piece.start - frame.lead_in, piece.value
        note = replace(blank, onset=onset, duration=value.quarters, value=value, beams=words)
        notes += _chord_notes(note, piece, chord, piece.start - shift, frame)
    return notes


def _chord_notes(
    note: Note, piece: Piece, chord: Attack, at: Fraction, frame: _Frame
) -> list[Note]:
    bracket = ("tuplet-start",) * piece.opens_tuplet + ("tuplet-stop",) * piece.closes_tuplet
    if not chord:
        return [replace(note, marks=bracket, stem="")]
    notes: list[Note] = []
    is_first, is_last = at == chord[0].onset, at + note.duration >= chord[0].end
    marks = [mark for tone in chord for mark in tone.marks]
    marks = [mark for mark in marks if (is_last if mark == "slur-stop" else is_first)]
    for tone in sorted({tone.midi: tone for tone in chord}.values(), key=lambda tone: tone.midi):
        fifths = tone.fifths
        if fifths is None:
            fifths = nearest_spelling(tone.midi % 12, frame.measure.signatures[note.part] + 2.2)
        notes.append(
            replace(
                note,
                pitch=None if tone.is_drum else Pitch.spelled(tone.midi, fifths),
                drum=tone.midi if tone.is_drum else None,
                tie_start=not is_last,
                tie_stop=not is_first or tone.tied_from_before,
                marks=() if notes else (*bracket, *dict.fromkeys(marks)),
                played=tone.played if is_first else None,
            )
        )
    return notes
