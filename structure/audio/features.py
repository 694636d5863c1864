"""A recording as ten frames a second."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from xunpu import InputError
from xunpu.audio.recording import (
    LOWEST_SEMITONE,
    RATE,
    SEMITONES,
    Spectra,
    mel_bands,
    read_blocks,
    semitone_bands,
)
from xunpu.inference import Array

FRAMES_A_SECOND = 10
FINE = 5  # frames of `attacks` to a frame
_HOP = RATE // FRAMES_A_SECOND
_SHORT, _LONG, _BANDS = 512, 2048, 40
_SILENCE = 3e-4  # of full scale


@dataclass(frozen=True)
class Features:
    seconds: float
    peaks: Array  # the waveform's outline
    bands: Array  # (frames, mel bands), logarithmic
    unrest: Array  # (frames, mel bands), how much each varies within the frame
    semitones: Array  # (frames, semitones), what stands out from its neighbours
    attacks: Array  # (frames * FINE)
    level: Array  # decibels against the recording's loud stretches

    @cached_property
    def chroma(self) -> Array:
        classes = (np.arange(SEMITONES) + LOWEST_SEMITONE) % 12
        return self.semitones @ np.eye(12, dtype=np.float32)[classes]

    @cached_property
    def timbre(self) -> Array:
        """Cepstral coefficients."""
        cosines = np.cos(np.pi * np.outer(np.arange(_BANDS) + 0.5, np.arange(1, 13)) / _BANDS)
        return self.bands @ cosines.astype(np.float32)


def read_features(path: Path) -> Features:
    short, long = Spectra(_SHORT, _HOP // FINE), Spectra(_LONG, _HOP)
    peaks, powers, fine, pitched = [], [], [], []
    samples = 0
    for block in read_blocks(path, 10 * RATE):
        samples += len(block)
        block = np.pad(block, (0, -len(block) % _HOP))
        peaks.append(np.abs(block).reshape(-1, _HOP).max(1))
        powers.append(block.reshape(-1, _HOP).var(1))
        fine.append(short(block) @ mel_bands(_SHORT, _BANDS))
        pitched.append(long(block) @ semitone_bands(_LONG))
    if not samples or np.concatenate(powers).max() < _SILENCE**2:
        raise InputError(f"{path} is silent")
    power, bands, semitones = map(np.concatenate, (powers, fine, pitched))
    bands, semitones = (np.log1p(x * (10 / x.mean()), out=x) for x in (bands, semitones))
    around = (np.roll(semitones, 2, 1) + np.roll(semitones, -2, 1)) / 2
    return Features(
        samples / RATE,
        np.concatenate(peaks),
        bands.reshape(-1, FINE, _BANDS).mean(1),
        bands.reshape(-1, FINE, _BANDS).std(1),
        np.maximum(semitones - around, 0),
        np.maximum(np.diff(bands, axis=0, prepend=bands[:1]), 0).mean(1),
        10 * np.log10(power / np.percentile(power[power > _SILENCE**2], 80) + 1e-6),
    )
