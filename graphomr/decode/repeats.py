"""Repeat signs, first and second endings, and bars that say "as before"."""

from collections.abc import Iterator
from dataclasses import replace

from graphomr.decode.layout import PageBar
from xunpu.score import Measure, Note

_BARLINES = {"double": "light-light", "final": "light-heavy"}
_CLOSING, _OPENING = ("repeat-end", "repeat-both"), ("repeat-start", "repeat-both")
_LONGEST_ENDING, _LONGEST_UNNUMBERED = 16, 4  # bars

Endings = dict[int, tuple[int, ...]]  # by a bar's index, the passes that play it


def read_endings(bars: list[PageBar]) -> Endings:
    numbered = {
        index: tuple(map(int, bar.node.best("ending").split(",")))
        for index, bar in enumerate(bars)
        if "ending" in bar.node.readings
    }
    endings: Endings = {}
    for first, passes in numbered.items():
        follows = first - 1 in endings or (first and _closes_repeat(bars[first - 1]))
        reach = range(first, min(first + _LONGEST_ENDING, len(bars)))
        if not follows:
            ends = (i for i in reach if _closes_repeat(bars[i]) or i + 1 in numbered)
        else:  # a later repeat sign is the next section's, unless another ending follows it
            ends = (i for i in reach if numbered.get(i + 1, (0,))[0] > passes[-1])
        last = next(ends, None)
        if last is not None and first:
            endings |= dict.fromkeys(range(first, last + 1), passes) | {last + 1: (passes[-1] + 1,)}
        elif follows or (not first and passes[0] > 1):
            covered = int(max(bars[first].node.readings.get("bars_of_ending", ["1"])))
            endings |= dict.fromkeys(range(first, first + covered), passes)
    for first, last in _bracketed(bars):
        if not any(index in endings for index in range(first, last + 1)):
            endings |= dict.fromkeys(range(first, last + 1), (1,))
            endings.setdefault(last + 1, (2,))
    return endings


def _closes_repeat(bar: PageBar) -> bool:
    return bar.node.best("closing") in _CLOSING


def _bracketed(bars: list[PageBar]) -> Iterator[tuple[int, int]]:
    """Bars under a line that leads to a repeat sign: a first ending whose number was not read."""
    for last in (index for index, bar in enumerate(bars) if _closes_repeat(bar)):
        first, earliest = last + 1, max(0, last - _LONGEST_UNNUMBERED)
        while first > earliest and bars[first - 1].node.chance("bracketed", 1) > 0.7:
            first -= 1
        if first <= last:
            yield first, last


def with_barlines(measure: Measure, bars: list[PageBar], index: int, endings: Endings) -> Measure:
    bar, ending, following = bars[index], endings.get(index, ()), endings.get(index + 1, ())
    before = bars[index - 1].node.best("closing") if index else ""
    # An ending that another follows goes back, even if its dots were not seen.
    times = following[0] if ending and following and following[0] > ending[-1] else 0
    return replace(
        measure,
        barline=_BARLINES.get(bar.node.best("closing"), ""),
        repeat_start=bar.node.best("opening") in _OPENING or before in _OPENING,
        repeat_times=times or 2 * _closes_repeat(bar),
        ending=ending,
        new_system=bar.opens_system,
    )


def with_repeated_bars(bars: list[PageBar], measures: list[Measure]) -> list[Measure]:
    """Each staff with a bar-repeat sign takes the notes of the bar, or two bars, before."""
    result: list[Measure] = []
    for bar, measure in zip(bars, measures, strict=True):
        for place in bar.symbols:
            for sign in bar.of_type(place, "simile")[:1]:
                back = int(sign.best("bars"))
                if back <= len(result) and result[-back].length == measure.length:
                    kept = [note for note in measure.notes if (note.part, note.staff) != place]
                    model = [
                        note for note in result[-back].notes if (note.part, note.staff) == place
                    ]
                    measure = replace(measure, notes=(*kept, *_copies(model, measure, sign.id)))
        result.append(measure)
    return result


def _copies(notes: list[Note], measure: Measure, name: str) -> Iterator[Note]:
    for number, note in enumerate(notes):
        yield replace(
            note,
            id=f"{name}+{number}",
            tie_start=note.tie_start and note.end < measure.length,
            tie_stop=note.tie_stop and note.onset > 0,
            marks=tuple(mark for mark in note.marks if not mark.startswith("slur")),
            lyric="",
            verses=(),
        )
