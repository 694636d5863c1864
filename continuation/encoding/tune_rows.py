"""What the harmoniser is shown: one row for each place in a tune at which a chord may start.

Pitch classes count from the major tonic of the key signature, so that nothing depends on whether
a tune was rightly taken for major or minor.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from continuation.encoding.events import BarSpan
from continuation.encoding.outlook import metre_columns
from continuation.encoding.plan import FIELD_SIZES, QUALITIES, SLOTS, slot_ranges
from xunpu.inference import Array
from xunpu.score import Chord

MANNERS = ("lead sheet", "folk", "chorale", "art")
INVERSIONS = 4
# A harmony is 12 * (INVERSIONS * its quality + its inversion) + its root.
HARMONIES, UNKNOWN = 12 * INVERSIONS * len(QUALITIES), -1
VIEWS = 4  # of a slot's pitch classes: their shares, the first, the last, and those left by leap
_HYPERMETRE = 8  # bars
_LONGEST_NOTE, _MOST_ATTACKS = 8, 4  # in slots; to a slot
_STEP = 2  # semitones
SHOWN = {
    "manner": len(MANNERS), "is_minor": 2, "count": 17, "unit": 7, "slot": SLOTS * (SLOTS + 1),
    "bar": _HYPERMETRE + 1, "bars_left": _HYPERMETRE, "attacks": _MOST_ATTACKS + 1,
    "is_struck": 2, "length": _LONGEST_NOTE + 1,
}  # fmt: skip
KNOWN = {"chord": FIELD_SIZES["chord"], "bass": 13}  # of a harmony that is settled already


class TuneRows(NamedTuple):
    classes: Array  # (slots, VIEWS, 12)
    columns: Array  # (slots, SHOWN)
    bars: Array  # the index of each slot's bar
    slots: Array  # and its own, in that bar


def tune_rows(
    spans: Sequence[BarSpan], notes: Array, tonics: Array, manner: str, is_minor: bool
) -> TuneRows:
    """`notes` has a row for each, in order: its bar's index, position, pitch, ticks and whether
    it is tied. `tonics` are the pitch classes from which each bar counts."""
    bars, slots, starts, stops, counts = np.array(
        [
            (bar, *slot)
            for bar, span in enumerate(spans)
            for slot in _slots(span._replace(downbeat=0, measure=0))
        ]
    ).T
    downbeats = np.cumsum([0, *(span.last - span.first for span in spans[:-1])])
    downbeats -= [span.first for span in spans]
    starts, lengths = starts + downbeats[bars], stops - starts
    onsets, pitches, ticks = downbeats[notes[:, 0]] + notes[:, 1], notes[:, 2], notes[:, 3]
    # Cut into pieces, each of which lies in one slot and one note.
    edges = np.unique([*starts, *onsets, *(onsets + ticks)])
    slot, note = (np.searchsorted(times, edges[:-1], "right") - 1 for times in (starts, onsets))
    sounds = (note >= 0) & (edges[:-1] < (onsets + ticks)[note])
    slot, note, at = slot[sounds], note[sounds], edges[:-1][sounds]
    shares, degrees = np.diff(edges)[sounds] / lengths[slot], pitches[note] - tonics[bars[slot]]
    is_first, is_last = np.diff(slot, prepend=-1) > 0, np.diff(slot, append=len(starts)) > 0
    leaps = np.abs(np.diff(pitches, append=0))[note] > _STEP
    classes = np.zeros((len(starts), VIEWS, 12), np.float32)
    for view, weights in enumerate((shares, is_first, is_last, leaps)):
        np.add.at(classes[:, view], (slot, degrees % 12), weights)

    def by_slot(values: Array) -> Array:
        return np.bincount(slot, values, len(starts)).astype(int)

    is_attack = (at == onsets[note]) & (notes[note, 4] == 0)
    opening = notes[0, 0] + is_upbeat(spans[notes[0, 0]], notes[0, 1])
    columns = [
        np.tile([MANNERS.index(manner), is_minor], (len(starts), 1)),
        np.array([metre_columns(span.metre) for span in spans])[bars],
        SLOTS * counts + slots,
        np.where(bars < opening, _HYPERMETRE, (bars - opening) % _HYPERMETRE),
        np.minimum(len(spans) - 1 - bars, _HYPERMETRE - 1),
        by_slot(is_attack).clip(0, _MOST_ATTACKS),
        by_slot(is_attack & (at == starts[slot])),
        by_slot(is_first * np.ceil(ticks[note] / lengths[slot])).clip(0, _LONGEST_NOTE),
    ]
    return TuneRows(classes.clip(0, 1), np.column_stack(columns), bars, slots)


def is_upbeat(span: BarSpan, position: int) -> bool:
    """Whether the bar of a tune's first note is one. Some are filled up with rests."""
    return span.first > 0 or 2 * position >= span.last


@cache
def _slots(span: BarSpan) -> list[tuple[int, int, int, int]]:
    """Each one's index, start and stop, and how many there are."""
    own = [(index, ticks) for index, ticks in enumerate(slot_ranges(span)) if ticks]
    return [(index, ticks.start, ticks.stop, len(own)) for index, ticks in own]


@cache
def _basses() -> Array:
    """(qualities, inversions): semitones above the root. A triad's last is its root again."""
    tones = (Chord(0, quality).tones for quality in QUALITIES)
    return np.array([[7 * tone % 12 for tone in (*own, 0)[:INVERSIONS]] for own in tones])


def harmonies_of(codes: Array, basses: Array) -> Array:
    """From a plan's codes. A bass that is no note of its chord is taken for the root."""
    quality = codes // 12 - 1
    inversion = (_basses()[quality] == basses[..., None]).argmax(-1)
    return np.where(quality >= 0, 12 * (INVERSIONS * quality + inversion) + codes % 12, UNKNOWN)


def codes_of(harmonies: Array) -> tuple[Array, Array]:
    """A plan's chord codes and basses; both 0 for what is UNKNOWN."""
    (quality, inversion), is_known = np.divmod(harmonies // 12, INVERSIONS), harmonies >= 0
    return is_known * (12 * (1 + quality) + harmonies % 12), is_known * _basses()[
        quality, inversion
    ]


def known_columns(harmonies: Array) -> Array:
    codes, basses = codes_of(harmonies)
    return np.stack([codes, (codes > 0) * (1 + (codes + basses) % 12)], -1)
