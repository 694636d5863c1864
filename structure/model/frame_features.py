"""What the network is told of each frame. Transposing only rotates the pitch-class axis."""

import numpy as np

from structure.model.frames import Frames, place_in_bar
from structure.model.notes import MARKS, TICKS, Notes, covered
from xunpu.inference import Array

PITCHED_FEATURES, FRAME_FEATURES = 24, 39
# The closing columns of each that come from notation, which MIDI and sketches lack.
PITCHED_NOTATION, FRAME_NOTATION = 5, len(MARKS)
HIDDEN = 0  # the column of the frame's features in which training says that it has hidden notes
_OPENING = 4  # measures, whose notes tell of the home key
_LARGEST_PITCHED, _LARGEST_PLAIN = 2.5, 3  # so that a cluster or a freak length swamps nothing
_ABOVE_ALL = 200  # as a MIDI pitch


def frame_features(notes: Notes, frames: Frames) -> dict[str, Array]:
    """`pitched` (frames, 12, n) and `frame` (frames, n), for any run of a piece's frames."""
    spans = _Spans(notes, frames)
    pitched = np.vstack(
        [_heard(spans, notes, frames), _written(spans, notes, frames)], dtype=np.float32
    )
    plain = [
        np.zeros(len(frames.start)),  # HIDDEN
        *_metre(notes, frames),
        *_rhythm(spans, frames),
        *_outer_voices(spans),
        *(spans.struck(marked) > 0 for marked in spans.notes.marks.T),
    ]
    return {
        "pitched": np.minimum(pitched.T, _LARGEST_PITCHED, order="C").reshape(
            -1, 12, PITCHED_FEATURES
        ),
        "frame": np.clip(np.stack(plain, 1, dtype=np.float32), -_LARGEST_PLAIN, _LARGEST_PLAIN),
    }


class _Spans:
    """One row for each frame that each note sounds in, and the outer voices that follow."""

    def __init__(self, notes: Notes, frames: Frames) -> None:
        self.middle = np.median(notes.midi) if len(notes.midi) else 0
        notes = notes.only((notes.end > frames.start[0]) & (notes.onset < frames.end[-1]))
        self.notes, self._count = notes, len(frames.start)
        self.first = frames.at(notes.onset)
        self.note, self.frame = covered(self.first, frames.at(notes.end - 1) + 1)
        self.onset, self.end = notes.onset[self.note], notes.end[self.note]
        self.start, self.stop = frames.start[self.frame], frames.end[self.frame]
        heard = np.minimum(self.end, self.stop) - np.maximum(self.onset, self.start)
        self.share = heard / (self.stop - self.start)
        self.opens = self.onset <= self.start
        self.midi = notes.midi[self.note]
        self.cell = self.frame * 12 + self.midi % 12
        self.top, self.bass = self.maximum(self.midi * self.opens), self.lowest(self.opens)
        self.is_melody = notes.is_melody

    def lowest(self, chosen: Array | bool) -> Array:
        depth = self.maximum((_ABOVE_ALL - self.midi) * chosen)
        return np.where(depth > 0, _ABOVE_ALL - depth, 0)

    def maximum(self, values: Array) -> Array:
        result = np.zeros(self._count, values.dtype)
        np.maximum.at(result, self.frame, values)
        return result

    def struck(self, weights: Array | None = None) -> Array:
        """The sum, in each frame, over the notes that start in it."""
        return np.bincount(self.first, weights, self._count)


def _heard(spans: _Spans, notes: Notes, frames: Frames) -> Array:
    """(columns, cells), where a cell is one pitch class of one frame."""
    cells, sounding = len(frames.start) * 12, _of_sounding_notes(spans, frames)
    strongest = np.zeros((len(sounding), cells), np.float32)
    for row, column in zip(strongest, sounding, strict=True):
        np.maximum.at(row, spans.cell, column.astype(np.float32))
    doubling = np.bincount(spans.cell, spans.share / 2, cells)
    return np.vstack([strongest, doubling, np.tile(_profiles(notes), len(frames.start))])


def _written(spans: _Spans, notes: Notes, frames: Frames) -> Array:
    """Likewise, of the spelling and the key signature."""
    signature = notes.signature[frames.measure]
    columns = np.zeros((PITCHED_NOTATION, len(signature) * 12), np.float32)
    sharpness, is_raised, is_lowered, is_major_tonic, is_notated = columns
    from_centre = spans.notes.fifths[spans.note] - signature[spans.frame] - 2  # D, on white keys
    sharpness[spans.cell] = np.clip(from_centre / 5, -2, 2)
    is_raised[spans.cell], is_lowered[spans.cell] = from_centre > 3, from_centre < -3
    is_major_tonic[np.arange(len(signature)) * 12 + signature * 7 % 12] = 1
    is_notated[:] = 1
    return columns


