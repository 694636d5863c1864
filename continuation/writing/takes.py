"""Alternative versions of a score, each with its new music written in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from continuation.encoding.ensemble import Ensemble
from continuation.encoding.events import HANDS, bits, outer_notes
from continuation.encoding.passage import EncodedBar
from continuation.task import Task
from continuation.writing.joining import Gap
from continuation.writing.motifs import MotifUse, motif_uses
from continuation.writing.notating import notated
from continuation.writing.symbols import PlacedChord, planned_chords, with_planned_symbols
from xunpu.score import Score, StaffId


@dataclass(frozen=True)
class Take:
    score: Score
    bars: int  # how many whole bars are new
    motifs: tuple[MotifUse, ...] = ()
    chords: tuple[PlacedChord, ...] = ()  # that the new bars were written to


def take_of(
    gap: Gap,
    task: Task,
    ensemble: Ensemble,
    staves: Sequence[StaffId],
    bars: Sequence[EncodedBar],
) -> Take:
    score = notated(gap, ensemble, staves, task.bars, bars)
    if task.limits.prints_chords:
        score = with_planned_symbols(score, task.bars, bars)
    whole = {bar.span.measure for bar in bars if not bar.span.first}
    written = [bar for bar in bars if not bar.given & bits((*HANDS[0], *HANDS[1]))]
    return Take(
        score, len(whole), motif_uses(task.before, written), planned_chords(score, task.bars, bars)
    )


def with_last_notes_marked(bar: EncodedBar, lines: Sequence[int], touch: int) -> EncodedBar:
    last = {notes[-1] for line in lines if (notes := outer_notes(bar.events, line))}
    return replace(bar, events=[e._replace(touch=touch) if e in last else e for e in bar.events])
