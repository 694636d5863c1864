"""Choosing clefs, so that notes stay near the staff."""

from collections.abc import Sequence
from dataclasses import replace

from xunpu.score import Clef, Note

TREBLE, BASS = Clef("G", 2), Clef("F", 4)
_CHANGE_COST = 9.0
_UNUSUAL_CLEF = 1.5  # for each bar


def _ledger_cost(notes: Sequence[Note], clef: Clef) -> float:
    steps = [note.pitch.diatonic - clef.bottom_line for note in notes if note.pitch]
    beyond = [max(0, abs(step - 4) - 8) for step in steps]  # two ledger lines read easily
    return 4 * sum(beyond) / max(len(beyond), 1) ** 0.5


def choose_clefs(bars: Sequence[Sequence[Note]], usual: Clef, before: Clef | None) -> list[Clef]:
    """A clef for each bar of one staff, which prefers `usual` and is in `before` at the start."""
    others = [replace(clef, part=usual.part, staff=usual.staff) for clef in (TREBLE, BASS)]
    options = list(dict.fromkeys([usual, before or usual, *others]))
    costs = {clef: 0.0 if clef == (before or clef) else _CHANGE_COST for clef in options}
    trail = []
    for notes in bars:
        cheapest = min(costs, key=lambda clef: costs[clef])
        limit = costs[cheapest] + _CHANGE_COST
        trail.append({clef: clef if costs[clef] <= limit else cheapest for clef in options})
        costs = {
            clef: min(costs[clef], limit)
            + _ledger_cost(notes, clef)
            + _UNUSUAL_CLEF * (clef != usual)
            for clef in options
        }
    chosen = [min(costs, key=lambda clef: costs[clef])]
    for came_from in reversed(trail[1:]):
        chosen.append(came_from[chosen[-1]])
    return chosen[::-1]