def _of_sounding_notes(spans: _Spans, frames: Frames) -> list[Array]:
    notes, note, frame, midi = spans.notes, spans.note, spans.frame, spans.midi
    lows = spans.lowest(True)
    beat = place_in_bar(notes, frames) // notes.beat_length[frames.measure]
    beats = np.cumsum((np.diff(beat, prepend=0) != 0) | (np.diff(frames.measure, prepend=0) != 0))
    is_reached_by_step = _meets_by_step(notes.onset, notes.end, notes.midi)[note]
    is_left_by_step = _meets_by_step(notes.end, notes.onset, notes.midi)[note]
    return [
        spans.share,
        spans.onset == spans.start,
        spans.onset > spans.start,
        spans.onset < spans.start,
        midi == spans.bass[frame],
        midi == lows[frame],
        midi == _lowest_of_group(lows, beats)[frame],
        midi == _lowest_of_group(lows, frames.measure)[frame],
        midi == spans.top[frame],
        spans.is_melody[note] & (spans.onset >= spans.start),
        np.log2(1 + (spans.end - spans.onset) / (TICKS / 2)) / 2,
        is_reached_by_step & spans.opens,
        is_left_by_step & spans.opens,
        spans.share * ~(is_reached_by_step & is_left_by_step),  # neither passing nor neighbouring
        np.clip(1 - (midi - spans.middle + 12) / 18, 0, 2),
    ]


def _meets_by_step(own: Array, others: Array, midi: Array) -> Array:
    """Whether a note a step away has its time among `others` just at each note's `own`."""
    codes, wanted = np.sort(others * 256 + midi), own * 256 + midi
    far_below, below, above, far_above = np.searchsorted(codes, wanted + [[-2], [0], [1], [3]])
    return (far_below < below) | (above < far_above)


def _lowest_of_group(lows: Array, groups: Array) -> Array:
    lowest = np.full(groups.max() + 1, _ABOVE_ALL)
    np.minimum.at(lowest, groups, np.where(lows > 0, lows, _ABOVE_ALL))
    return lowest[groups]


def _profiles(notes: Notes) -> Array:
    """How much each pitch class sounds in the whole piece, in its opening, and low in that."""
    time = np.sqrt(notes.end - notes.onset)
    is_early = notes.onset < notes.starts[: _OPENING + 1][-1]
    is_lowest = np.diff(notes.onset, prepend=-1) > 0
    weights = time, time * is_early, time * is_early * is_lowest
    profiles = np.array([np.bincount(notes.midi % 12, weight, 12) for weight in weights])
    return profiles / (profiles.max(1, keepdims=True) + 1e-9)


def _metre(notes: Notes, frames: Frames) -> list[Array]:
    place, length = place_in_bar(notes, frames), frames.end - frames.start
    bar, beat = notes.bar_length[frames.measure], notes.beat_length[frames.measure]
    return [
        place == 0,
        2 * place == bar,
        place % beat == 0,
        place / bar,
        place + beat >= bar,
        frames.start == notes.starts[frames.measure],
        np.log2(length / (TICKS / 2)) / 2,
        np.minimum(length / bar, 1),
        np.log2(bar / (3 * TICKS)),
        beat % 36 == 0,  # the beat is dotted
        bar == 3 * beat,
    ]


def _rhythm(spans: _Spans, frames: Frames) -> list[Array]:
    """How much is struck, how long the melody then waits, and how much of the frame is silent."""
    notes, melody = spans.notes, spans.is_melody
    waits = np.zeros(len(notes.onset))
    beat = notes.beat_length[frames.measure[spans.first[melody]]]
    waits[melody] = np.diff(notes.onset[melody], append=frames.end[-1]) / beat
    reached = (np.minimum(spans.end, spans.stop) - spans.start) / (spans.stop - spans.start)
    is_upper = notes.is_upper[spans.note]
    return [
        np.log1p(spans.struck()),
        spans.struck(np.diff(notes.onset, prepend=-1) > 0) / 2,
        np.log1p(spans.struck(notes.is_upper)),
        np.log1p(spans.struck(waits)),
        *(1 - spans.maximum(reached * chosen) for chosen in (1, is_upper, ~is_upper)),
        np.log1p(np.bincount(spans.frame, spans.opens, len(frames.start))),
    ]


def _outer_voices(spans: _Spans) -> list[Array]:
    columns = []
    for line in (_held(spans.top), _held(spans.bass)):
        step = np.diff(line, prepend=line[0])
        columns += [
            (line - spans.middle) / 12,
            np.clip(step / 7, -2, 2),
            np.abs(step) == 12,
            (step != 0) & (np.abs(step) <= 2),
            (step == 5) | (step == -7),
            np.abs(step) == 1,
        ]
    return columns


def _held(line: Array) -> Array:
    """A line of pitches with each silence, 0, filled by the pitch before or else after it."""
    sounding = np.flatnonzero(line)
    latest = np.searchsorted(sounding, np.arange(len(line)), "right") - 1
    return line[sounding[np.maximum(latest, 0)]] if len(sounding) else line
