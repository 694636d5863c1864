"""One musician's, or a small band's, accompaniment to a song's chords, made up at random.

The corpora have few guitarists alone, few waltzes and no heavy metal. A pattern fills one bar, or
two, with equal slots, and "/" sets its lines apart. "." rests and "-" holds. B is the bass note
and b the other one, D and U strum down and up, C plucks the chord and 1 to 4 one of its strings,
x is a muted strum, P a power chord, p its root, muted, n a note of a riff and m one of a solo.
For drums, k is the kick, s the snare, h the hi-hat, r the ride, c the crash and t a tom.
"""

from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.random import Generator

from continuation.live.corpus import inventing
from continuation.live.corpus.songs import Song
from continuation.live.sounds import DRUMS
from continuation.live.triads import NO_CHORD, TONES
from xunpu.inference import Array

# By the bar's beats, and whether each has three parts. "|" stands between two bars.
_CHORDAL = {
    (4, False): """D-DU-UDU D-DUD-DU D-D-D-D- DUDUDUDU D-DU-UD- D--U-UD- D--D--D- D-xU-UxU B-D-b-D-
        B-DUb-DU B-C.b-C. ..C...C. .C.C.C.C .x.C.x.C C.C.C.C. C--C---- C--C.... C---C--- C-------
        B1213121 B123b123 B1232123 B12B12B1 B-13b213 B2b1B2b3 B.xC.CxC ..CC..x. ..C...CC
        B--bB--b/C.C..C.C B---b---|B---b---/C-C--C-C|-C-C--C- B--bB--b|B--bB--b/C--C--C-|--C--C--
        B---b---|B---b---/C-C-C--C|-C-C-C-- B---b---/.C.C..C. D--D--D-|--D-D-DU D-DU-UDU|-UDU-UDU
        D---D--UDUD-D-DU D-DUD-DUD-DUD-DU D--UD-DU-UD-D-DU DxxUxxDxxUxUDxxx DxxxDxxUxUxxDxDU
        ..CC..CC..CC..CC ..C...C...C...C. B1231231B1231231 D--D--D---D-D-DU xxxxC.xCxxxxC.xx""",
    (3, False): """B-C.C. B-D-D- B-DUDU D-DUDU D-D-DU B-C.C.|b-C.C. B-C-C-|b-C-C- B12321 B-1-2-
        B1C-C- C-C-C- C--C-- B--C.C C---C- B-C--- B12132 D-DUD-""",
    (2, False): "B.C.|b.C. BCbC BDbD D-DU B123 B-DUb-DU C-C- B1213121 C--CC-C-",
    (2, True): "B-Db-D D-UD-U DUDDUD B12321 BCCbCC D--DUD B12b12 C--C-- D-DUDUD-DUDU",
    (3, True): "B-Db-Db-D B12321321 C--C-CC--",
    (4, True): "D-UD-UD-UD-U B12321b12321 CCCCCCCCCCCC B--C-.b--C-. ..C..C..C..C P-PP-PP-PP-P",
}
_RIFFS = """PPPPPPPP P-ppP-pp P--P--P- PppPppPp P-PPx-P- P-----PP P-P-PP-P ppppppP- nn.nn-nn
    n-nnn-n- P--P--P-|--P-P-P- P-pppppp|ppppP-P- P.P..nnn P-xP-xP- p-ppp-ppp-ppP-P- pppppppppppppppp
    P--pp-P--pp-P-P- nnnnnnnnnnnnnnnn P-pnp-pnP-pnp-nn P-----P-----P--- n-nn.n-n..n-nnn-"""
