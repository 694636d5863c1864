"""What the network is told of each measure: how it echoes others, and where it stands."""

import numpy as np

from structure.model.frames import Frames
from structure.model.notes import SIGNS, Notes
from xunpu.inference import Array

MEASURE_FEATURES, PRINT_SIZE = 44, 96
MEASURE_NOTATION = 8 + len(SIGNS)  # the closing columns, which MIDI and sketches lack
MOTIF, HARMONY, EXACT, RHYTHM = range(4)  # the kinds of print
LOOK_BACK = 400  # measures within which a return is looked for
_NEAR = 3  # measures, within which a likeness is no return
_COUNTING_FADES = 40  # measures from the opening
_OPENING_FADES = 3
_SECTION_FADES = 32


def prints_of(notes: Notes) -> Array:
    """(kinds, measures, PRINT_SIZE): unit vectors, whose products say how alike measures are."""
    count, measure = len(notes.bar_length), notes.measure_at(notes.onset)
    place = notes.onset - notes.starts[measure] + notes.lead_in[measure]
    pitch, melody = notes.midi - notes.midi[:1], notes.is_melody
    step = np.diff(pitch[melody], prepend=0)
    contour = np.sign(step) * np.minimum(3, (np.abs(step) + 1) // 2)
    contour[np.diff(measure[melody], prepend=-1) > 0] = 4

    def summed(measures: Array, columns: Array, weights: Array) -> Array:
        return np.bincount(measures * PRINT_SIZE + columns, weights, count * PRINT_SIZE)

    def hashed(measures: Array, codes: Array) -> Array:
        mixed = (codes.astype(np.uint64) + 977) * np.uint64(0x9E3779B97F4A7C15)
        mixed = ((mixed ^ (mixed >> 29)) * np.uint64(0xBF58476D1CE4E5B9) >> 40).astype(int)
        return summed(measures, mixed % PRINT_SIZE, mixed // PRINT_SIZE % 2 * 2 - 1)

    kinds = [
        hashed(measure[melody], place[melody] * 16 + contour + 8),
        summed(measure, pitch % 12, np.sqrt(notes.end - notes.onset)),
        hashed(measure, place * 16 + pitch % 12),
        hashed(measure, place * 2 + notes.is_upper),
    ]
    vectors = np.array(kinds, np.float32).reshape(-1, count, PRINT_SIZE)
    return vectors / (np.linalg.norm(vectors, axis=2, keepdims=True) + 1e-9)


def measure_features(notes: Notes, frames: Frames, prints: Array) -> dict[str, Array]:
    """`measure` (measures, n), `prints` and `member`, for the measures that hold these frames."""
    chosen = np.arange(frames.measure[0], frames.measure[-1] + 1)
    columns = [
        np.minimum(np.diff(notes.starts) / notes.bar_length, 2)[chosen],
        notes.lead_in[chosen] > 0,
    ]
    for lag in (1, 2, 4, 8):
        earlier = prints[:, np.maximum(chosen - lag, 0)]
        likeness = (prints[:, chosen] * earlier).sum(2) * (chosen >= lag)
        columns += list(likeness[[MOTIF, EXACT, RHYTHM]])
    for kind in (MOTIF, EXACT):
        columns += _echoes(prints[kind], chosen)
    columns += [column[chosen] for column in (*_counts(notes), *notes.signs.T)]
    return {
        "measure": np.stack(columns, 1, dtype=np.float32),
        "prints": prints[:, chosen],
        "member": (frames.measure == chosen[:, None]).astype(np.float32),
    }


def _echoes(vectors: Array, chosen: Array) -> list[Array]:
    """The best earlier match, how new that match is, how long it lasts, and the opening's."""
    earlier = np.arange(max(0, chosen[0] - LOOK_BACK), chosen[-1] + 1)
    is_earlier = earlier <= chosen[:, None] - _NEAR
    likeness = np.where(is_earlier, vectors[chosen] @ vectors[earlier].T, 0)
    best = likeness.max(1)
    match = earlier[np.argmax(likeness > best[:, None] - 1e-4, 1)]
    padded = np.pad(vectors, ((0, 1), (0, 0)))  # before the first and after the last, nothing
    before, after = ((padded[match + way] * padded[chosen + way]).sum(1) for way in (-1, 1))
    opening = (vectors[chosen] @ vectors[:2].T).max(1)
    return [column * (chosen >= _NEAR) for column in (best, best - before, after, opening)]


def _counts(notes: Notes) -> list[Array]:
    """Bars are counted from the opening and between double bars, while a listener still would."""
    position = np.arange(len(notes.lead_in))
    bars = np.cumsum((notes.lead_in == 0) & ~notes.signed("later_ending"))
    fading = np.exp(-position / _COUNTING_FADES)
    columns = [
        *(fading * (bars % period == 0) for period in (2, 4, 8)),
        np.exp(-position / _OPENING_FADES),
        fading,
    ]
    closes = notes.signed("repeat_end") | notes.signed("double_bar")
    closes[:-1] |= notes.signed("repeat_start")[1:]
    edges = bars[closes]
    passed: Array = np.cumsum(closes) - closes
    since = bars - np.append(0, edges)[passed]
    until = np.append(edges, 10**4)[passed] - bars
    for distance in (since, until):
        fading = np.exp(-distance / _SECTION_FADES)
        columns += [*(fading * (distance % period == 0) for period in (2, 4, 8)), fading]
    return columns
