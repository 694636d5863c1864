"""Pairing the bars and noteheads seen on a scan with those of its transcription."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from graphomr.decode.layout import Bar
from graphomr.decode.parts import Place
from graphomr.graph import Node
from graphomr.pairing import pair_in_order
from xunpu.score import Clef, Measure, Note, Score


@dataclass(frozen=True, eq=False)
class Head:
    """A notehead that the transcription calls for; two voices may share it."""

    place: Place
    step: int
    time: tuple[Fraction, int]
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Written:
    measure: Measure
    heads: list[Head]
    opening_clefs: dict[Place, Clef]
    states_metre: bool


def written_bars(score: Score) -> list[Written]:
    bars: list[Written] = []
    clefs: dict[Place, Clef] = {}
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
        heads = [Head(*key, tuple(notes)) for key, notes in shared.items()]
        bars.append(
            Written(
                measure, heads, dict(clefs), not bars or bars[-1].measure.metre != measure.metre
            )
        )
        clefs |= {(clef.part, clef.staff): clef for clef in measure.clefs}
    return bars


def pair_bars(seen: list[Bar], written: list[Written]) -> list[tuple[Bar, Written]]:
    """In order, so that most heads agree; bars that agree little are left out."""
    ours = [
        Counter(
            (place, int(h.best("step")))
            for place in bar.symbols
            for h in bar.of_type(place, "head", 0.3)
        )
        for bar in seen
    ]
    theirs = [Counter((head.place, head.step) for head in bar.heads) for bar in written]
    fits = np.array(
        [[2 * (a & b).total() / max(a.total() + b.total(), 1) for b in theirs] for a in ours]
    )
    return [(seen[i], written[j]) for i, j in pair_in_order(fits) if fits[i, j] > 0.55]


def pair_heads(seen: list[Node], wanted: list[Head]) -> dict[Head, Node]:
    """For one staff of one bar; empty if the pairs would be out of order."""
    pairs: dict[Head, Node] = {}
    for step in {head.step for head in wanted}:
        heads = sorted((head for head in wanted if head.step == step), key=lambda head: head.time)
        nodes = sorted((n for n in seen if int(n.best("step")) == step), key=lambda n: -n.strength)
        if len(nodes) == len(heads) or (
            len(nodes) > len(heads) and nodes[len(heads)].strength < 0.4
        ):
            pairs |= zip(heads, sorted(nodes[: len(heads)], key=lambda n: n.column), strict=True)
    # The rest are placed by the notes that sound with them, or just before and after.
    for head in (head for head in wanted if head not in pairs):
        together = [node.column for other, node in pairs.items() if other.time == head.time]
        earlier = [node.column + 0.8 for other, node in pairs.items() if other.time < head.time]
        later = [node.column - 0.8 for other, node in pairs.items() if other.time > head.time]
        left = min(together) - 1.4 if together else max(earlier, default=-np.inf)
        right = max(together) + 1.4 if together else min(later, default=np.inf)
        free = [node for node in seen if left < node.column < right and node not in pairs.values()]
        for tolerance in (0, 1):
            near = [node for node in free if abs(int(node.best("step")) - head.step) <= tolerance]
            if len(near) == 1 and (not tolerance or near[0].chance("step", head.step) > 0.002):
                pairs[head] = near[0]
                break
    is_ordered = all(
        abs(a.column - b.column) < 2.2
        if first.time == second.time
        else (a.column < b.column) == (first.time < second.time)
        for first, a in pairs.items()
        for second, b in pairs.items()
    )
    return pairs if is_ordered else {}
