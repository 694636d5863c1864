"""Doubts: the bars that a person should compare with the page, and why.

Some things are always worth a look. The rest are symptoms, whose weights were fitted to the bars
that went wrong on real pages, and which must add up to a fair chance of an error.
"""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from math import exp, log1p
from typing import NamedTuple

from graphomr.decode.events import margin_of
from graphomr.decode.layout import PageBar
from graphomr.decode.notes import SURE_MARK, strokes_of
from graphomr.decode.pitches import accidental_chances
from graphomr.decode.rhythm import TICKS, RhythmReading
from graphomr.detect.network import WEIGHTS
from graphomr.graph import Node, Relation, SymbolGraph
from graphomr.symbols import Box
from xunpu.score import Measure, StaffId

LEAST_ODDS = -1.5  # logarithmic
_SURE_COUNT = 0.7
SHORT_STAFF = "one staff ends before another"
_CLASH = "notes a semitone apart sound together"
_OPENING = 6  # staff spaces that hold a system's own clef
_BAR_RESTS = ("half", "whole", "breve", "multi")  # which may fill a bar, and are then no event
_NOISE = 0.12  # the strength of a symbol that is surely not there
_CLEAR_MARGIN = 0.17  # of strength, over that of a symbol that is as likely there as not
_CLEAR_STEP = 0.95  # chances that leave no doubt
_CLEAR_ACCIDENTAL = 0.9
_TOSS_UP_CLEF, _CLEF_LEEWAY = 0.3, 0.25  # strengths
_ROOMY = 4  # heads in one staff's bar
Symptoms = dict[str, float]  # each reason, and how strongly it holds, from 0


@dataclass(frozen=True)
class Doubt:
    measure: int  # its position in the score, from 1
    bar: str  # its printed number
    reason: str
    page: int  # from 1, among all that were given
    box: Box  # of the bar; empty if the doubt is about a page that was not read


class _Span(NamedTuple):
    place: StaffId
    start: int  # in ticks
    end: int


def with_unread_pages(
    doubts: Iterable[Doubt],
    graph: SymbolGraph,
    bars: Sequence[PageBar],
    measures: Sequence[Measure],
) -> tuple[Doubt, ...]:
    """Each such page is a doubt about the first bar from there on, or else the last one."""
    pages, gaps = [graph.page_number(bar.node) for bar in bars], []
    for page in graph.unread_pages:
        before = bisect_left(pages, page)
        index, side = (before, "before") if before < len(bars) else (before - 1, "after")
        reason = (
            f"most staves of page {page} could not be read, and are missing"
            if page in pages
            else f"page {page} could not be read, so its music is missing {side} this bar"
        )
        gaps.append(Doubt(index + 1, measures[index].number, reason, page, (0, 0, 0, 0)))
    return tuple(sorted((*gaps, *doubts), key=lambda doubt: (doubt.measure, doubt.page)))


def certain_doubts(
    graph: SymbolGraph,
    reading: RhythmReading,
    measure: Measure,
    before: Measure | None,
    may_be_short: bool,
) -> Iterator[str]:
    wanted = measure.metre.quarters
    if measure.length > wanted or (measure.length < wanted and not may_be_short):
        yield measure.metre.complaint(measure.length)
    tuplets = [timed for timed in reading.events if timed.value and timed.value.tuplet]
    goes_on = before and any(note.value and note.value.tuplet for note in before.notes)
    if tuplets and not goes_on and all(timed.is_unmarked for timed in tuplets):
        yield "a tuplet was assumed where no numeral was seen"
    for timed in reading.events:
        for sign in graph.sources(timed.event.nodes[0], Relation.MARK_OF, "mark"):
            is_tremolo = timed.value and sign.best() == "tremolo" and sign.strength > SURE_MARK
            if is_tremolo and sign.chance("strokes", strokes_of(sign)) < _SURE_COUNT:
                yield "a tremolo's strokes are unclear"


def _total(amounts: Iterable[float], scale: float = 1) -> float:
    """The first few count for much, and more add little."""
    return log1p(scale * sum(max(amount, 0) for amount in amounts))


def _unsure(cost: float) -> float:
    """1 for a toss-up, falling as either side of a choice wins."""
    return 2 ** -abs(cost)


