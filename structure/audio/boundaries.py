"""Choosing boundaries: the strongest cues, which also make sections of like length."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from structure.audio.features import FRAMES_A_SECOND
from xunpu.inference import Array

SHORTEST = 4 * FRAMES_A_SECOND
_LENGTHS = np.geomspace(8, 36, 32) * FRAMES_A_SECOND  # that a song's sections may mostly have
_EARLIEST = 1.5 * FRAMES_A_SECOND  # an introduction may be shorter than other sections
_LEEWAY = 0.15  # in the logarithm of a length: so far from the usual one, it pays the full cost
_WEIGHTS = {
    "energy": 0.1, "spectrum": 0.2, "timbre": 0.2, "rhythm": 0.1, "pitch": 0.1, "harmony": 0.1,
    "entry": 0.3, "breath": 1.0, "repetition": 0.3, "lyrics": 1.0,
}  # fmt: skip


@dataclass(frozen=True)
class Settings:
    weights: Mapping[str, float] = field(default_factory=lambda: _WEIGHTS)
    threshold: float = 1.0
    regularity: float = 1.5  # the most that a section of unusual length costs


def novelty_of(cues: Mapping[str, Array], settings: Settings) -> Array:
    return np.sum([settings.weights[name] * cue for name, cue in cues.items()], 0)


def peaks_of(novelty: Array, reach: int = FRAMES_A_SECOND) -> Array:
    """The frames that nothing within `reach` surpasses, away from both ends."""
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(novelty, reach, "edge"), 2 * reach + 1
    )
    peaks = np.flatnonzero(windows.argmax(1) == reach)
    return peaks[(peaks >= _EARLIEST) & (peaks <= len(novelty) - SHORTEST)]


def choose_boundaries(novelty: Array, settings: Settings) -> list[int]:
    """As frames. One search runs for each usual length, and the best of them wins."""
    places = np.array([0, *peaks_of(novelty), len(novelty)])
    gains = np.append(novelty, settings.threshold)[places] - settings.threshold
    totals = np.zeros((len(places), len(_LENGTHS)))
    previous = np.zeros(totals.shape, int)
    for index in range(1, len(places)):
        spans = (places[index] - places[:index])[:, None]
        misfit = np.minimum(
            (np.log(spans / _LENGTHS) / _LEEWAY) ** 2, np.maximum(1, spans / _LENGTHS - 1) ** 0.5
        )
        options = totals[:index] - settings.regularity * misfit
        options[1:][spans[1:, 0] < SHORTEST] = -np.inf
        totals[index], previous[index] = options.max(0) + gains[index], options.argmax(0)
    length, path = totals[-1].argmax(), [len(places) - 1]
    while path[-1]:
        path.append(previous[path[-1], length])
    return places[path[-2:0:-1]].tolist()


def split_long(edges: list[int], novelty: Array, longest: float) -> list[int]:
    """The boundaries to add, each at the strongest cue that keeps clear of both ends."""
    added = []
    waiting = list(pairwise(edges))
    while waiting:
        first, last = waiting.pop()
        if last - first > longest:
            margin = (last - first) // 4
            added.append(first + margin + int(novelty[first + margin : last - margin].argmax()))
            waiting += [(first, added[-1]), (added[-1], last)]
    return added
