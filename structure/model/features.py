"""The network's inputs. Transposing a score only rotates the pitch-class axis of `pitched`."""

import numpy as np

from structure.model.frames import TICKS, Frames, Notes
from xunpu.inference import Array

PITCHED_FEATURES, FRAME_FEATURES, MEASURE_FEATURES, PRINT_SIZE = 17, 32, 30, 96
# The closing columns of each that come from notation, which MIDI and sketches lack.
PITCHED_NOTATION, FRAME_NOTATION, MEASURE_NOTATION = 3, 5, 8
_LOOK_BACK = 400  # measures within which a return is looked for


def features_of(notes: Notes, frames: Frames) -> dict[str, Array]:
    """`pitched` (frames, 12, n), `frame` (frames, n), `measure` (measures, n), and `prints`."""
    spans = _Spans(notes, frames)
    prints = _prints(notes, spans)
    features = {
        "pitched": _pitched(notes, frames, spans),
        "frame": _frame(notes, frames, spans),
        "measure": _measure(notes, prints),
        "prints": prints,
    }
    return {name: values.astype(np.float32) for name, values in features.items()}


class _Spans:
    """One row for each frame that each note sounds in, and the outer voices that follow."""

    def __init__(self, notes: Notes, frames: Frames) -> None:
        self.first, last = frames.at(notes.onset), frames.at(notes.end - 1)
        counts = last - self.first + 1
        self.note = np.repeat(np.arange(len(counts)), counts)
        self.frame = np.arange(counts.sum()) - np.repeat(
            counts.cumsum() - counts - self.first, counts
        )
        onset, end = notes.onset[self.note], notes.end[self.note]
        self.start, self.stop = frames.start[self.frame], frames.end[self.frame]
        self.share = (np.minimum(end, self.stop) - np.maximum(onset, self.start)) / (
            self.stop - self.start
        )
        self.opens = onset <= self.start
        self.midi = notes.midi[self.note]
        self._count = len(frames.start)
        self.top, self.bass = self.highest(self.opens), self.lowest(self.opens)
        self.is_melody = (np.diff(notes.onset, append=10**9) > 0) & (
            notes.midi >= self.highest(onset < self.start)[self.first]
        )

    def highest(self, chosen: Array) -> Array:
        return self.maximum(self.midi * chosen)

    def lowest(self, chosen: Array) -> Array:
        depth = self.maximum((200 - self.midi) * chosen)
        return np.where(depth > 0, 200 - depth, 0)

    def maximum(self, values: Array) -> Array:
        result = np.zeros(self._count, values.dtype)
        np.maximum.at(result, self.frame, values)
        return result


def _lowest_of_group(lows: Array, groups: Array) -> Array:
    lowest = np.full(groups.max() + 1, 200)
    np.minimum.at(lowest, groups, np.where(lows > 0, lows, 200))
    return lowest[groups]


def _place_in_bar(notes: Notes, frames: Frames) -> Array:
    return frames.start - notes.starts[frames.measure] + notes.lead_in[frames.measure]


def _pitched(notes: Notes, frames: Frames, spans: _Spans) -> Array:
    note, frame, midi = spans.note, spans.frame, spans.midi
    onset, end = notes.onset[note], notes.end[note]
    lows = spans.lowest(np.ones(len(note), bool))
    beat = _place_in_bar(notes, frames) // notes.beat_length[frames.measure]
    beats = np.cumsum((np.diff(beat, prepend=0) != 0) | (np.diff(frames.measure, prepend=0) != 0))

    def by_step(own: Array, others: Array) -> Array:
        codes = others * 256 + notes.midi
        return np.any([np.isin(own * 256 + notes.midi + step, codes) for step in (-2, -1, 1, 2)], 0)

    signature = notes.signature[frames.measure]
    columns = [
        spans.share,
        onset == spans.start,
        onset > spans.start,
        onset < spans.start,
        midi == spans.bass[frame],
        midi == lows[frame],
        midi == _lowest_of_group(lows, beats)[frame],
        midi == _lowest_of_group(lows, frames.measure)[frame],
        midi == spans.top[frame],
        np.log2(1 + (end - onset) / (TICKS / 2)) / 2,
        by_step(notes.onset, notes.end)[note] * spans.opens,
        by_step(notes.end, notes.onset)[note] * spans.opens,
        np.clip(1 - (midi - np.median(notes.midi) + 12) / 18, 0, 2) if len(midi) else midi,
    ]
    result = np.zeros((len(frames.start), 12, PITCHED_FEATURES))
    place = (frame, midi % 12)
    for index, column in enumerate(columns):
        np.maximum.at(result[..., index], place, column.astype(float))
    np.add.at(result[..., len(columns)], place, spans.share / 2)
    result[..., -3][place] = np.clip((notes.fifths[note] - signature[frame] - 2) / 5, -2, 2)
    result[np.arange(len(signature)), signature * 7 % 12, -2] = 1
    result[..., -1] = 1  # tells the network that the notation is there to be trusted
    return np.minimum(result, 2.5)


def _held(line: Array) -> Array:
    """A line of pitches with each silence, 0, filled by the pitch before or else after it."""
    sounding = np.flatnonzero(line)
    latest = np.searchsorted(sounding, np.arange(len(line)), "right") - 1
    return line[sounding[np.maximum(latest, 0)]] if len(sounding) else line