def symptoms_of(
    graph: SymbolGraph, bar: PageBar, reading: RhythmReading, measure: Measure
) -> Symptoms:
    kept = [(timed.event, timed.value, timed.onset) for timed in reading.events if timed.value]
    used = [node for event, _, _ in kept for node in event.nodes]
    heads = [node for node in used if node.type == "head"]

    def unused(*types: str) -> list[Node]:
        return [
            n for nodes in bar.symbols.values() for n in nodes if n.type in types and n not in used
        ]

    left_out = unused("head") + [rest for rest in unused("rest") if rest.best() not in _BAR_RESTS]
    loose = [
        sign
        for sign in unused("accidental")
        if sign.column > bar.first_event() - 2 and not graph.targets(sign, Relation.ACCIDENTAL_OF)
    ]
    clefs = [
        clef
        for clef in unused("clef")
        if clef.column > bar.node.column + _OPENING * bar.opens_system
    ]
    timed = [(event, value) for event, value, onset in kept if onset is not None]
    return {
        SHORT_STAFF: float(bool(reading.short_staves)),
        "its notes fit together only with some strain": _total([reading.cost - 1], 0.5),
        "a value was read against its looks, to make the bar add up": _total(
            dict(event.values)[replace(value, tuplet=None)] for event, value in timed
        ),
        "a note's value is unclear": _total(
            (_unsure(c) for e, _ in timed for _, c in e.values[1:2]), 4
        ),
        "its rhythm could be read in another way": exp(-reading.lead / 2),
        "a voice enters, or breaks off, within the bar": _total([_broken_voices(reading)]),
        "a note has the stems of two voices": _total(
            len(graph.sources(h, Relation.STEM_OF)) > 1 for h in heads
        ),
        "it has small notes, which are easily misread": _total(
            _unsure(max(e.grace_cost, 0)) for e, _, _ in kept
        ),
        "something like a note or rest was left out": _total(
            (n.strength - _NOISE for n in left_out), 12
        ),
        "a note or rest is faint": _total((_CLEAR_MARGIN - margin_of(node) for node in used), 12),
        "a note's line or space is unclear": _total(
            (_CLEAR_STEP - max(h.readings["step"].values()) for h in heads), 8
        ),
        "an accidental is unclear": _total(
            (_CLEAR_ACCIDENTAL - max(accidental_chances(graph, h).values()) for h in heads), 8
        ),
        "an accidental has no note": _total((sign.strength - _NOISE for sign in loose), 8),
        "a clef is unclear": _total(
            (_CLEF_LEEWAY - abs(clef.strength - _TOSS_UP_CLEF) for clef in clefs), 12
        ),
        "an octave line may reach further or less far": float(
            any(graph.sources(head, Relation.SHIFTS) for head in heads)
        ),
        _CLASH: _total([_clashes(measure)], 0.5),
        "it is crowded": _total([len(heads) / len(bar.symbols) - _ROOMY], 0.2),
    }


def _broken_voices(reading: RhythmReading) -> int:
    """But for those that only branch off their staff's full voice for a while, as in a hymn."""
    voices: dict[int, list[_Span]] = defaultdict(list)
    for event, value, onset, voice, _ in reading.events:
        if value and onset is not None:
            voices[voice].append(_Span(event.place, onset, onset + int(value.quarters * TICKS)))
    broken, joints = [], set()
    for spans in voices.values():
        if sum(span.end - span.start for span in spans) < reading.length * TICKS:
            broken.append(_Span(spans[0].place, spans[0].start, spans[-1].end))
        else:
            joints |= {(span.place, time) for span in spans for time in (span.start, span.end)}
    return sum(not {(place, start), (place, end)} <= joints for place, start, end in broken)


def _clashes(measure: Measure) -> int:
    struck = [
        (note.onset, note.pitch.midi) for note in measure.notes if note.pitch and note.duration
    ]
    return sum(a[0] == b[0] and (a[1] - b[1]) % 12 in (1, 11) for a, b in combinations(struck, 2))


@cache
def _weights() -> tuple[float, dict[str, float]]:
    fitted = json.loads((WEIGHTS / "doubts.json").read_bytes())
    return fitted["bias"], fitted["weights"]


def likely_doubts(symptoms: Symptoms) -> list[str]:
    """The two weightiest reasons, if together the symptoms make an error likely enough."""
    bias, weights = _weights()
    shares = {reason: weights[reason] * strength for reason, strength in symptoms.items()}
    # Composers write dissonances too, so one counts for no more than what is amiss in the picture.
    shares[_CLASH] = min(shares[_CLASH], 0.99 * max(v for k, v in shares.items() if k != _CLASH))
    first, second = sorted(shares, key=lambda reason: -shares[reason])[:2]
    reasons = [first, second] if shares[second] > shares[first] / 2 else [first]
    return reasons if bias + sum(shares.values()) > LEAST_ODDS else []
