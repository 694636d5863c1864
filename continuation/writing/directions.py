"""What the new bars say besides their notes: the join, tempo, key signature and dynamics."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

from continuation.controls import Controls
from continuation.encoding.ensemble import Casting
from continuation.planning.planner import Brief
from continuation.writing.joining import Room, jumps_back
from xunpu.score import Direction
from xunpu.score.marks import LEVELS, closing_tempo

MARK = "Continuation"  # printed over the first new note


def with_signposts(room: Room, casting: Casting, brief: Brief, controls: Controls) -> Room:
    bars, goal, measures = brief.setting.bars, brief.keys[-1], list(room.score.measures)
    said = defaultdict(list, {room.first: _at_the_join(room, controls)})
    levels = [plan.intensity for plan in brief.plans]
    if controls.energy != "same" or controls.mood != "same":
        place = casting.hands[0]
        said[room.first].append(Direction(room.filled, "dynamic", LEVELS[levels[0] - 1], *place))
        if levels[-1] != levels[0] and len(bars) > 2:
            words = "cresc." if levels[-1] > levels[0] else "dim."
            said[bars[1].measure].append(
                Direction(Fraction(0), "words", words, *place, is_below=True)
            )
            said[bars[-1].measure].append(
                Direction(Fraction(0), "dynamic", LEVELS[levels[-1] - 1], *place)
            )
    for index, directions in said.items():
        measures[index] = replace(
            measures[index], directions=(*measures[index].directions, *directions)
        )
    if moved := goal.signature - brief.setting.home.signature:
        arrival = max(bars[brief.keys.index(goal)].measure, room.first + bool(room.filled))
        for index, measure in enumerate(measures[arrival:], arrival):
            signatures = tuple(
                old
                if part.is_drums
                else old + moved - 12 * ((old + moved > 7) - (old + moved < -7))
                for old, part in zip(measure.signatures, room.score.parts, strict=True)
            )
            measures[index] = replace(measure, signatures=signatures)
    return replace(room, score=replace(room.score, measures=tuple(measures)))


def _at_the_join(room: Room, controls: Controls) -> list[Direction]:
    old, at, signs = room.score.measures[: room.first + 1], room.filled, []
    if room.first or room.filled:
        after_fine = room.first and jumps_back(old[-2])
        signs.append(Direction(at, "rehearsal", MARK + ", after the Fine" * bool(after_fine)))
    pedals, tempos = (
        [d for m in old for d in m.directions if d.kind == kind] for kind in ("pedal", "tempo")
    )
    if pedals and pedals[-1].text != "stop":
        signs.append(Direction(at, "pedal", "stop", pedals[-1].part, printed=False))
    if controls.to_tempo:
        signs.append(Direction(at, "tempo", f"{controls.to_tempo:g}"))
    elif tempos and float(tempos[-1].text) != closing_tempo(old):
        signs.append(Direction(at, "tempo", f"{closing_tempo(old):g}", printed=False))
    return signs
