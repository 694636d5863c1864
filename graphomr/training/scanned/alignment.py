"""Pairing the bars and noteheads seen on a scan with those of its transcription."""

from collections import defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from graphomr.decode.layout import PageBar
from graphomr.graph import Node
from graphomr.pairing import pair_in_order
from xunpu.errors import InputError
from xunpu.inference import Array
from xunpu.score import Clef, Measure, Note, Score, StaffId

_SAME_BAR = 0.55  # the share of heads that must agree
# Transcriptions lack some octave lines and clefs, so a staff's notes may all be so many steps off.
_SHIFTS, _STEPS = (0, -7, 7, -12, 12), 64
_SLIP = 3  # bars by which a page's count may be wrong
_SEEN, _SURE = 0.3, 0.4  # strengths of a head
_OTHER_CLEF = 1.5  # what it costs, in heads, to move a staff's steps
_NEXT_COLUMN, _SAME_COLUMN, _SAME_CHORD = 0.8, 1.4, 2.2  # staff spaces
_POSSIBLE = 0.002  # the chance of a step


@dataclass(frozen=True, eq=False)
class WantedHead:
    """A notehead that the transcription calls for; two voices may share it."""

    place: StaffId
    step: int
    time: tuple[Fraction, int]
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class Written:
    measure: Measure
    heads: list[WantedHead]
    opening_clefs: dict[StaffId, Clef]
    states_metre: bool
    is_withheld: bool = False  # from training


def written_bars(score: Score, is_withheld: bool = False) -> list[Written]:
    bars: list[Written] = []
    clefs: dict[StaffId, Clef] = {}
    for measure in score.measures:
        clefs |= {(c.part, c.staff): c for c in measure.clefs if not c.onset}
        shared = defaultdict(list)
        for note in measure.notes:
            place = note.part, note.staff
            if note.pitch and note.value and note.printed and place in clefs:
                changes = [
                    c for c in measure.clefs if (c.part, c.staff) == place and c.onset <= note.onset
                ]
                step = note.pitch.diatonic - [clefs[place], *changes][-1].bottom_line
                shared[place, step, (note.onset, note.grace or 999)].append(note)
        heads = [WantedHead(*key, tuple(notes)) for key, notes in shared.items()]
        states_metre = not bars or bars[-1].measure.metre != measure.metre
        bars.append(Written(measure, heads, dict(clefs), states_metre, is_withheld))
        clefs |= {(clef.part, clef.staff): clef for clef in measure.clefs}
    return bars


def bars_on_page(seen: list[PageBar], written: list[Written]) -> list[tuple[PageBar, Written]]:
    """A page's bars, each with the one of a volume that it shows, but for those that agree little.

    Raises `InputError` if the page may not be used.
    """
    fits = np.pad(_fits(seen, written), ((0, 0), (len(seen), len(seen))))
    # A lost or invented barline moves the bars after it to the next diagonal.
    is_near = np.lib.stride_tricks.sliding_window_view(fits, 2 * _SLIP + 1, 1).max(2) > _SAME_BAR
    starts = range(fits.shape[1] - len(seen) - 2 * _SLIP)
    agreeing = [np.trace(is_near, start) + np.trace(fits, start + _SLIP) for start in starts]
    first = int(np.argmax(agreeing)) + _SLIP - len(seen)
    around = written[max(first - _SLIP, 0) : max(first + len(seen) + _SLIP, 0)]
    paired = _paired(seen, around) if around else []
    if len(paired) < len(seen) / 2:
        raise InputError("the page does not match its transcription")
    if any(bar.is_withheld for _, bar in paired):
        raise InputError("the page shows a work that is measured on")
    return paired


def _paired(seen: list[PageBar], written: list[Written]) -> list[tuple[PageBar, Written]]:
    """In order, so that most heads agree."""
    fits = _fits(seen, written)
    return [(seen[i], written[j]) for i, j in pair_in_order(fits) if fits[i, j] > _SAME_BAR]