_BASS = {
    4: "B--bB--- BBBBBBBB B---b--- B-B-B-B- B-n-b-n- B--B--n- B.Bb.nB. B-.BB-.nb-.nB-n-",
    3: "B-----|b----- B---b- B-n-b-",
    2: "B-b- B--- B--b",
}
_DRUMS = {
    4: """hhhhhhhh/k.s.k.s. hhhhhhhh/k.s.kks. rrrrrrrr/k.sk.ks. h.h.h.h./k.skk.s. r.r.r.r./kk..s..k
        c.c.c.c./..s...s./kkkkkkkkkkkkkkkk r.r.r.r./..s...s./kkkkkkkk h.h.h.h./kskskkss
        c.c.c.c./....s.../k.kkk.kkk.kkk.kk r.r.r.r./.s.s.s.s/k..kk...k..kk... tttttttt/k.s.k.s.
        rrrrrrrr/k.k.k.k.k.k.k.k./.s.s.s.s hhhhhhhh/....s... r.rrr.rr/..h...h.""",
    3: "k.s.s./h.h.h. k...s./hhhhhh k.h.h./r.rrr.",
    2: "k.s./hhhh ksks",
}
_DRUM_KEYS = {"k": (36,), "s": (38, 40), "h": (42, 46), "r": (51, 53), "c": (49, 57), "t": (43, 45)}
_GUITARS, _DRIVEN_GUITARS, _PIANOS = (24, 25, 25, 26, 27), (27, 29, 30, 30), (0, 0, 1, 4, 16, 21)
_MUTED_GUITAR, _DISTORTED_GUITARS, _BASSES, _ELECTRIC_BASSES_END = 28, (29, 30), range(32, 40), 35
_METRE_CHANCES = {2: 0.08, 3: 0.2, 4: 0.72}  # by the bar's beats
_USUAL_TEMPOS, _COMPOUND_CHANCES = {2: 88, 3: 125, 4: 118}, {2: 0.7, 3: 0.03, 4: 0.12}
_CHORDS_IN_A_RUN = (2, 3, 4, 4, 8, 64)
_HELD_SHARES = (0.55, 0.85, 1.0, 1.0, 1.05)  # of a stroke's length, by player
_ANTICIPATIONS = (0.1, 0.1, 0.55)  # beats by which a player changes chord early
_BARS = 48
_SHAPES = {False: (0, 7, 12, 16, 19, 24), True: (0, 7, 12, 15, 19, 24)}  # by whether it is minor
_RIFF_NOTES = (0, 0, 3, 5, 7, 10, 12)
# The bars that each chord lasts, in turn.
_HARMONIC_RHYTHMS = ((1,), (1,), (2,), (1, 1, 2), (4, 2, 2), (1, 0.5, 0.5), (0.5,), (8,))
_TEMPO_SPREAD, _TEMPOS = 0.25, (58, 205)
_FASTEST_COMPOUND = 125
# Chances of a player's manner.
_RIFF_IN_A_BAND, _RIFF_ALONE = 0.7, 0.3
_INVENTED, _COMPED = 0.4, 0.25
_GUITARIST = 0.8
_SWUNG = 0.18
_SEVENTHS = 0.3
_STRAIGHT, _SWINGS = 0.5, (0.57, 0.68)  # where the offbeat falls
_FASTEST_DRIVEN, _FASTEST_STRUMMED = 13, 9
_MOST_VARIED, _MOST_ACCENT = 0.14, 14  # a share of the slots; velocity
_BACKBEATS = (-4, 12)
_VELOCITY_AND_SPREAD = (76, 7)
_ANY_BEAT, _DOWNBEAT_MORE = 0.6, 0.4  # shares of the accent
_DRUMS_LOUDER = 20
_WEAK_STROKE_SOFTER = 12
_LOWEST_OF_A_BASS, _LOWEST_KEYS = 28, (36, 46)
_STRUM_SPREADS = (0.002, 0.013)  # seconds from string to string
_MUTED_SECONDS, _PALM_MUTED_SECONDS = 0.02, 0.1
_BASS_STRING_RINGS = 1.8  # times its length, on a guitar or piano
_RIFF_SIXTEENTHS = 32
_THUMB_SOFTER = (-8, 24)  # in velocity
_SOLO_KEYS = np.arange(50, 80)
_PENTATONIC = {False: (0, 2, 4, 7, 9), True: (0, 3, 5, 7, 10)}  # by whether the chord is minor
_SOLO_STEP = 3  # semitones, usually


def rebarred(song: Song, random: Generator) -> Song:
    """No notes, and a run of the song's chords in a new metre, tempo and harmonic rhythm."""
    count = int(random.choice(list(_METRE_CHANCES), p=list(_METRE_CHANCES.values())))
    tempo = np.clip(random.lognormal(np.log(_USUAL_TEMPOS[count]), _TEMPO_SPREAD), *_TEMPOS)
    chords = [chord for chord, _ in groupby(song.chords) if chord != NO_CHORD]
    run = np.roll(chords, random.integers(len(chords)))[: random.choice(_CHORDS_IN_A_RUN)]
    bars = _HARMONIC_RHYTHMS[int(random.integers(len(_HARMONIC_RHYTHMS)))]
    beats = np.arange(_BARS * count)
    changes = np.append(0, np.cumsum(np.resize(bars, 2 * _BARS)))
    changes = np.ceil(changes * count) * 60 / tempo
    lengths = np.full(len(beats), count)
    no_notes, each_chord = np.zeros((0, 5)), np.resize(run, len(changes))
    return Song(no_notes, beats * 60 / tempo, beats % count, lengths, changes, each_chord)


