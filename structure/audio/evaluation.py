"""Inner section starts against people's labels, as F within half a second and within three."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from structure.audio.boundaries import Settings, choose_boundaries, novelty_of, peaks_of
from structure.audio.cues import cues_of
from structure.audio.features import FRAMES_A_SECOND, read_features
from structure.audio.timed_lines import lyrics_cue, read_timed_lines
from xunpu import InputError
from xunpu.files import read_table
from xunpu.inference import Array
from xunpu.reporting.figures import Table, f_measure, matches

_WINDOWS = (0.5, 3.0)
_THRESHOLDS, _REGULARITIES = (0.7, 1.0, 1.3, 1.6, 2.0), (0, 0.75, 1.5, 3)  # that are tried
_FIXED_LENGTH = 150  # frames of a segment, for the baseline that cuts blindly


@dataclass(frozen=True)
class _Labelled:
    kind: str
    cues: dict[str, Array]
    lyrics: dict[str, Array]  # its cue, if it has timed lines
    starts: list[float]

    def scores(self, frames: Sequence[int] | Array) -> list[float]:
        found = [frame / FRAMES_A_SECOND for frame in frames]
        sizes = len(found), len(self.starts)
        return [f_measure(matches(found, self.starts, window), *sizes) for window in _WINDOWS]

    def scores_with(self, settings: Settings, *, lyrics: bool = False) -> list[float]:
        cues = self.cues | self.lyrics if lyrics else self.cues
        return self.scores(choose_boundaries(novelty_of(cues, settings), settings))


def _read(labels: Path) -> _Labelled:
    features, lines = read_features(labels.with_name("mix.ogg")), labels.with_name("lines.tsv")
    cues, lyrics = cues_of(features), {}
    if lines.exists():
        lyrics["lyrics"] = lyrics_cue(read_timed_lines(lines), novelty_of(cues, Settings()))
    starts = [start for row in read_table(labels) if (start := float(row["start"])) > 1]
    return _Labelled(labels.parent.parent.name, cues, lyrics, starts)


def _spectral_peaks(recording: _Labelled) -> Array:
    peaks = peaks_of(novelty := recording.cues["spectrum"], 4 * FRAMES_A_SECOND)
    return peaks[novelty[peaks] > 0.5]


def evaluate(data: Path, report: Callable[[str], None]) -> list[Table]:
    report("Listening to the recordings")
    recordings = list(map(_read, sorted(data.glob("audio/*/*/sections.tsv"))))
    if len(recordings) < 2:
        raise InputError(f"{data} holds too few recordings with a sections.tsv")
    usual = Settings()
    grid = {
        f"threshold {threshold:g}, regularity {regularity:g}": [
            r.scores_with(replace(usual, threshold=threshold, regularity=regularity))
            for r in recordings
        ]
        for threshold in _THRESHOLDS
        for regularity in _REGULARITIES
    }
    table = np.array(list(grid.values()))  # settings, recordings, windows
    others = table.sum((1, 2))[:, None] - table.sum(2)
    methods = {
        "as shipped": [r.scores_with(usual) for r in recordings],
        "the two settings chosen with each recording left out": table[
            others.argmax(0), range(len(recordings))
        ],
        "with timed lines, where there are any": [
            r.scores_with(usual, lyrics=True) for r in recordings
        ],
        "baseline: peaks of spectral change": [r.scores(_spectral_peaks(r)) for r in recordings],
        "baseline: every 15 seconds": [
            r.scores(range(_FIXED_LENGTH, len(r.cues["energy"]), _FIXED_LENGTH)) for r in recordings
        ],
    }
    for name in recordings[0].cues:
        without = replace(usual, weights={**usual.weights, name: 0})
        methods[f"without {name}"] = [r.scores_with(without) for r in recordings]

    def means(scores: Sequence[Sequence[float]] | Array) -> dict[str, float]:
        columns = defaultdict(list)
        for recording, row in zip(recordings, scores, strict=True):
            for window, score in zip(_WINDOWS, row, strict=True):
                columns[f"{recording.kind}, {window:g} s"].append(score)
        return {name: float(np.mean(column)) for name, column in columns.items()}

    return [
        Table("Method", {name: means(scores) for name, scores in methods.items()}),  # type: ignore[arg-type]
        Table("Settings", {name: means(scores) for name, scores in grid.items()}),
    ]
