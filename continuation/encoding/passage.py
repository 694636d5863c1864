"""A score as the models' bars, whether it is a reference or training music."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from continuation.encoding.events import BarSpan, Events
from continuation.encoding.labels import Labels
from continuation.encoding.plan import Plan, key_code, key_of, measured, slot_ranges
from continuation.encoding.sources import sources_of
from continuation.encoding.style import CADENCES, Aim, PhraseEnd, tempo_class
from xunpu.score import Chord, Key, Score
from xunpu.score.excerpts import first_endings
from xunpu.score.marks import LEVELS, tempo_changes

Label = TypeVar("Label")


@dataclass(frozen=True)
class EncodedBar:
    span: BarSpan
    plan: Plan
    aim: Aim
    events: Events = ()
    given: int = 0  # the lines, as bits, whose events are settled before the bar is written


def played_last(score: Score, spans: Sequence[BarSpan]) -> list[BarSpan]:
    """Without first endings, which lead back and not on."""
    leading_back = first_endings(score.measures[:-1])
    return [span for span in spans if span.measure not in leading_back]


def keys_of(spans: Sequence[BarSpan], labels: Labels, home: Key) -> list[Key]:
    """A piece in a church mode is taken not to modulate."""
    if home.mode not in ("major", "minor"):
        return [home] * len(spans)
    heard = _prevailing(labels.keys, [range(span.start, span.end) for span in spans])
    return [key_of(key_code(key or home, home), home) for key in heard]


def plans_of(
    spans: Sequence[BarSpan], events: Sequence[Events], labels: Labels, home: Key
) -> list[Plan]:
    keys = keys_of(spans, labels, home)
    return [
        measured(*bar)
        for bar in zip(
            events, spans, keys, chords_of(spans, labels), sources_of(events, keys), strict=True
        )
    ]


def chords_of(spans: Sequence[BarSpan], labels: Labels) -> list[tuple[Chord | None, ...]]:
    slots = [
        [range(s.downbeat + r.start, s.downbeat + r.stop) for r in slot_ranges(s)] for s in spans
    ]
    found = iter(_prevailing(labels.chords, [slot for bar in slots for slot in bar]))
    return [tuple(next(found) for _ in bar) for bar in slots]


def _prevailing(labels: Sequence[tuple[int, Label]], ranges: list[range]) -> list[Label | None]:
    """The label that lasts longest in each range; of equals, the first."""
    times = [time for time, _ in labels]
    found: list[Label | None] = []
    for ticks in ranges:
        first, last = max(bisect_right(times, ticks.start) - 1, 0), bisect_left(times, ticks.stop)
        if not ticks or last - first < 2:
            found.append(labels[first][1] if ticks and last else None)
            continue
        edges = [ticks.start, *times[first + 1 : last], ticks.stop]
        lengths: Counter[Label] = Counter()
        for (_, label), start, end in zip(labels[first:last], edges, edges[1:], strict=False):
            lengths[label] += end - start
        found.append(lengths.most_common(1)[0][0])
    return found


def marked_aims(score: Score, spans: Sequence[BarSpan]) -> list[Aim]:
    """With the tempo and level that the score's marks give each bar, and no more."""
    aims, level, tempo = [], 0, 0
    for measure in score.measures:
        marked = [d.text for d in measure.directions if d.kind == "dynamic" and d.text in LEVELS]
        level = 1 + LEVELS.index(marked[0]) if marked else level
        tempo = next((tempo_class(rate) for _, rate in tempo_changes(measure)), tempo)
        aims.append(Aim(tempo=tempo, level=level))
    return [aims[span.measure] for span in spans]


def phrase_ends(
    score: Score, spans: Sequence[BarSpan], labels: Labels, keys: Sequence[Key], home: Key
) -> list[PhraseEnd]:
    ends = []
    for index, span in enumerate(spans):
        after = spans[index + 1].measure if index + 1 < len(spans) else span.measure + 1
        if span.measure in labels.ends and after != span.measure:
            measure, cadence = score.measures[span.measure], labels.ends[span.measure] or "none"
            is_double = measure.repeat_times or measure.ending or "-" in measure.barline
            ends.append(
                PhraseEnd(
                    index,
                    cadence if cadence in CADENCES else "other",
                    key_code(keys[index], home),
                    "double bar" if is_double else "goes on",
                )
            )
    return ends
