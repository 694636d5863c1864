"""A recording in, its sections out."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from structure.audio.boundaries import SHORTEST, Settings, choose_boundaries, novelty_of, split_long
from structure.audio.character import feeling_of, letters_of
from structure.audio.cues import cues_of
from structure.audio.features import FRAMES_A_SECOND, read_features
from structure.audio.timed_lines import TimedLine, lyrics_cue
from xunpu import InputError, OptionError
from xunpu.inference import Array, sigmoid

LONGEST = 60.0  # seconds
_NOTABLE = 0.2  # what a cue must add to be named


@dataclass(frozen=True)
class Segment:
    """`confidence`, `reasons` and `is_inserted` are about the boundary at its start."""

    start: float
    end: float
    label: str
    valence: float
    arousal: float
    confidence: float = 1.0
    reasons: tuple[str, ...] = ()
    is_inserted: bool = False  # only because the section was too long
    is_automatic: bool = True  # its valence and arousal, until a person has set them


@dataclass(frozen=True)
class Segmentation:
    segments: tuple[Segment, ...]
    peaks: Array = field(repr=False)  # this and the following have `FRAMES_A_SECOND`
    novelty: Array = field(repr=False)
    cues: dict[str, Array] = field(repr=False)


def segment(
    path: str | os.PathLike[str], lines: Sequence[TimedLine] = (), longest: float = LONGEST
) -> Segmentation:
    """Raises `InputError` if the recording is missing, damaged or silent."""
    if not longest >= 2 * SHORTEST / FRAMES_A_SECOND:
        raise OptionError(f"allow segments of at least {2 * SHORTEST // FRAMES_A_SECOND} seconds")
    features, settings = read_features(Path(path)), Settings()
    if lines and lines[-1].start > features.seconds + 5:
        raise InputError(f"the lyrics go on after {path} has ended, so they are not timed to it")
    cues, frames = cues_of(features), len(features.level)
    if lines:
        cues["lyrics"] = lyrics_cue(lines, novelty_of(cues, settings))
    novelty = novelty_of(cues, settings)
    edges = [0, *choose_boundaries(novelty, settings), frames]
    inserted = split_long(edges, novelty, longest * FRAMES_A_SECOND)
    edges = sorted(edges + inserted)
    segments = []
    for (first, last), letter in zip(pairwise(edges), letters_of(features, edges), strict=True):
        shares = {name: settings.weights[name] * cue[first] for name, cue in cues.items() if first}
        reasons = [n for n in sorted(shares, key=lambda n: -shares[n]) if shares[n] > _NOTABLE]
        confidence = sigmoid(novelty[first] - settings.threshold) if first else 1
        valence, arousal = feeling_of(features, first, last)
        segments.append(
            Segment(
                start=first / FRAMES_A_SECOND,
                end=min(last / FRAMES_A_SECOND, features.seconds),
                label=letter,
                valence=valence,
                arousal=arousal,
                confidence=round(float(confidence), 2),
                reasons=tuple(reasons),
                is_inserted=first in inserted,
            )
        )
    return Segmentation(tuple(segments), features.peaks, novelty, cues)
