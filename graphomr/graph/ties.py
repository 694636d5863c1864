"""Ties, by what the heads look like and by the curves drawn between them."""

from collections.abc import Iterator

import numpy as np

from graphomr.detect.network import Detected
from graphomr.graph.model import Node, Relation, SymbolGraph
from graphomr.symbols import MASK_CELL, STAFF_SPACE

_SAME_CHORD = 1.3  # staff spaces between columns
_MOSTLY_DRAWN = 0.55
_DETACHED = ("staccato", "staccatissimo", "tenuto")  # a curve over such notes is a slur
_FAINTEST_HEAD = 0.3
_FAINTEST_MARK = 0.4
_IN_THE_WAY = 2.2 * STAFF_SPACE  # a head so near in height would cut the tie
_CLEAR_OF_HEADS = 0.6 * STAFF_SPACE
# The room that a tie's arch may take, in staff spaces:
_LEAST_RISE, _RISE_A_SPACE, _MOST_RISE = 0.3, 0.1, 1.6
_NEAREST, _FLATTEST, _FURTHEST, _HEIGHTS_TRIED = 0.1, 0.2, 1.25, 14
_MASK_LEVEL = 60  # of 255
_OFF_THE_LINES = 0.2
_PAST_A_HEAD = 1.5 * STAFF_SPACE
_OPENING = 1.5  # staff spaces from a system's first head
# The two heads' chances of a tie must add up to so much, with the help of a curve that joins them.
_CURVE_SAY, _SEEN, _LEAST_OF_EITHER = 0.4, 0.75, 0.04
_BARELY_SEEN = 0.03  # or to so much, where the curve is plainly drawn
_UNDER_A_SLUR = 0.2  # what each must have, where that curve may be a slur
_HEADS_SAY, _LEAST_DRAWN = 0.4, 0.2


def _heads(graph: SymbolGraph, staff: Node) -> list[Node]:
    heads = [
        h for h in graph.sources(staff, Relation.ON_STAFF, "head") if h.strength > _FAINTEST_HEAD
    ]
    return sorted(heads, key=lambda head: head.column)


def _successions(heads: list[Node]) -> Iterator[tuple[Node, Node | None]]:
    """Each head with the next one on its line or space, if there is one."""
    following: dict[str, Node] = {}
    for head in reversed(heads):
        yield head, following.get(head.best("step"))
        following[head.best("step")] = head


def trace_ties(graph: SymbolGraph, staff: Node, detected: Detected) -> None:
    """Give each head a reading of whether a curve leads to its successor, or off the staff."""
    heads = _heads(graph, staff)
    places = np.array([head.centre for head in heads])
    for head, successor in _successions(heads):
        x, y = head.centre
        end = successor.centre[0] if successor else staff.box[2] - STAFF_SPACE
        is_between = (x + _SAME_CHORD * STAFF_SPACE < places[:, 0]) & (
            places[:, 0] < end - _SAME_CHORD * STAFF_SPACE * bool(successor)
        )
        is_in_the_way = is_between & (np.abs(places[:, 1] - y) < _IN_THE_WAY)
        marks = [
            m for h in (head, successor or head) for m in graph.sources(h, Relation.MARK_OF, "mark")
        ]
        is_detached = any(
            mark.best() in _DETACHED and mark.strength > _FAINTEST_MARK for mark in marks
        )
        if not is_in_the_way.any() and not is_detached and (successor or not is_between.any()):
            drawn = max(_drawn(detected, x, end, y, side) for side in (-1, 1))
            head.readings["tie_drawn"] = {"1": round(drawn, 3)}


