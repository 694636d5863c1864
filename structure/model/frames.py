"""A score's notes as arrays, cut into frames: the eighths of a bar in which something starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from xunpu.inference import Array
from xunpu.score import Score, Tone, tones_of

TICKS = 48  # to the quarter
MARKS = ("slur-start", "slur-stop", "fermata", "trill-mark", "staccato")
SIGNS = ("repeat_end", "repeat_start", "double_bar", "ending", "key_change", "metre_change",
         "dynamic", "words")  # fmt: skip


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


@dataclass(frozen=True)
class Frames:
    start: Array
    end: Array
    measure: Array

    def at(self, ticks: Array) -> Array:
        return np.clip(np.searchsorted(self.start, ticks, "right") - 1, 0, None)


def ticks(quarters: Fraction) -> int:
    return (2 * TICKS * quarters.numerator + quarters.denominator) // (2 * quarters.denominator)


def notes_of(score: Score, tones: Sequence[Tone] | None = None) -> Notes:
    """`tones` saves finding them again, for a caller that has them."""
    tones = [t for t in tones or tones_of(score.measures) if t.duration and not t.is_drum]
    rows = np.array(
        [
            (ticks(t.onset), ticks(t.duration), t.midi, t.fifths, (t.part, t.staff) == (0, 1))
            + tuple(mark in t.marks for mark in MARKS)
            for t in tones
        ],
        int,
    ).reshape(-1, 5 + len(MARKS))
    rows = rows[np.lexsort((rows[:, 2], rows[:, 0]))]
    measures = score.measures
    # The last part is the one least likely to transpose.
    concert = max((i for i, part in enumerate(score.parts) if not part.is_drums), default=0)
    signs = [
        (
            *(m.repeat_times > 0, m.repeat_start, m.barline not in ("", "regular"), bool(m.ending)),
            *(m.signatures != before.signatures, m.metre != before.metre),
            *(any(d.kind == kind for d in m.directions) for kind in ("dynamic", "words")),
        )
        for before, m in zip((measures[0], *measures), measures, strict=False)
    ]
    return Notes(
        onset=rows[:, 0],
        end=rows[:, 0] + np.maximum(rows[:, 1], 1),
        midi=rows[:, 2],
        fifths=rows[:, 3],
        is_upper=rows[:, 4] > 0,
        marks=rows[:, 5:] > 0,
        starts=np.cumsum([0] + [max(1, ticks(measure.length)) for measure in measures]),
        bar_length=np.array([max(1, ticks(m.metre.quarters)) for m in measures]),
        beat_length=np.array(
            [max(1, ticks(m.metre.quarters) // len(m.metre.beats)) for m in measures]
        ),
        lead_in=np.array([ticks(score.lead_in(index)) for index in range(len(measures))]),
        signature=np.array([measure.signatures[concert] for measure in measures]),
        signs=np.array(signs),
    )


def frames_of(notes: Notes) -> Frames:
    times = np.union1d(notes.onset[notes.onset < notes.starts[-1]], notes.starts[:-1])
    measure = np.searchsorted(notes.starts, times, "right") - 1
    slot = (times - notes.starts[measure] + notes.lead_in[measure]) // (TICKS // 2)
    opens = (np.diff(measure, prepend=-1) != 0) | (np.diff(slot, prepend=-1) != 0)
    return Frames(times[opens], np.append(times[opens][1:], notes.starts[-1]), measure[opens])