def _frame(notes: Notes, frames: Frames, spans: _Spans) -> Array:
    count, measure = len(frames.start), frames.measure
    place, bar, beat = (
        _place_in_bar(notes, frames),
        notes.bar_length[measure],
        notes.beat_length[measure],
    )
    length = frames.end - frames.start
    middle = np.median(notes.midi) if len(notes.midi) else 0
    reached = (np.minimum(notes.end[spans.note], spans.stop) - spans.start) / (
        spans.stop - spans.start
    )
    is_upper = notes.is_upper[spans.note]

    def struck(weights: Array) -> Array:
        return np.bincount(spans.first, weights, count)

    melody_onsets = np.append(notes.onset[spans.is_melody], notes.starts[-1])
    waits = np.zeros(len(notes.onset))
    waits[spans.is_melody] = np.diff(melody_onsets) / beat[spans.first[spans.is_melody]]
    columns = [
        *(
            place == 0,
            2 * place == bar,
            place % beat == 0,
            place / bar,
            frames.start == notes.starts[measure],
        ),
        *(
            np.log2(length / 24) / 2,
            np.minimum(length / bar, 1),
            np.log2(bar / 144),
            beat % 36 == 0,
        ),
        *(np.log1p(struck(np.ones(len(waits)))), struck(np.diff(notes.onset, prepend=-1) > 0) / 2),
        *(np.log1p(struck(notes.is_upper)), np.log1p(struck(waits))),
        *(1 - spans.maximum(reached * chosen) for chosen in (1, is_upper, ~is_upper)),
        np.log1p(np.bincount(spans.frame, spans.opens, count)),
    ]
    for line in (_held(spans.top), _held(spans.bass)):
        step = np.diff(line, prepend=line[0])
        columns += [(line - middle) / 12, np.clip(step / 7, -2, 2), np.abs(step) == 12]
        columns += [(step != 0) & (np.abs(step) <= 2), np.isin(step, (5, -7))]
    columns += [struck(marked) > 0 for marked in notes.marks.T]
    return np.clip(np.stack(columns, 1).astype(float), -3, 3)


def _prints(notes: Notes, spans: _Spans) -> Array:
    """Unit vectors for each measure: its motif, harmony, exact notes and rhythm, hashed."""
    count = len(notes.bar_length)
    measure = np.minimum(np.searchsorted(notes.starts, notes.onset, "right") - 1, count - 1)
    place = notes.onset - notes.starts[measure] + notes.lead_in[measure]
    pitch = notes.midi - notes.midi[:1]
    melody = spans.is_melody
    step = np.diff(pitch[melody], prepend=0)
    contour = np.sign(step) * np.minimum(3, (np.abs(step) + 1) // 2)
    contour[np.diff(measure[melody], prepend=-1) > 0] = 4

    def hashed(measures: Array, codes: Array) -> Array:
        mixed = (codes.astype(np.uint64) + 977) * np.uint64(0x9E3779B97F4A7C15)
        mixed = ((mixed ^ (mixed >> 29)) * np.uint64(0xBF58476D1CE4E5B9) >> 40).astype(int)
        vectors = np.zeros((count, PRINT_SIZE))
        np.add.at(vectors, (measures, mixed % PRINT_SIZE), mixed // PRINT_SIZE % 2 * 2 - 1)
        return vectors

    chroma = np.zeros((count, PRINT_SIZE))
    np.add.at(chroma, (measure, pitch % 12), np.sqrt(notes.end - notes.onset))
    vectors = np.stack(
        [
            hashed(measure[melody], place[melody] * 16 + contour + 8),
            chroma,
            hashed(measure, place * 16 + pitch % 12),
            hashed(measure, place * 2 + notes.is_upper),
        ]
    )
    return vectors / (np.linalg.norm(vectors, axis=2, keepdims=True) + 1e-9)


def _measure(notes: Notes, prints: Array) -> Array:
    count = len(notes.bar_length)
    position = np.arange(count)
    columns = [np.minimum(np.diff(notes.starts) / notes.bar_length, 2), notes.lead_in > 0]
    for lag in (1, 2, 4):
        for vectors in prints[[0, 2, 3]]:
            columns.append((vectors * np.roll(vectors, lag, 0)).sum(1) * (position >= lag))
    for vectors in prints[[0, 2]]:
        echoes = np.zeros((3, count))  # the best earlier match, that match's novelty, the opening
        for index in range(3, count):
            earliest = max(0, index - _LOOK_BACK)
            likeness = vectors[earliest : index - 2] @ vectors[index]
            match = earliest + int(np.argmax(likeness > likeness.max() - 1e-4))
            lead = vectors[match - 1] @ vectors[index - 1] if match else 0
            echoes[:, index] = (
                likeness.max(),
                likeness.max() - lead,
                (vectors[:2] @ vectors[index]).max(),
            )
        columns += list(echoes)
    # Bars are counted from the opening, but only while a listener still would.
    full = np.cumsum(notes.lead_in == 0)
    fading = np.exp(-position / 40)
    columns += [fading * (full % period == 0) for period in (2, 4, 8)]
    columns += [np.exp(-position / 3), fading]
    return np.column_stack([*columns, notes.signs]).astype(float)