def _drawn(detected: Detected, start: float, end: float, y: float, side: int) -> float:
    """How much of an arch between two places is under the curve mask."""
    xs = np.arange(start + _CLEAR_OF_HEADS, end - _CLEAR_OF_HEADS, MASK_CELL)
    if len(xs) < 3:
        return 0.0
    along = np.linspace(-1, 1, len(xs))
    highest = min(_LEAST_RISE + _RISE_A_SPACE * (end - start) / STAFF_SPACE, _MOST_RISE)
    rise = highest * (1 - along**2)
    spaces = np.linspace(_NEAREST + _FLATTEST * rise, _FURTHEST + rise, _HEIGHTS_TRIED)
    heights = spaces * STAFF_SPACE
    mask = detected.masks["curve"]
    rows = ((y + side * heights) // MASK_CELL).astype(int).clip(0, len(mask) - 1)
    cells = rows, (xs // MASK_CELL).astype(int).clip(0, mask.shape[1] - 1)
    is_curve = (mask[cells] > _MASK_LEVEL).any(0)
    is_off_lines = (mask[cells] > _MASK_LEVEL) & (detected.masks["staff_line"][cells] < _MASK_LEVEL)
    if is_off_lines.any(0).mean() < _OFF_THE_LINES:
        return 0.0  # a heavy staff line may pass for a curve
    # A slur that only passes by is near one end at most.
    return float(min(half.mean() for half in np.array_split(is_curve, 2)))


def tie_all(graph: SymbolGraph) -> None:
    """Tie each head to the next on its line, in this system or the next, if all agrees."""
    carried: list[dict[str, Node]] = []  # of each staff, the last head on each step
    for system in graph.nodes("system"):
        staves = graph.sources(system, Relation.IN_SYSTEM, "staff")
        lasts = []
        for row, staff in enumerate(staves):
            # Where staves come and go, any may be this one's; the decoder knows their parts.
            earlier = [carried[row]] if len(carried) == len(staves) else carried
            lasts.append(_tie_staff(graph, staff, earlier))
        carried = lasts


def _tie_staff(graph: SymbolGraph, staff: Node, earlier: list[dict[str, Node]]) -> dict[str, Node]:
    """Returns the last head on each step, as `earlier` has those of the system before."""
    heads = _heads(graph, staff)
    last: dict[str, Node] = {}
    for head in heads:
        step = head.best("step")
        is_opening = step not in last and head.column - heads[0].column < _OPENING
        for before in (own[step] for own in (earlier if is_opening else [last]) if step in own):
            if abs(head.column - before.column) > _SAME_CHORD and _are_tied(graph, before, head):
                graph.relate(before, Relation.TIED_TO, head)
        last[step] = head
    return last


def _are_tied(graph: SymbolGraph, first: Node, second: Node) -> bool:
    starts, stops = first.chance("tie_start", 1), second.chance("tie_stop", 1)
    leaving = set(graph.sources(first, Relation.STARTS_AT))
    arriving = set(graph.sources(second, Relation.ENDS_AT))
    is_joined = bool(leaving & arriving)
    if starts + stops + _CURVE_SAY * is_joined > _SEEN and min(starts, stops) > _LEAST_OF_EITHER:
        return True
    is_slurred = any(_runs_past(curve, first, second) for curve in leaving | arriving)
    first_bar, second_bar = (graph.targets(head, Relation.IN_MEASURE) for head in (first, second))
    if is_slurred and not is_joined and first_bar == second_bar:
        is_possible = min(starts, stops) >= _UNDER_A_SLUR
    else:
        is_possible = starts + stops >= _BARELY_SEEN
    drawn = first.chance("tie_drawn", 1)
    is_drawn = drawn + _HEADS_SAY * (starts + stops) > _MOSTLY_DRAWN and drawn > _LEAST_DRAWN
    return is_possible and is_drawn


def _runs_past(curve: Node, first: Node, second: Node) -> bool:
    """As a slur over repeated notes does."""
    left, _, right, _ = curve.box
    return max(first.centre[0] - left, right - second.centre[0]) > _PAST_A_HEAD


def ties_on(head: Node) -> bool:
    """Whether a tie leads from it to a note that is not there, as on the next page."""
    starts, drawn = head.chance("tie_start", 1), head.chance("tie_drawn", 1)
    return starts > _LEAST_OF_EITHER and starts + drawn > 1