def accompanied(song: Song, random: Generator, *, has_band: bool = False) -> Song:
    """With a guitarist or a pianist added, and perhaps a bass and drums."""
    count, style = song.usual_bar_length, random.random()
    is_compound = _is_compound(song, random)
    riff_chance = _RIFF_IN_A_BAND if has_band else _RIFF_ALONE
    is_riff = count == 4 and not is_compound and style < riff_chance
    patterns = _RIFFS if is_riff else _CHORDAL[count, is_compound]
    pattern = _chosen(patterns, song, random)
    if not is_compound and random.random() < _INVENTED:
        signs = "PPppnx" if is_riff else str(random.choice(["D", "C"]))
        pattern = inventing.groove(song, random, signs)
    if not is_compound and not is_riff and random.random() < _COMPED:
        pattern = inventing.comping(song, random)
    programs = _DRIVEN_GUITARS if is_riff else _PIANOS if style > _GUITARIST else _GUITARS
    players = [(pattern, int(random.choice(programs)))]
    if has_band and not is_compound:
        bass_line = _chosen(_BASS[count], song, random)
        players.append((bass_line, int(random.integers(_BASSES.start, _ELECTRIC_BASSES_END))))
        players.append((_chosen(_DRUMS[count], song, random), DRUMS))
    swing = _STRAIGHT if is_compound else _swing(random)
    notes = [_played(song, pattern, program, swing, random) for pattern, program in players]
    return replace(song, notes=np.vstack([song.notes, *notes]))


def improvised(song: Song, random: Generator) -> Song:
    """With a guitarist's solo over the chords in place of its notes."""
    program = int(random.choice(_GUITARS + _DRIVEN_GUITARS[:2]))
    pattern = inventing.solo(song, random)
    return replace(song, notes=_played(song, pattern, program, _swing(random), random))


def _swing(random: Generator) -> float:
    return random.uniform(*_SWINGS) if random.random() < _SWUNG else _STRAIGHT


def _is_compound(song: Song, random: Generator) -> bool:
    if not len(song.notes):
        chance = _COMPOUND_CHANCES[song.usual_bar_length]
        return song.tempo < _FASTEST_COMPOUND and random.random() < chance
    twelfths = np.rint(song.beats_at(song.notes[:, 0]) * 12) % 12
    return bool(np.isin(twelfths, (4, 8)).sum() > (twelfths == 6).sum())


def _chosen(patterns: str, song: Song, random: Generator) -> str:
    """One of those that hands can play at the song's tempo."""
    is_driven = "p" in patterns or "k" in patterns
    fastest = _FASTEST_DRIVEN if is_driven else _FASTEST_STRUMMED  # slots a second

    def speed(pattern: str) -> float:
        slots = max(len(line.partition("|")[0]) for line in pattern.split("/"))
        return slots / song.usual_bar_length * song.tempo / 60

    options = patterns.split()
    return str(random.choice([p for p in options if speed(p) < fastest] or options))


def _played(song: Song, pattern: str, program: int, swing: float, random: Generator) -> Array:
    player, rows = _Instrument(program, random), []
    looseness, accent = random.uniform(0, _MOST_VARIED), random.uniform(0, _MOST_ACCENT)
    backbeat, anticipation = random.uniform(*_BACKBEATS), random.choice(_ANTICIPATIONS)
    for line in pattern.split("/"):
        starts, signs = _slots(song, line, looseness, random)
        swung = np.floor(starts) + np.interp(starts % 1, [0, 0.5, 1], [0, swing, 1])
        times = song.seconds_at(swung)
        chords = song.chords_at(song.seconds_at(starts + anticipation))
        places, is_on_beat = song.places[starts.astype(int)], starts % 1 < 0.01
        velocities = random.normal(*_VELOCITY_AND_SPREAD, len(starts))
        stress = accent * (_ANY_BEAT + _DOWNBEAT_MORE * (places == 0)) + backbeat * (places % 2)
        velocities += is_on_beat * stress
        for index, sign in enumerate(signs[:-1]):
            if sign != "." and chords[index] != NO_CHORD:
                span = times[index], times[index + 1]
                rows += player.strike(sign, chords[index], span, velocities[index], starts[index])
    return np.array(rows).reshape(-1, 5)


