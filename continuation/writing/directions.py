"""What new bars say besides their notes: the join, tempo, key signature and dynamics."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from continuation.controls import Controls
from continuation.task import NewBar
from continuation.writing.joining import Gap, jumps_back
from xunpu.score import Direction, Key, Score, StaffId
from xunpu.score.concert import fifths_in
from xunpu.score.marks import LEVELS, closing_tempo

MARK = "Continuation"  # printed over the first new note
_ZERO = Fraction(0)
_GROWING, _FADING = "cresc.", "dim."


def saying(score: Score, index: int, *directions: Direction) -> Score:
    """With these directions in a measure. A tempo replaces one that stood at its place."""
    measure, paced = score.measures[index], {d.onset for d in directions if d.kind == "tempo"}
    kept = (d for d in measure.directions if d.kind != "tempo" or d.onset not in paced)
    said = replace(measure, directions=(*kept, *directions))
    return replace(score, measures=(*score.measures[:index], said, *score.measures[index + 1 :]))


def with_tempo(score: Score, index: int, tempo: float) -> Score:
    return saying(score, index, Direction(_ZERO, "tempo", f"{tempo:g}"))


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


def with_levels(gap: Gap, bars: Sequence[NewBar], staves: Iterable[StaffId]) -> Gap:
    """With the dynamics that the bars aim at, under each part's highest of these staves."""
    first, last = bars[0].aim.level, bars[-1].aim.level
    highest = dict(sorted(staves, reverse=True))
    score = _without_levels(gap, highest)
    for staff in highest.items():
        opening = Direction(gap.filled, "dynamic", LEVELS[first - 1], *staff)
        score = saying(score, gap.measures.start, opening)
        if first != last and len(bars) > 2:
            words = _GROWING if last > first else _FADING
            swell = Direction(_ZERO, "words", words, *staff, is_below=True)
            closing = Direction(_ZERO, "dynamic", LEVELS[last - 1], *staff)
            score = saying(score, bars[1].span.measure, swell)
            score = saying(score, bars[-1].span.measure, closing)
    return replace(gap, score=score)


def _without_levels(gap: Gap, parts: Container[int]) -> Score:
    """Those that the gap had would contradict the ones that are asked for."""
    measures = list(gap.score.measures)
    for index in gap.measures:
        start = gap.filled if index == gap.measures.start else _ZERO
        kept = (
            d
            for d in measures[index].directions
            if d.part not in parts or d.onset < start or not _is_a_level(d)
        )
        measures[index] = replace(measures[index], directions=tuple(kept))
    return replace(gap.score, measures=tuple(measures))


def _is_a_level(direction: Direction) -> bool:
    if direction.kind == "words":
        return direction.text in (_GROWING, _FADING)
    return direction.kind == "dynamic" and direction.text in LEVELS


def with_signature(gap: Gap, first: int, goal: Key) -> Gap:
    """With the goal's key signature from measure `first` to the gap's end."""
    parts, measures = gap.score.parts, list(gap.score.measures)
    written = [goal.signature - fifths_in(*gap.transposition(part)) for part in range(len(parts))]
    for index in range(max(first, gap.measures.start + bool(gap.filled)), gap.measures.stop):
        signatures = tuple(
            old if part.is_drums else new - 12 * int(new / 8)
            for old, new, part in zip(measures[index].signatures, written, parts, strict=True)
        )
        mode = measures[index].mode and goal.mode
        measures[index] = replace(measures[index], signatures=signatures, mode=mode)
    return replace(gap, score=replace(gap.score, measures=tuple(measures)))
