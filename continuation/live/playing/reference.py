"""The groove of a clip that shows the part wanted."""

from collections import Counter
from collections.abc import Container, Iterable
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import numpy as np

from continuation.live.briefing import Briefing
from continuation.live.chart import beat_of
from continuation.live.listening.features import FRAMES_A_SECOND
from continuation.live.listening.hearing import CHUNK, Hearing
from continuation.live.listening.listener import Listener
from continuation.live.playing.grooves import STRAIGHT, SWUNG, Groove, Stroke
from continuation.live.playing.steps import STEPS, accents_on_steps, nearest_steps, register_of
from continuation.live.playing.voicing import DRUM_KEYS
from continuation.live.stream import chunks_of
from xunpu import InputError, OptionError, Score, read
from xunpu.inference import Array
from xunpu.reading import SCORE_SUFFIXES
from xunpu.score import Metre, Tone, tones_of

_BEATS = 4  # of a groove
_LEFT_HAND = 50  # a chord with a lower MIDI pitch has its root in the bass
_LOW = 55  # a single note below this MIDI pitch is a bass note
_CLEARLY_SWUNG = 1.3  # times the accent on a straight offbeat
_STRUCK = np.array([0.6, 0.6, 0.35])  # of the strongest stroke: low, middle and high
_FAMILIES = {"piano": range(8), "guitar": range(24, 32), "bass": [*range(32, 40), 43]}  # programs
_VOICES_BY_REGISTER = {"drums": "ksh", "bass": "R..", "piano": "RC.", "guitar": ".C."}


def read_groove(path: Path, part: str) -> Groove:
    is_written = path.suffix.lower() in SCORE_SUFFIXES
    if not (groove := _written(read(path), part) if is_written else _heard(path, part)):
        raise InputError(f"no groove for {part} was found in {path}")
    return groove


def _written(score: Score, part: str) -> Groove:
    """The bar that comes most often."""
    bars: Counter[Groove] = Counter()
    players = _players(score, part)
    for measure in score.measures:
        tones = [t for t in tones_of([measure]) if t.duration and t.is_drum == (part == "drums")]
        tones = [tone for tone in tones if tone.part in players]
        beat = _beat_in(measure.metre)
        strokes = set()
        for onset, group in groupby(tones, lambda tone: tone.onset):
            together, step = list(group), int(nearest_steps(np.array([float(onset / beat)]))[0])
            length = float(min(tone.duration for tone in together) / beat)
            strokes |= {Stroke(step, v, length) for v in _voices(together, tones[0].midi, part)}
        if strokes and measure.length == measure.metre.quarters:
            bars[_in_four(strokes, round(measure.length / beat))] += 1
    return max(bars, key=bars.__getitem__, default=frozenset())


def _players(score: Score, part: str) -> Container[int]:
    """Of a band, those who have the part's kind of instrument; all, if nobody has."""
    own = [
        index
        for index, player in enumerate(score.parts)
        if not player.is_drums and player.program in _FAMILIES.get(part, ())
    ]
    return own or range(len(score.parts))


def _beat_in(metre: Metre) -> Fraction:
    """As the accompanist counts it. Uneven beats are evened out."""
    try:
        return beat_of(metre)
    except OptionError:
        return metre.quarters / len(metre.beats)


def _in_four(strokes: Iterable[Stroke], bar_length: int) -> Groove:
    """Cut short, or begun again, so that it can be fitted to any bar."""
    return frozenset(
        stroke._replace(step=step)
        for stroke in strokes
        for step in range(stroke.step, _BEATS * len(STEPS), bar_length * len(STEPS))
    )


def _voices(tones: list[Tone], first: int, part: str) -> set[str]:
    if part == "drums":
        named = {key: voice for voice, key in DRUM_KEYS.items()}
        return {named.get(t.midi, "ksh"[register_of(part, t.midi)]) for t in tones}
    lowest = min(tone.midi for tone in tones)
    if part != "bass" and len(tones) > 1:
        return {"C", "R"} if lowest < _LEFT_HAND and part == "piano" else {"C"}
    interval = (lowest - first) % 12
    degree = 1 if interval in (3, 4) else 2 if interval == 7 else 0
    is_low = part == "bass" or lowest < _LOW
    return {"8" if is_low and lowest == first + 12 else ("R35" if is_low else "abc")[degree]}


def _heard(path: Path, part: str) -> Groove:
    """The steps of the bar on which the clip has its accents."""
    found: list[list[Array]] = [[] for _ in range(_BEATS)]
    for cue in map(Listener(Briefing()).listen, Hearing().of_all(chunks_of(path))):
        origin = cue.start - CHUNK - len(cue.accents) / FRAMES_A_SECOND
        for beat in cue.beats:
            if (start := beat.time - 2 * beat.bar_length * beat.period - origin) > 0:
                found[beat.place].append(accents_on_steps(cue.accents, start, beat.period))
    if not all(found[:2]):
        return frozenset()
    strengths = np.array([np.mean(beat, 0) for beat in found if beat])  # beats, steps, registers
    is_swung = strengths[:, SWUNG[2]].mean() > _CLEARLY_SWUNG * strengths[:, STRAIGHT[2:]].mean()
    feel, voices = SWUNG if is_swung else STRAIGHT, _VOICES_BY_REGISTER[part]
    is_struck = strengths > _STRUCK * strengths.max((0, 1))
    strokes = (
        Stroke(beat * len(STEPS) + step, voices[register], 0.5)
        for beat, step, register in np.argwhere(is_struck).tolist()
        if step in feel and voices[register] != "."
    )
    return _in_four(strokes, len(strengths))
