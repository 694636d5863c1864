"""A session as a score whose tempo marks follow the clock."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from continuation.live.accompanist import Session
from continuation.live.chords import NO_CHORD, chord_name
from continuation.live.listening.listener import Beat
from continuation.live.playing.steps import STEPS
from continuation.live.sounds import DRUMS, PROGRAMS
from xunpu.notation import notate
from xunpu.notation.spelling import estimate_key, spell
from xunpu.score import Chord, Direction, Key, Measure, Metre, Part, Played, Score, Tone


def _filled(beats: list[Beat]) -> list[Beat]:
    """With silent beats from the very start, and through the pauses."""
    first, last = beats[0], beats[-1]
    filled = []
    for beat, after in pairwise([replace(first, time=0, place=-1), *beats]):
        count = max(1, round((after.time - beat.time) / beat.period))
        times = np.linspace(beat.time, after.time, count, endpoint=False).tolist()
        for index, time in enumerate(times):
            place = (after.place - count + index) % after.beats_a_bar
            filled.append(
                replace(beat, time=time, place=place) if index or beat.place < 0 else beat
            )
    rest = range(1, last.beats_a_bar - last.place + 1)
    closing = [replace(last, time=last.time + n * last.period, place=last.place + n) for n in rest]
    return [*filled, last, *closing]


def as_score(session: Session) -> Score:
    """A beat is a quarter. Played from its start, it keeps time with the session's input."""
    beats, is_drums = _filled(session.beats), session.part == "drums"
    times = np.array([beat.time for beat in beats])
    number_of = {beat: number for number, beat in enumerate(beats)}
    tones = []
    for note in session.notes:
        onset = number_of[note.beat] + Fraction(
            STEPS[note.stroke.step % len(STEPS)]
        ).limit_denominator(12)
        start, end = np.interp(note.sound[:2], times, np.arange(len(times))).tolist()
        length = Fraction(note.stroke.beats).limit_denominator(12)
        length = min(
            Fraction(1) - onset % 1 if is_drums else max(length, Fraction(1, 4)),
            len(beats) - 1 - onset,
        )
        is_foot = note.stroke.voice in "R358" and session.part == "piano"
        played = Played(start - float(onset), end - start, note.sound.velocity)
        tones.append(
            Tone(onset, length, note.sound.midi, 0, 1 + is_foot, played=played, is_drum=is_drums)
        )
    _shorten_to_next(tones)
    key = Key(0) if is_drums else estimate_key(tones)
    spell(tones, [key] * len(tones))
    staves = 1 + (session.part == "piano")
    measures = notate(
        tones, list(_measures(beats, key, is_drums)), [(0, s + 1) for s in range(staves)]
    )
    measures[-1] = replace(measures[-1], barline="light-heavy")
    program = PROGRAMS[session.part] % DRUMS
    return Score((Part(session.part.capitalize(), staves, program, is_drums),), tuple(measures))


def _shorten_to_next(tones: list[Tone]) -> None:
    """Each staff is one voice on the page, however long its notes ring."""
    tones.sort(key=lambda tone: tone.onset)
    for staff in (1, 2):
        following = dict(pairwise(dict.fromkeys(t.onset for t in tones if t.staff == staff)))
        for tone in (tone for tone in tones if tone.staff == staff and tone.onset in following):
            tone.duration = min(tone.duration, following[tone.onset] - tone.onset)


def _measures(beats: list[Beat], key: Key, is_drums: bool) -> Iterator[Measure]:
    starts = [n for n, beat in enumerate(beats[:-1]) if not n or beat.place <= beats[n - 1].place]
    chord = None
    for number, (first, last) in enumerate(pairwise([*starts, len(beats) - 1]), 1):
        directions = []
        for place, (beat, after) in enumerate(pairwise(beats[first : last + 1])):
            tempo = f"{60 / (after.time - beat.time):.7g}"
            directions.append(Direction(Fraction(place), "tempo", tempo, printed=False))
            if beat.chord != chord and not is_drums:
                chord = beat.chord
                symbol = chord_name(chord).replace(":maj", "").replace(":min", "m")
                printed = None if chord == NO_CHORD else Chord.parse(symbol)
                directions.append(Direction.of_chord(Fraction(place), printed))
        yield Measure(
            *(f"m{number}", str(number), Fraction(last - first), Metre(last - first, 4)),
            signatures=(key.signature,),
            directions=tuple(directions),
        )
