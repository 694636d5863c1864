"""What a bar says beside its notes, in a form in which two readings of it can be compared."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from xunpu.reporting.figures import f_measure
from xunpu.score import Measure


def _chord_symbols(measure: Measure) -> Iterator[object]:
    return (own.chord for own in measure.directions if own.chord)


def _syllables(measure: Measure) -> Iterator[object]:
    """Without capitals, punctuation or the verse's number, on which transcribers differ."""
    texts = (text for note in measure.notes for text in (note.lyric, *note.verses))
    return filter(None, ("".join(filter(str.isalpha, text.casefold())) for text in texts))


def _repeats(measure: Measure) -> Iterator[object]:
    signs = "start" * measure.repeat_start, "end" * bool(measure.repeat_times), measure.ending
    return filter(None, signs)


def _ties(measure: Measure) -> Iterator[object]:
    return (note.pitch.midi for note in measure.notes if note.pitch and note.tie_start)


def _dynamics(measure: Measure) -> Iterator[object]:
    return (own.text for own in measure.directions if own.kind == "dynamic" and own.printed)


_KINDS: dict[str, Callable[[Measure], Iterable[object]]] = {
    "chord symbols": _chord_symbols,
    "syllables": _syllables,
    "repeats and endings": _repeats,
    "ties": _ties,
    "dynamics": _dynamics,
}

MarkCounts = Counter[tuple[str, str]]  # by kind of mark, and "found", "wanted" or "right"


def count_marks(
    found: Sequence[Measure], truth: Sequence[Measure], pairs: Sequence[tuple[int, int]]
) -> MarkCounts:
    """A kind that the transcription lacks is not counted, since many leave out words or signs."""
    counts = MarkCounts()
    for kind, marks_in in _KINDS.items():
        ours, theirs = ([Counter(marks_in(bar)) for bar in side] for side in (found, truth))
        if any(theirs):
            counts[kind, "found"] = sum(bar.total() for bar in ours)
            counts[kind, "wanted"] = sum(bar.total() for bar in theirs)
            counts[kind, "right"] = sum((ours[i] & theirs[j]).total() for i, j in pairs)
    return counts


def mark_figures(counts: MarkCounts) -> dict[str, dict[str, float]]:
    return {
        kind: {
            "marks": wanted,
            "F1": f_measure(counts[kind, "right"], counts[kind, "found"], wanted),
        }
        for kind in _KINDS
        if (wanted := counts[kind, "wanted"])
    }
