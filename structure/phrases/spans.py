"""From the measures in which phrases end to the measures that each one fills."""

from collections.abc import Iterable

from xunpu.score import Measure, Score


def phrase_spans(score: Score, ends: Iterable[int]) -> list[range]:
    """Positions from 1. A phrase keeps the bars that hold its last note, and its second ending."""
    measures, spans, first = score.measures, list[range](), 1
    for end in sorted({*ends, len(measures)}):
        while first <= end and spans and _belongs_before(measures[first - 1]):
            spans[-1], first = range(spans[-1].start, first + 1), first + 1
        is_ending = all(m.ending and m.ending != (1,) for m in measures[first - 1 : end])
        is_last_chord = end == first == len(measures) and measures[-1].barline == "light-heavy"
        if spans and (is_last_chord or (is_ending and end - first < 2)):
            spans[-1] = range(spans[-1].start, end + 1)
        else:
            spans.append(range(first, end + 1))
        first = end + 1
    return spans


def _belongs_before(measure: Measure) -> bool:
    is_held = all(note.is_rest or note.tie_stop for note in measure.notes)
    is_chart = measure.is_silent and any(d.kind == "chord" for d in measure.directions)
    return is_held and not is_chart
