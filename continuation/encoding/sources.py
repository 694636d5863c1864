"""What each bar is made from: an earlier one, restated or moved by some steps; or nothing."""

from collections.abc import Sequence

import numpy as np

from continuation.encoding.events import BASS, Event, Events, lines_in, melody_line, outer_notes
from continuation.encoding.plan import FURTHEST_MOVE, FURTHEST_SOURCE
from continuation.encoding.scales import steps_in
from structure.harmony.paths import best_path
from xunpu.inference import Array
from xunpu.score import Key

# The shares of a likeness that lie in the melody's notes and rhythm, and in the bass's.
_MELODY, _MELODY_RHYTHM, _BASS, _BASS_RHYTHM = 0.55, 0.15, 0.2, 0.1
_NEW = 0.48  # the likeness below which a bar is new
_CHANGE_COST = 0.04  # a passage is more often made from a passage than from scattered bars
_DISTANCE_COST = 0.008  # for each doubling, since some far bar is always a little alike
_CHANCE_FITS = 1.2  # notes of a moved melody that show nothing: the first always fits


def sources_of(bars: Sequence[Events], keys: Sequence[Key]) -> list[tuple[int, int]]:
    """For each bar, how many bars back its source lies (0 if none), and the move."""
    melody = _steps([outer_notes(bar, melody_line(lines_in(bar))) for bar in bars], keys)
    bass = _steps([outer_notes(bar, BASS) for bar in bars], keys)
    likeness = np.zeros((len(bars), FURTHEST_SOURCE + 1))
    moves = np.zeros(likeness.shape, int)
    likeness[:, 0] = _NEW
    for lag in range(1, min(FURTHEST_SOURCE + 1, len(bars))):
        likeness[lag:, lag], moves[lag:, lag] = _compared(melody, bass, lag)
        likeness[lag:, lag] -= _DISTANCE_COST * np.log2(lag)
    lags = best_path(likeness, np.full(len(bars), _CHANGE_COST))
    return list(zip(lags.tolist(), moves[np.arange(len(bars)), lags].tolist(), strict=True))


def _steps(lines: list[list[Event]], keys: Sequence[Key]) -> Array:
    """(bars, positions): the staff step that is struck there, or NaN."""
    positions = sorted({event.position for line in lines for event in line}) or [0]
    column = {position: index for index, position in enumerate(positions)}
    steps = np.full((len(lines), len(column)), np.nan, np.float32)
    for row, line, key in zip(steps, lines, keys, strict=True):
        step_of = steps_in(key)
        for event in line:
            row[column[event.position]] = step_of[event.pitch]
    return steps


def _compared(melody: Array, bass: Array, lag: int) -> tuple[Array, Array]:
    """Each bar beside the one `lag` before it: their likeness, and the move that gives it."""
    rise, bass_rise = melody[lag:] - melody[:-lag], bass[lag:] - bass[:-lag]
    notes, bass_notes = (_mean_count(steps, lag) for steps in (melody, bass))
    shared, rows = np.isfinite(rise), np.arange(len(rise))
    at_the_ends = rise[rows, shared.argmax(1)], rise[rows, -1 - shared[:, ::-1].argmax(1)]
    moves = np.stack([np.zeros(len(rise)), *np.nan_to_num(at_the_ends)])
    moves = moves.clip(-FURTHEST_MOVE, FURTHEST_MOVE)[..., None]  # (3, bars, 1)
    fitting = ((rise == moves).sum(2) - _CHANCE_FITS * (moves[..., 0] != 0)).clip(0)
    bass_fitting = np.maximum((bass_rise == 0).sum(1), ((bass_rise - moves) % 7 == 0).sum(2))
    upper = (_MELODY * fitting + _MELODY_RHYTHM * shared.sum(1)) / notes.clip(1)
    bass_in_rhythm = np.isfinite(bass_rise).sum(1)
    lower = (_BASS * bass_fitting + _BASS_RHYTHM * bass_in_rhythm) / bass_notes.clip(1)
    weight = (_MELODY + _MELODY_RHYTHM) * (notes > 0) + (_BASS + _BASS_RHYTHM) * (bass_notes > 0)
    likeness = (upper + lower) / np.where(weight > 0, weight, 1)
    return likeness.max(0), moves[likeness.argmax(0), rows, 0].astype(int)


def _mean_count(steps: Array, lag: int) -> Array:
    counts = np.isfinite(steps).sum(1)
    return (counts[lag:] + counts[:-lag]) / 2
