"""What lies between the notes and the microphone: players, amplifiers, a room and noise."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from numpy.random import Generator

from continuation.live.corpus.songs import END, KEY, PROGRAM, START, VELOCITY
from continuation.live.sounds import DRUMS
from continuation.live.training.sampler import KITS, SampleBank
from xunpu.audio.recording import RATE
from xunpu.inference import Array

_ROOMS = 40
_LOOSENESSES = (0.002, 0.007, 0.012, 0.018)  # seconds by which a band's notes miss their time
_DRIVES = (0.1, 0.1, 0.3, 0.7, 1.5)  # into a recording's distortion; the least leaves it clean
_COMPRESSOR_WINDOW = (0.1, 0.2, 0.4, 0.2, 0.1)
_ELECTRIC_GUITARS = range(26, 32)
_BLOCK = RATE // 50  # samples that the compressor turns down together
_WALL_CHANCE = 0.2
_OVERDRIVE_CHANCE = 0.3
_WALL_LOUDER = 1.5
_GAIN_SPREAD = 0.4
_TIMING_STEP = 0.1  # seconds over which a player's error holds
_VELOCITY_SPREAD, _VELOCITIES = 0.07, (10, 127)
_PIANO_KEYS = (21, 108)
_MOST_OVERDRIVE = 4.5  # doublings of the level
_SIXTY_DECIBELS, _DECAY_SECONDS = 7, (0.15, 1.8)
_FIRST_ECHO_SAMPLES = (40, 400)
_ROOM_CHANCE = 0.65
_ECHO_LEVELS = (0.1, 1.0)
_COMPRESSOR_FLOOR, _COMPRESSIONS = 0.2, (-0.3, 0.6)  # below zero there is none
_NOISE_POWERS = (-3.2, -1)


def performed(notes: Array, samplers: Sequence[SampleBank], size: int, random: Generator) -> Array:
    """Each instrument a little out of time, at a level and through an amplifier of its own."""
    mix, looseness = np.zeros(size, np.float32), random.choice(_LOOSENESSES)
    wall_of_guitars = random.random() < _WALL_CHANCE
    for program in np.unique(notes[:, PROGRAM]).astype(int).tolist():
        own = _loosened(notes[notes[:, PROGRAM] == program], looseness, random)
        voice = DRUMS + int(random.integers(len(KITS))) if program == DRUMS else program
        stem = samplers[int(random.integers(len(samplers)))].play(own, voice, size)
        gain = random.lognormal(0, _GAIN_SPREAD)
        if program in _ELECTRIC_GUITARS and (
            wall_of_guitars or random.random() < _OVERDRIVE_CHANCE
        ):
            stem = _overdriven(stem, random)
            gain *= 1 + _WALL_LOUDER * wall_of_guitars
        mix += stem * gain
    return mix


def _loosened(notes: Array, looseness: float, random: Generator) -> Array:
    """The notes of one chord are early or late together."""
    notes = notes.copy()
    moments = np.arange(0, notes[:, END].max() + 0.2, _TIMING_STEP)
    errors = np.interp(notes[:, START], moments, random.normal(0, looseness, len(moments)))
    notes[:, START] = np.maximum(notes[:, START] + errors, 0)
    notes[:, END] = np.maximum(notes[:, END] + errors, notes[:, START] + 0.01)
    notes[:, VELOCITY] = (notes[:, VELOCITY] * random.normal(1, _VELOCITY_SPREAD, len(notes))).clip(
        *_VELOCITIES
    )
    notes[:, KEY] = notes[:, KEY].clip(*_PIANO_KEYS)
    return notes


def _overdriven(stem: Array, random: Generator) -> Array:
    level = float(stem.std()) + 1e-9
    driven = np.tanh(stem * (2 ** random.uniform(0, _MOST_OVERDRIVE) / level))
    driven[1:] += driven[:-1].copy()  # a loudspeaker takes the top off
    return driven * (level / (float(driven.std()) + 1e-9))


@cache
def _room(number: int, size: int) -> Array:
    """The spectrum of a tail of echoes, whose top dies away first."""
    random, times = np.random.default_rng(number), np.arange(RATE) / RATE
    decay = np.exp(-_SIXTY_DECIBELS * times / random.uniform(*_DECAY_SECONDS))
    bright = random.normal(size=RATE)
    tail = np.convolve(bright, np.ones(6) / 3, "same") * decay + bright * decay**2
    tail[: random.integers(*_FIRST_ECHO_SAMPLES)] = 0
    return np.fft.rfft((tail / np.linalg.norm(tail)).astype(np.float32), size)


@cache
def _hiss() -> Array:
    return np.random.default_rng(0).normal(size=100 * RATE).astype(np.float32)


def noise(size: int, random: Generator) -> Array:
    return _hiss()[random.integers(len(_hiss()) - size) :][:size]


def recorded(samples: Array, random: Generator) -> Array:
    """With a room, a compressor driven into distortion, and noise."""
    if random.random() < _ROOM_CHANCE:
        size = len(samples) + 2 * RATE
        room = 1 + random.uniform(*_ECHO_LEVELS) * _room(int(random.integers(_ROOMS)), size)
        dry = torch.fft.rfft(torch.from_numpy(samples), size)  # far faster than numpy's
        samples = torch.fft.irfft(dry * torch.from_numpy(room)).numpy()[: len(samples)]
    loudness = np.convolve(samples.reshape(-1, _BLOCK).std(1), _COMPRESSOR_WINDOW, "same")
    gains = (loudness + _COMPRESSOR_FLOOR * loudness.mean() + 1e-9) ** -max(
        random.uniform(*_COMPRESSIONS), 0
    )
    ramps = gains[:, None] + np.diff(gains, append=gains[-1])[:, None] * np.arange(_BLOCK) / _BLOCK
    samples = samples * ramps.astype(np.float32).ravel()
    drive = float(random.choice(_DRIVES))
    samples = np.tanh(samples * (drive / (float(samples.std()) + 1e-9)))
    level = float(samples.std()) * 10 ** random.uniform(*_NOISE_POWERS) + 1e-6
    return samples + noise(len(samples), random) * level