def _slots(song: Song, line: str, looseness: float, random: Generator) -> tuple[Array, list[str]]:
    """Where the signs of one line fall, in beats, with now and then one played otherwise."""
    bars, starts, signs = line.split("|"), [], []
    others = [sign for sign in line if sign != "|"]
    for number, first in enumerate(np.flatnonzero(song.places == 0)):
        bar = bars[number % len(bars)]
        for slot, sign in enumerate(bar):
            if slot and random.random() < looseness:
                sign = others[random.integers(len(others))]
            start = first + slot * song.usual_bar_length / len(bar)
            if sign != "-" and start < min(len(song.beats) - 1, first + song.bar_lengths[first]):
                starts.append(start)
                signs.append(sign)
    return np.array(starts), signs


class _Instrument:
    """How one player voices and times a stroke."""

    def __init__(self, program: int, random: Generator) -> None:
        self._program, self._random = program, random
        is_bass = program in _BASSES
        self._lowest = _LOWEST_OF_A_BASS if is_bass else int(random.integers(*_LOWEST_KEYS))
        self._spread = random.uniform(*_STRUM_SPREADS) * (program in (*_GUITARS, *_DRIVEN_GUITARS))
        self._held = random.choice(_HELD_SHARES)
        self._has_sevenths = random.random() < _SEVENTHS
        self._riff = random.choice(_RIFF_NOTES, _RIFF_SIXTEENTHS)
        self._thumb_softer = 0 if is_bass else random.uniform(*_THUMB_SOFTER)
        self._solo_key = int(random.choice(_SOLO_KEYS))
        self._drums = {sign: int(random.choice(keys)) for sign, keys in _DRUM_KEYS.items()}

    def strike(
        self, sign: str, triad: int, span: tuple[float, float], velocity: float, beat: float
    ) -> list[tuple[float, ...]]:
        (start, end), program = span, self._program
        if program == DRUMS:
            return [(start, end, self._drums[sign], velocity + _DRUMS_LOUDER, program)]
        length = (end - start) * (3 if sign.isdigit() else self._held)
        if sign in "xp":
            length = _MUTED_SECONDS if sign == "x" else min(length, _PALM_MUTED_SECONDS)
            program = program if program in (*_DISTORTED_GUITARS, *_PIANOS) else _MUTED_GUITAR
        if sign in "Bb" and self._held >= 1:
            length *= 1 if program in _BASSES else _BASS_STRING_RINGS
        velocity -= _WEAK_STROKE_SOFTER * (sign in "Uxp") + self._thumb_softer * (sign in "Bb")
        return [
            (onset := start + self._spread * (string - 1.5), onset + length, key, velocity, program)
            for string, key in enumerate(self._keys(sign, triad, beat))
        ]

    def _keys(self, sign: str, triad: int, beat: float) -> list[int]:
        root = self._lowest + (TONES[triad, 0] - self._lowest) % 12
        strings = [root + step for step in _SHAPES[bool(triad >= 12)]]
        if self._has_sevenths:
            strings[2] -= 2 if triad >= 12 else (1, 2, 3)[triad % 3]
        if sign == "m":
            return [self._next_of_the_solo(triad)]
        if sign.isdigit():
            return [strings[1 + int(sign)]]
        return {
            "B": strings[:1],
            "b": [root + 7 - 12 * (root > self._lowest + 4)],
            "D": strings,
            "U": strings[:1:-1],
            "C": strings[2:5],
            "x": [key + int(self._random.integers(3)) for key in strings[1:5]],
            "P": [root, root + 7, root + 12],
            "p": [root],
            "n": [root + self._riff[round(4 * beat) % len(self._riff)]],
        }[sign]

    def _next_of_the_solo(self, triad: int) -> int:
        scale = _SOLO_KEYS[np.isin((_SOLO_KEYS - TONES[triad, 0]) % 12, _PENTATONIC[triad >= 12])]
        aim = self._random.normal(self._solo_key, _SOLO_STEP)
        self._solo_key = int(scale[np.abs(scale - aim).argmin()])
        return self._solo_key
