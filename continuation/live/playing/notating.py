"""A session as a score whose tempo marks follow the clock."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from continuation.live.chart import beat_of
from continuation.live.listening.listener import Beat
from continuation.live.playing.session import Session
from continuation.live.playing.steps import beats_of
from continuation.live.sounds import DRUMS, PROGRAMS
from xunpu.notation import notate
from xunpu.notation.house_style import HouseStyle
from xunpu.score import Clef, Direction, Key, Measure, Metre, Part, Played, Score, Tone

_SHORTEST = Fraction(1, 4)  # of a beat
_CLEFS = {"bass": Clef("F", 4, -1), "guitar": Clef("G", 2, -1)}  # they sound an octave lower


def as_score(session: Session) -> Score:
    """Played from its start, it keeps time with the session's input."""
    beats, is_drums = _filled(session.beats), session.part == "drums"
    metre = session.briefing.known_metre or Metre(4, 4)
    key = Key(0) if is_drums else session.key()
    tones = list(_tones(session, beats, beat_of(metre), key))
    _shorten_to_next(tones)
    staves = 1 + (session.part == "piano")
    empty = tuple(_measures(session, beats, metre, key))
    lead_in = Score((), empty).lead_in(0)
    clefs = {(0, 1): _CLEFS[session.part]} if session.part in _CLEFS else {}
    measures = notate(
        *(tones, empty, [(0, staff + 1) for staff in range(staves)]),
        lead_in=lead_in,
        clefs_before=clefs,
        style=HouseStyle(keeps_clefs=bool(clefs)),
    )
    measures[0] = replace(measures[0], clefs=(*clefs.values(), *measures[0].clefs))
    measures[-1] = replace(measures[-1], barline="light-heavy")
    program = PROGRAMS[session.part] % DRUMS
    return Score((Part(session.part.capitalize(), staves, program, is_drums),), tuple(measures))


def _filled(beats: list[Beat]) -> list[Beat]:
    """With silent beats from the very start, through the pauses, and to the last bar's end."""
    first, last = beats[0], beats[-1]
    filled = []
    for beat, after in pairwise([replace(first, time=0, place=-1), *beats]):
        count = max(1, round((after.time - beat.time) / beat.period))
        times = np.linspace(beat.time, after.time, count, endpoint=False).tolist()
        for index, time in enumerate(times):
            place = (after.place - count + index) % after.bar_length
            filled.append(
                replace(beat, time=time, place=place) if index or beat.place < 0 else beat
            )
    rest = range(1, last.bar_length - last.place + 1)
    closing = [replace(last, time=last.time + n * last.period, place=last.place + n) for n in rest]
    return [*filled, last, *closing]


def _tones(session: Session, beats: list[Beat], quarters: Fraction, key: Key) -> Iterator[Tone]:
    """A beat lasts so many `quarters`. Each note is spelled as a tone of its chord."""
    times, is_drums = np.array([beat.time for beat in beats]), session.part == "drums"
    places = np.arange(len(times)) * float(quarters)
    number_of = {beat.time: number for number, beat in enumerate(beats)}
    for note in session.notes:
        onset = number_of[note.beat.time] + beats_of(note.stroke.step) % 1
        length = max(Fraction(note.stroke.beats).limit_denominator(12), _SHORTEST)
        length = min(1 - onset % 1 if is_drums else length, len(beats) - 1 - onset)
        start, end = np.interp(note.sound[:2], times, places).tolist()
        tone = Tone(onset * quarters, length * quarters, note.sound.midi, is_drum=is_drums)
        tone.played = Played(start - float(tone.onset), end - start, note.sound.velocity)
        tone.staff = 1 + (note.stroke.voice in "R358" and session.part == "piano")
        if not is_drums and (chord := session.spelled(note.beat.chord, key)):
            tone.fifths = next(
                t for t in (*chord.tones, chord.lowest) if (7 * t - tone.midi) % 12 == 0
            )
        yield tone


def _shorten_to_next(tones: list[Tone]) -> None:
    """Each staff is one voice on the page, however long its notes ring."""
    tones.sort(key=lambda tone: tone.onset)
    for staff in (1, 2):
        following = dict(pairwise(dict.fromkeys(t.onset for t in tones if t.staff == staff)))
        for tone in (tone for tone in tones if tone.staff == staff and tone.onset in following):
            tone.duration = min(tone.duration, following[tone.onset] - tone.onset)


def _measures(session: Session, beats: list[Beat], metre: Metre, key: Key) -> Iterator[Measure]:
    starts = [n for n, beat in enumerate(beats[:-1]) if not n or beat.place <= beats[n - 1].place]
    quarters, entry, chord = beat_of(metre), session.beats[0].time, None
    has_upbeat = beats[0].place > 0 and len(starts) > 1
    for number, (first, last) in enumerate(pairwise([*starts, len(beats) - 1]), 1 - has_upbeat):
        directions = []
        for place, (beat, after) in enumerate(pairwise(beats[first : last + 1])):
            tempo = f"{60 * quarters / (after.time - beat.time):.7g}"
            directions.append(Direction(place * quarters, "tempo", tempo, printed=False))
            if beat.chord != chord and beat.time >= entry and session.part != "drums":
                chord = beat.chord
                directions.append(Direction.of_chord(place * quarters, session.spelled(chord, key)))
        length = (last - first) * quarters
        full = length if number else max(length, beats[0].bar_length * quarters)
        yield Measure(
            *(f"m{number}", str(number), length, _metre_of(full, metre)),
            signatures=(key.signature,),
            directions=tuple(directions),
        )


def _metre_of(quarters: Fraction, usual: Metre) -> Metre:
    if quarters == usual.quarters:
        return usual
    unit = max(usual.unit, 4)
    return Metre(int(quarters * unit / 4), unit)
