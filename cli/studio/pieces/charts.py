"""A take's planned chords, bar by bar, as text that asks for the same again."""

from collections.abc import Sequence
from itertools import pairwise

from continuation import Take
from continuation.writing.symbols import PlacedChord
from xunpu.score import Measure

TakeChords = tuple[tuple[int, str], ...]  # a bar's index among the take's own, and its chords


def chart_of(take: Take, new: range, is_form: bool) -> TakeChords:
    """Of the bars at these indices, but for upbeats and for the copies that return in a form."""
    planned = {chord.measure - 1 for chord in take.chords}
    charted = sorted(planned) if is_form or not planned else new
    return tuple(
        (index - new.start, _in_bar(take.score.measures[index], index + 1, take.chords))
        for index in charted
        if index in new and not take.score.lead_in(index)
    )


def joined(bars: Sequence[str]) -> str:
    return " ".join(f"{chords} |" for chords in bars)


def _in_bar(measure: Measure, position: int, chords: Sequence[PlacedChord]) -> str:
    """One chord, or one to each half of the bar, or else one to each beat."""
    names = [
        next((str(c) for m, at, c in reversed(chords) if (m, at) <= (position, beat)), "N.C.")
        for beat in measure.metre.beats
    ]
    first, second = names[: len(names) // 2], names[len(names) // 2 :]
    if len(set(names)) == 1:
        return names[0]
    if len(first) == len(second) and len(set(first)) == len(set(second)) == 1:
        return f"{first[0]} {second[0]}"
    return " ".join("/" if name == before else name for before, name in pairwise(["", *names]))
