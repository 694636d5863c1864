"""What new bars say besides their notes: the join, tempo, key signature and dynamics."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from continuation.controls import Controls
from continuation.task import NewBar
from continuation.writing.joining import Gap, jumps_back
from xunpu.score import Direction, Key, Score, StaffId
from xunpu.score.marks import LEVELS, closing_tempo

MARK = "Continuation"  # printed over the first new note
_ZERO = Fraction(0)


def saying(score: Score, index: int, *directions: Direction) -> Score:
    measure = score.measures[index]
    said = replace(measure, directions=(*measure.directions, *directions))
    return replace(score, measures=(*score.measures[:index], said, *score.measures[index + 1 :]))


def with_join(gap: Gap, mark: str, controls: Controls) -> Gap:
    """With a rehearsal mark, the pedal lifted, and the tempo that the new bars are to have."""
    old, at, signs = gap.score.measures[: gap.measures.start + 1], gap.filled, []
    if mark:
        after_fine = len(old) > 1 and jumps_back(old[-2])
        signs.append(Direction(at, "rehearsal", mark + ", after the Fine" * after_fine))
    pedals, tempos = (
        [d for m in old for d in m.directions if d.kind == kind] for kind in ("pedal", "tempo")
    )
    if pedals and pedals[-1].text != "stop":
        signs.append(Direction(at, "pedal", "stop", pedals[-1].part, printed=False))
    if controls.to_tempo:
        signs.append(Direction(at, "tempo", f"{controls.to_tempo:g}"))
    elif tempos and float(tempos[-1].text) != closing_tempo(old):
        signs.append(Direction(at, "tempo", f"{closing_tempo(old):g}", printed=False))
    return replace(gap, score=saying(gap.score, gap.measures.start, *signs))


def with_levels(gap: Gap, bars: Sequence[NewBar], staff: StaffId) -> Gap:
    """With the dynamics that the bars aim at."""
    first, last = bars[0].aim.level, bars[-1].aim.level
    score = saying(
        gap.score, gap.measures.start, Direction(gap.filled, "dynamic", LEVELS[first - 1], *staff)
    )
    if first != last and len(bars) > 2:
        words = Direction(
            _ZERO, "words", "cresc." if last > first else "dim.", *staff, is_below=True
        )
        score = saying(score, bars[1].span.measure, words)
        score = saying(
            score, bars[-1].span.measure, Direction(_ZERO, "dynamic", LEVELS[last - 1], *staff)
        )
    return replace(gap, score=score)


def with_signature(gap: Gap, first: int, home: Key, goal: Key) -> Gap:
    """With the goal's key signature from measure `first` to the gap's end."""
    moved, measures = goal.signature - home.signature, list(gap.score.measures)
    for index in range(max(first, gap.measures.start + bool(gap.filled)), gap.measures.stop):
        signatures = tuple(
            old if part.is_drums else old + moved - 12 * int((old + moved) / 8)
            for old, part in zip(measures[index].signatures, gap.score.parts, strict=True)
        )
        mode = measures[index].mode and goal.mode
        measures[index] = replace(measures[index], signatures=signatures, mode=mode)
    return replace(gap, score=replace(gap.score, measures=tuple(measures)))
