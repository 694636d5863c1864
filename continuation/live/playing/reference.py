"""The groove of a clip that shows the part wanted."""

from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np

from continuation.live.briefing import Briefing
from continuation.live.listening.features import FRAMES_A_SECOND
from continuation.live.listening.hearing import CHUNK, Hearing
from continuation.live.listening.listener import Listener
from continuation.live.playing.grooves import STRAIGHT, SWUNG, Groove, Stroke
from continuation.live.playing.steps import STEPS, accents_on_steps, nearest_steps, register_of
from continuation.live.playing.voicing import DRUM_KEYS
from continuation.live.stream import chunks_of
from xunpu import InputError, Score, read
from xunpu.inference import Array
from xunpu.reading import SCORE_SUFFIXES
from xunpu.score import Tone, tones_of

_LONGEST = 4 * len(STEPS)
_LEFT_HAND = 50  # a chord with a lower MIDI pitch has its root in the bass
_LOW = 55
_CLEARLY_SWUNG = 1.3
_STRUCK = np.array([0.6, 0.6, 0.35])  # of the strongest stroke: low, middle and high


def read_groove(path: Path, part: str) -> Groove:
    is_written = path.suffix.lower() in SCORE_SUFFIXES
    if not (groove := _written(read(path), part) if is_written else _heard(path, part)):
        raise InputError(f"no groove for {part} was found in {path}")
    return groove


def _written(score: Score, part: str) -> Groove:
    """The bar that comes most often."""
    bars: Counter[Groove] = Counter()
    for measure in score.measures:
        tones = [t for t in tones_of([measure]) if t.duration and t.is_drum == (part == "drums")]
        beat = measure.metre.quarters / len(measure.metre.beats)
        strokes = set()
        for onset, group in groupby(tones, lambda tone: tone.onset):
            together, step = list(group), int(nearest_steps(np.array([float(onset / beat)]))[0])
            length = float(min(tone.duration for tone in together) / beat)
            strokes |= {Stroke(step, v, length) for v in _voices(together, tones[0].midi, part)}
        if strokes and measure.length == measure.metre.quarters:
            bars[frozenset(stroke for stroke in strokes if stroke.step < _LONGEST)] += 1
    return max(bars, key=bars.__getitem__, default=frozenset())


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
    found: list[list[Array]] = [[] for _ in range(4)]
    for cue in map(Listener(Briefing()).listen, Hearing().of_all(chunks_of(path))):
        origin = cue.start - CHUNK - len(cue.accents) / FRAMES_A_SECOND
        for beat in cue.beats:
            if (start := beat.time - 2 * beat.bar_length * beat.period - origin) > 0:
                found[beat.place].append(accents_on_steps(cue.accents, start, beat.period))
    if not all(found[:2]):
        return frozenset()
    strengths = np.array([np.mean(beat, 0) for beat in found if beat])  # beats, steps, registers
    feel = (
        SWUNG
        if strengths[:, SWUNG[2]].mean() > strengths[:, STRAIGHT[2:]].mean() * _CLEARLY_SWUNG
        else STRAIGHT
    )
    voices = {"drums": "ksh", "bass": "R", "piano": "RC", "guitar": ".C"}[part]
    is_struck = strengths > _STRUCK * strengths.max((0, 1))
    return frozenset(
        Stroke(beat * len(STEPS) + step, voices[register], 0.5)
        for beat, step, register in np.argwhere(is_struck).tolist()
        if step in feel and voices[register : register + 1].strip(".")
    )
