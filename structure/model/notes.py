"""A score's notes as arrays, with what its measures say of metre, key and repeats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from xunpu.inference import Array
from xunpu.score import Measure, Score, Tone, tones_of
from xunpu.score.concert import fifths_to_sounding, last_pitched_part

TICKS = 48  # to the quarter
_WRITTEN_MARKS = ("slur-start", "slur-stop", "fermata", "trill-mark", "staccato")
MARKS = (*_WRITTEN_MARKS, "after a grace note", "under a dynamic")
SIGNS = ("repeat_end", "repeat_start", "double_bar", "first_ending", "later_ending", "key_change",
         "metre_change", "dynamic", "words")  # fmt: skip
_OF_EACH_NOTE = ("onset", "end", "midi", "fifths", "is_upper", "marks")
_BLOCK_BASS, _BLOCK_CHORD = 36, 48  # the octaves in which a chord symbol is heard
_CHORDS_IN_A_TUNE = 0.05  # the share of its notes that may start with another
_LONGEST_TUNE, _WIDEST_TUNE = 96, 26  # measures, and semitones

# When a chord symbol starts, and its bass and tones on the line of fifths: none for "N.C.".
BlockChord = tuple[int, Sequence[int]]


@dataclass(frozen=True)
class Notes:
    """Pitched notes in order of onset and then pitch, and the measures that they lie in."""

    onset: Array
    end: Array
    midi: Array
    fifths: Array
    is_upper: Array  # on the top staff
    marks: Array  # (notes, MARKS)
    starts: Array  # of each measure, and the end
    bar_length: Array  # that the metre asks for
    beat_length: Array
    lead_in: Array
    signature: Array
    signs: Array  # (measures, SIGNS)

    def only(self, chosen: Any) -> "Notes":
        """The same measures, with the notes that a mask, a slice or some indices choose."""
        return replace(self, **{name: getattr(self, name)[chosen] for name in _OF_EACH_NOTE})

    def in_order(self) -> "Notes":
        return self.only(np.lexsort((self.midi, self.onset)))

    def measure_at(self, times: Array) -> Array:
        return np.searchsorted(self.starts[1:-1], times, "right")

    def marked(self, mark: str) -> Array:
        return self.marks[:, MARKS.index(mark)]

    def signed(self, sign: str) -> Array:
        return self.signs[:, SIGNS.index(sign)]

    @property
    def is_one_voice(self) -> bool:
        return bool(np.mean(np.diff(self.onset, prepend=-1) == 0) < _CHORDS_IN_A_TUNE)

    @property
    def is_tune(self) -> bool:
        """One voice that might be sung or danced to, unlike a movement of a cello suite."""
        is_short = len(self.lead_in) <= _LONGEST_TUNE
        return self.is_one_voice and is_short and bool(np.ptp(self.midi) <= _WIDEST_TUNE)

    @property
    def is_melody(self) -> Array:
        """Of each note: whether it is the highest that sounds when it starts."""
        is_highest_struck = np.diff(self.onset, append=10**9) > 0
        times = self.onset[is_highest_struck]
        first = np.searchsorted(times, self.onset, "right")
        note, time = covered(first, np.searchsorted(times, self.end))
        held = np.zeros(len(times), int)
        np.maximum.at(held, time, self.midi[note])
        return is_highest_struck & (self.midi >= held[first - 1])


def covered(firsts: Array, stops: Array) -> tuple[Array, Array]:
    """For each number in each of these ranges: the index of its range, and the number."""
    counts = np.maximum(stops - firsts, 0)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts - firsts)[owner]


def ticks(quarters: Fraction) -> int:
    numerator, denominator = quarters.as_integer_ratio()
    return (2 * TICKS * numerator + denominator) // (2 * denominator)


def notes_of(score: Score, tones: Sequence[Tone] | None = None) -> Notes:
    """`tones` saves finding them again, for a caller that has them."""
    measures, tones = (
        score.measures,
        [t for t in tones or tones_of(score.measures) if not t.is_drum],
    )
    starts = np.cumsum([0] + [max(1, ticks(measure.length)) for measure in measures])
    rows = [
        (ticks(t.onset), ticks(t.duration), t.midi, t.fifths, t.part, t.staff, not t.duration)
        for t in tones
    ]
    onset, length, midi, fifths, part, staff, is_grace = np.array(rows, int).reshape(-1, 7).T
    marks = np.zeros((len(tones), len(MARKS)), bool)
    for index, tone in enumerate(tones):
        if tone.marks:
            marks[index, : len(_WRITTEN_MARKS)] = [mark in tone.marks for mark in _WRITTEN_MARKS]
    dynamics = [
        start + ticks(direction.onset)
        for start, measure in zip(starts.tolist(), measures, strict=False)
        for direction in measure.directions
        if direction.kind == "dynamic"
    ]
    marks[:, -2], marks[:, -1] = np.isin(onset, onset[is_grace > 0]), np.isin(onset, dynamics)
    last = last_pitched_part(score)
    written = np.array([measure.signatures[last] for measure in measures])
    bar_lengths = [max(1, ticks(measure.metre.quarters)) for measure in measures]
    beats = {metre: len(metre.beats) for metre in {measure.metre for measure in measures}}
    notes = Notes(
        onset=onset,
        end=onset + np.maximum(length, 1),
        midi=midi,
        fifths=fifths,
        is_upper=(part == 0) & (staff == 1),
        marks=marks,
        starts=starts,
        bar_length=np.array(bar_lengths),
        beat_length=np.maximum(1, bar_lengths // np.array([beats[m.metre] for m in measures])),
        lead_in=np.array([ticks(score.lead_in(index)) for index in range(len(measures))]),
        signature=written + fifths_to_sounding(score, last),
        signs=np.array(list(map(_signs, (measures[0], *measures), measures))),
    )
    return notes.only((is_grace == 0) & (onset < starts[-1])).in_order()


def _signs(before: Measure, measure: Measure) -> tuple[bool, ...]:
    kinds = {direction.kind for direction in measure.directions}
    return (
        measure.repeat_times > 0,
        measure.repeat_start,
        measure.barline not in ("", "regular"),
        1 in measure.ending,
        min(measure.ending, default=1) > 1,
        measure.signatures != before.signatures,
        measure.metre != before.metre,
        "dynamic" in kinds,
        "words" in kinds,
    )


def with_blocks(notes: Notes, blocks: Sequence[BlockChord]) -> Notes:
    """With chord symbols played as block chords, which are struck again at each barline."""
    times = np.array([time for time, _ in blocks], int)
    edges = np.union1d(times[times < notes.starts[-1]], notes.starts).tolist()
    in_force = np.searchsorted(times, edges[:-1], "right").tolist()
    rows = [
        (start, end, (_BLOCK_CHORD if voice else _BLOCK_BASS) + 7 * place % 12, place)
        for start, end, count in zip(edges, edges[1:], in_force, strict=False)
        if count
        for voice, place in enumerate(blocks[count - 1][1])
    ]
    added = (
        *np.array(rows, int).reshape(-1, 4).T,
        np.zeros(len(rows), bool),
        np.zeros((len(rows), len(MARKS)), bool),
    )
    joined = {
        name: np.concatenate([getattr(notes, name), more])
        for name, more in zip(_OF_EACH_NOTE, added, strict=True)
    }
    return replace(notes, **joined).in_order()
