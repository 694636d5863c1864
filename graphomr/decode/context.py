"""What a system's other symbols say of each chord and rest, by a small Transformer.

Its evidence is added to the symbol network's: whether the thing is there, whether it is a grace
note, its value, and whether it belongs to a tuplet, which old prints seldom mark.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import log
from statistics import fmean, median

import numpy as np

from graphomr.decode.events import VALUES, Event
from graphomr.detection import WEIGHTS
from xunpu.models import Array, load_network

INPUTS = 42
_DISTANCES = (-12, -6, -3.5, -1.5, -0.5, 0.5, 1.5, 3.5, 6, 12)  # staff spaces
RELATIONS = 12 * (len(_DISTANCES) + 1)
_LEAST_GAP = 0.8  # between two columns


def priors_of(events: Sequence[Event]) -> Array:
    """Log odds before any context: of being there, a grace note, in a tuplet; and of `VALUES`."""
    rows = [
        [e.absence_cost, -e.grace_cost, -e.tuplet_cost, *(-e.value_costs[v] for v in VALUES)]
        for e in events
    ]
    return np.array(rows, np.float32).clip(-9, 9)


def _gaps(events: Sequence[Event], end: float) -> dict[Event, float]:
    """From each to the next column that is clearly further on."""
    columns = np.array([*(event.column for event in events), max(end, events[-1].column + 1)])
    following = columns[np.searchsorted(columns, columns[:-1] + _LEAST_GAP).clip(0, len(events))]
    return dict(zip(events, (following - columns[:-1]).clip(0.3).tolist(), strict=True))


def _sameness(values: Sequence[object]) -> Array:
    numbers = {value: number for number, value in enumerate(values)}
    codes = np.array([numbers[value] for value in values])
    return codes[:, None] == codes


def inputs_of(bars: Sequence[tuple[list[Event], float]]) -> dict[str, Array]:
    """For one system, from each bar's events and the column at which it ends."""
    rows, where = [], []
    usual = median(g for events, end in bars if events for g in _gaps(events, end).values())
    for number, (events, end) in enumerate(bar for bar in bars if bar[0]):
        gaps, own_gaps, totals = _gaps(events, end), dict[Event, float](), dict[object, float]()
        for place in {event.place for event in events}:
            own = [event for event in events if event.place == place]
            own_gaps |= _gaps(own, end)
            totals[place] = sum(float(e.values[0][0].quarters) for e in own if e.absence_cost > 0)
        before = dict(pairwise(events[::-1]))
        for event in events:
            value, size = event.values[0][0], len(event.beam)
            index, head = event.beam.index(event) if size else 0, event.nodes[0]
            own_gap = own_gaps[event]
            rows.append(
                [
                    *(event.is_rest, event.direction == "up", event.direction == "down"),
                    *(event.place[1] > 1, min(len(event.nodes), 3) - 1, int(head.best("step")) / 8),
                    *(value.flags == n for n in range(5)),
                    *(
                        value.base > 1,
                        value.dots,
                        min((cost for _, cost in event.values[1:]), default=6) / 3,
                    ),
                    *(
                        event.stem.strength if event.stem else 0,
                        fmean(n.strength for n in event.nodes),
                    ),
                    *(np.clip(cost / 4, -2, 2) for cost in (event.absence_cost, event.grace_cost)),
                    *(fmean(n.chance("tuplet", 1) for n in event.nodes), event.numeral),
                    *(size == 0, size == 2, size % 3 == 0, size % 4 == 0, size % 2, log(1 + size)),
                    *(index == 0, index == size - 1, index % 3 == 0, index % 2),
                    *(log(gaps[event] / usual), log(own_gap / usual), log(own_gap / 3)),
                    log(own_gap / 3) - 0.5 * log(2 * value.quarters),
                    min(event.column - before[event].column, 4) / 2 if event in before else 2,
                    *(
                        event is events[0],
                        end - event.column < 2.5,
                        min(end - event.column, 12) / 6,
                    ),
                    *(
                        log(totals[event.place] + 0.25),
                        log((totals[event.place] + 0.25) / (min(totals.values()) + 0.25)),
                    ),
                    *(
                        log((max(totals.values()) + 0.25) / (totals[event.place] + 0.25)),
                        totals[event.place] % 1 != 0,
                    ),
                ]
            )
            where.append((number, event.place, event.direction, (event.beam or [event])[0]))
    column = np.array([event.column for events, _ in bars for event in events])
    bar, staff, way, beam = map(_sameness, zip(*where, strict=True))
    kinship = 2 * np.where(beam, 5, np.where(staff, 1 + 2 * way, 0) + (staff & bar)) + bar
    distance = np.digitize(column - column[:, None], _DISTANCES)
    return {
        "events": np.array(rows, np.float32),
        "relations": kinship * (len(_DISTANCES) + 1) + distance,
    }


def add_context(bars: Sequence[tuple[list[Event], float]]) -> None:
    """Revise the costs of one system's events."""
    events = [event for own, _ in bars for event in own]
    if not events:
        return
    evidence = load_network(WEIGHTS / "context.onnx")(**inputs_of(bars))["evidence"]
    for event, (there, grace, tuplet, *values) in zip(
        events, (priors_of(events) + evidence).tolist(), strict=True
    ):
        event.absence_cost, event.grace_cost, event.tuplet_cost = there, -grace, -tuplet
        event.weigh_values(dict(zip(VALUES, (-odds for odds in values), strict=True)))
