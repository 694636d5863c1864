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
_ELECTRIC_GUITARS = range(26, 32)
_BLOCK = RATE // 50  # samples that the compressor turns down together


def performed(notes: Array, samplers: Sequence[SampleBank], size: int, random: Generator) -> Array:
    """Each instrument a little out of time, at a level and through an amplifier of its own."""
    mix, looseness = np.zeros(size, np.float32), random.choice([0.002, 0.007, 0.012, 0.018])
    wall_of_guitars = random.random() < 0.2
    for program in np.unique(notes[:, PROGRAM]).astype(int).tolist():
        own = _loosened(notes[notes[:, PROGRAM] == program], looseness, random)
        voice = DRUMS + int(random.integers(len(KITS))) if program == DRUMS else program
        stem = samplers[int(random.integers(len(samplers)))].play(own, voice, size)
        gain = random.lognormal(0, 0.4)
        if program in _ELECTRIC_GUITARS and (wall_of_guitars or random.random() < 0.3):
            stem = _overdriven(stem, random)
            gain *= 1 + 1.5 * wall_of_guitars
        mix += stem * gain
    return mix


def _loosened(notes: Array, looseness: float, random: Generator) -> Array:
    """The notes of one chord are early or late together."""
    notes = notes.copy()
    moments = np.arange(0, notes[:, END].max() + 0.2, 0.1)
    errors = np.interp(notes[:, START], moments, random.normal(0, looseness, len(moments)))
    notes[:, START] = np.maximum(notes[:, START] + errors, 0)
    notes[:, END] = np.maximum(notes[:, END] + errors, notes[:, START] + 0.01)
    notes[:, VELOCITY] = (notes[:, VELOCITY] * random.normal(1, 0.07, len(notes))).clip(10, 127)
    notes[:, KEY] = notes[:, KEY].clip(21, 108)
    return notes


def _overdriven(stem: Array, random: Generator) -> Array:
    level = float(stem.std()) + 1e-9
    driven = np.tanh(stem * (2 ** random.uniform(0, 4.5) / level))
    driven[1:] += driven[:-1].copy()  # a loudspeaker takes the top off
    return driven * (level / (float(driven.std()) + 1e-9))


@cache
def _room(number: int, size: int) -> Array:
    """The spectrum of a tail of echoes, whose top dies away first."""
    random, times = np.random.default_rng(number), np.arange(RATE) / RATE
    decay = np.exp(-7 * times / random.uniform(0.15, 1.8))
    bright = random.normal(size=RATE)
    tail = np.convolve(bright, np.ones(6) / 3, "same") * decay + bright * decay**2
    tail[: random.integers(40, 400)] = 0
    return np.fft.rfft((tail / np.linalg.norm(tail)).astype(np.float32), size)


@cache
def _hiss() -> Array:
    return np.random.default_rng(0).normal(size=100 * RATE).astype(np.float32)


def noise(size: int, random: Generator) -> Array:
    return _hiss()[random.integers(len(_hiss()) - size) :][:size]


def recorded(samples: Array, random: Generator) -> Array:
    """With a room, a compressor driven into distortion, and noise."""
    if random.random() < 0.65:
        size = len(samples) + 2 * RATE
        room = 1 + random.uniform(0.1, 1.0) * _room(int(random.integers(_ROOMS)), size)
        dry = torch.fft.rfft(torch.from_numpy(samples), size)  # far faster than numpy's
        samples = torch.fft.irfft(dry * torch.from_numpy(room)).numpy()[: len(samples)]
    loudness = np.convolve(samples.reshape(-1, _BLOCK).std(1), [0.1, 0.2, 0.4, 0.2, 0.1], "same")
    gains = (loudness + 0.2 * loudness.mean() + 1e-9) ** -max(random.uniform(-0.3, 0.6), 0)
    ramps = gains[:, None] + np.diff(gains, append=gains[-1])[:, None] * np.arange(_BLOCK) / _BLOCK
    samples = samples * ramps.astype(np.float32).ravel()
    drive = float(random.choice([0.1, 0.1, 0.3, 0.7, 1.5]))
    samples = np.tanh(samples * (drive / (float(samples.std()) + 1e-9)))
    level = float(samples.std()) * 10 ** random.uniform(-3.2, -1) + 1e-6
    return samples + noise(len(samples), random) * level
