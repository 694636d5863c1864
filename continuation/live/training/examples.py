"""Training examples: an excerpt's spectra and labels, and how its missing stem was played."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from continuation.live.listening.features import CHORD_STRIDE, FRAMES_A_SECOND, Ear, accents
from continuation.live.playing.steps import (
    REGISTERS,
    SCORER_INPUTS,
    STEPS,
    accents_on_steps,
    nearest_steps,
    register_of,
    scorer_inputs,
)
from continuation.live.songs import Song, excerpt, read_song, roughened, sounded
from continuation.live.sounds import DRUMS, PROGRAMS, Sound
from xunpu.errors import InputError
from xunpu.inference import Array
from xunpu.training.corpus import Arrays

SECONDS = 24


def make_example(job: tuple[Path, Sequence[Path], int]) -> Arrays:
    path, soundfonts, seed = job
    random, song = np.random.default_rng(seed), read_song(path)
    bpm = 60 / np.median(np.diff(song.beats))
    pace = np.clip(bpm * np.exp(random.uniform(-0.25, 0.4)), 62, 210) / bpm
    start = random.uniform(song.beats[0], max(song.beats[-1] - pace * SECONDS, song.beats[0] + 1))
    song = excerpt(song, start, SECONDS, pace, random.choice([0, 0.01, 0.03]))
    part = str(random.choice(list(PROGRAMS)))
    band = _thinned({p: s for p, s in song.parts.items() if p not in song.stem(part)}, random)
    if len(song.beats) < 16 or sum(map(len, band.values())) < 40:
        raise InputError("too little is played in this excerpt")
    beats = _snapped(song)
    font = soundfonts[int(random.integers(len(soundfonts)))]
    bands, semitones = Ear().hear(roughened(sounded(band, SECONDS, font), random))
    # A long frame's middle lies a little over one frame before its end.
    times = (np.arange(len(semitones)) - 0.3) * CHORD_STRIDE / FRAMES_A_SECOND
    return {
        "bands": np.log(bands + 1e-6).astype(np.float16),
        "semitones": np.log(semitones + 1e-6).astype(np.float16),
        "beats": beats,
        "is_downbeat": song.is_downbeat,
        "chords": song.chords_at(times) if band.keys() - {DRUMS} else np.full(len(times), -1),
        **_playing(song, part, beats, accents(bands), random),
    }


def _thinned(parts: dict[int, list[Sound]], random: np.random.Generator) -> dict[int, list[Sound]]:
    """Some instruments dropped, the others at a new balance, and some guitars distorted."""
    share, kept = random.choice([0.3, 0.6, 1.0]), dict[int, list[Sound]]()
    for program, sounds in parts.items():
        if random.random() < share or (program == DRUMS and random.random() < 0.5):
            gain = random.uniform(0.6, 1.2)
            is_driven = 24 <= program < 30 and 30 not in (*parts, *kept) and random.random() < 0.3
            kept[30 if is_driven else program] = [
                sound._replace(velocity=min(127, 1 + int(gain * sound.velocity)))
                for sound in sounds
            ]
    return kept


def _snapped(song: Song) -> Array:
    """The beats were marked on recordings, and the notes lie a little off them."""
    onsets = np.array([sound.start for sounds in song.parts.values() for sound in sounds])
    near = [onsets[np.abs(onsets - beat) < 0.05] for beat in song.beats]
    if np.mean([len(times) > 0 for times in near]) < 0.6:
        raise InputError("its notes don't fit its beats")
    return np.array(
        [np.median(t) if len(t) else beat for t, beat in zip(near, song.beats, strict=True)]
    )


def _playing(
    song: Song, part: str, beats: Array, heard: Array, random: np.random.Generator
) -> Arrays:
    """For each step, what the scorer would know, and the registers that the real stem struck."""
    inputs, targets = [np.zeros((0, SCORER_INPUTS))], [np.zeros((0, REGISTERS))]
    downbeats = np.flatnonzero(song.is_downbeat)
    stem = max((song.parts[p] for p in song.stem(part)), key=len, default=[])
    if len(stem) > 20 and len(downbeats) > 2:
        struck: Array = np.zeros((len(beats) * len(STEPS), REGISTERS))
        places = np.interp([sound.start for sound in stem], beats, np.arange(len(beats)))
        struck[nearest_steps(places), [register_of(part, sound.midi) for sound in stem]] = 1
        struck = struck.reshape(len(beats), len(STEPS), REGISTERS)
        periods, bar = np.diff(beats), int(np.median(np.diff(downbeats)))
        for index in range(downbeats[0] + 2 * bar, len(periods)):
            earlier = (index - bar, index - 2 * bar)
            band = np.mean([accents_on_steps(heard, beats[i], periods[i]) for i in earlier], 0)
            own = struck[index - bar] if random.random() < 0.6 else None
            place = index - downbeats[downbeats <= index][-1]
            inputs.append(scorer_inputs(part, place, bar, periods[index], band, own))
            targets.append(struck[index])
    return {"steps": np.vstack(inputs).astype(np.float16), "struck": np.vstack(targets) > 0}