def _fits(seen: list[PageBar], written: list[Written]) -> Array:
    """For each pair of bars, the share of their heads that stand on the same lines."""
    agreeing, counts = np.zeros((2, len(seen), len(written)))
    for place in {place for bar in seen for place in bar.symbols}:
        ours = np.array([_on_each_step(_seen_steps(bar, place)) for bar in seen])[:, None]
        theirs = np.array([_on_each_step(_written_steps(bar, place)) for bar in written])
        agreeing += _agreement(ours, theirs).max(0)
        counts += ours.sum(-1) + theirs.sum(-1)
    return 2 * agreeing / counts.clip(1)


def as_printed(written: Written, bar: PageBar, place: StaffId) -> tuple[list[WantedHead], bool]:
    """A staff's heads, and whether they stand where the transcription's clef puts them."""
    ours, theirs = map(_on_each_step, (_seen_steps(bar, place), _written_steps(written, place)))
    shift = _SHIFTS[_agreement(ours, theirs).argmax()]
    heads = [replace(head, step=head.step + shift) for head in written.heads if head.place == place]
    return heads, not shift


def _seen_steps(bar: PageBar, place: StaffId) -> list[int]:
    return [int(head.best("step")) for head in bar.of_type(place, "head", _SEEN)]


def _written_steps(bar: Written, place: StaffId) -> list[int]:
    return [head.step for head in bar.heads if head.place == place]


def _on_each_step(steps: list[int]) -> Array:
    return np.bincount(np.array(steps, int) % _STEPS, minlength=_STEPS)


def _agreement(ours: Array, theirs: Array) -> Array:
    """For each of the shifts, how many heads agree. One that agrees by chance doesn't count."""
    return np.array(
        [
            np.minimum(ours, np.roll(theirs, shift, -1)).sum(-1) - _OTHER_CLEF * bool(shift)
            for shift in _SHIFTS
        ]
    )


def pair_heads(seen: list[Node], wanted: list[WantedHead]) -> dict[WantedHead, Node]:
    """For one staff of one bar; empty if the pairs would be out of order."""
    pairs: dict[WantedHead, Node] = {}
    for step in {head.step for head in wanted}:
        heads = sorted((head for head in wanted if head.step == step), key=lambda head: head.time)
        nodes = sorted((n for n in seen if int(n.best("step")) == step), key=lambda n: -n.strength)
        if len(nodes) == len(heads) or (
            len(nodes) > len(heads) and nodes[len(heads)].strength < _SURE
        ):
            pairs |= zip(heads, sorted(nodes[: len(heads)], key=lambda n: n.column), strict=True)
    # The rest are placed by the notes that sound with them, or just before and after.
    for head in (head for head in wanted if head not in pairs):
        together = [node.column for other, node in pairs.items() if other.time == head.time]
        earlier = [node.column for other, node in pairs.items() if other.time < head.time]
        later = [node.column for other, node in pairs.items() if other.time > head.time]
        left = max(earlier, default=-np.inf) + _NEXT_COLUMN
        right = min(later, default=np.inf) - _NEXT_COLUMN
        if together:
            left, right = min(together) - _SAME_COLUMN, max(together) + _SAME_COLUMN
        free = [node for node in seen if left < node.column < right and node not in pairs.values()]
        for tolerance in (0, 1):
            near = [node for node in free if abs(int(node.best("step")) - head.step) <= tolerance]
            if len(near) == 1 and (not tolerance or near[0].chance("step", head.step) > _POSSIBLE):
                pairs[head] = near[0]
                break
    is_ordered = all(
        abs(a.column - b.column) < _SAME_CHORD
        if first.time == second.time
        else (a.column < b.column) == (first.time < second.time)
        for first, a in pairs.items()
        for second, b in pairs.items()
    )
    return pairs if is_ordered else {}
