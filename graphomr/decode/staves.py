"""Reading each staff of a bar alone, for prints whose notes don't stand over one another."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import inf

from graphomr.decode.events import SeenEvent
from graphomr.decode.rhythm import RhythmReading, read_rhythm
from xunpu.score import StaffId

_OUT_OF_LINE = 5.0  # the cost of giving up the columns
_MOST_STRAIN = 2.5  # in all staves together; a bar that needs more was misread in other ways


def staff_by_staff(
    events: Sequence[SeenEvent], length: Fraction, cost_to_beat: float
) -> RhythmReading | None:
    """None unless every staff plainly fills the bar, at a lower cost."""
    staves: dict[StaffId, list[SeenEvent]] = defaultdict(list)
    for event in events:  # a beam that crosses to another staff stays with its first
        staves[(event.beam or [event])[0].place].append(event)
    played = [own for own in staves.values() if any(event.absence_cost > 0 for event in own)]
    if len(played) < 2 or cost_to_beat <= _OUT_OF_LINE:
        return None
    cost, lead, timed, voices = _OUT_OF_LINE, inf, [], 0
    limit = min(cost_to_beat, _OUT_OF_LINE + _MOST_STRAIN)
    for staff in played:
        own = read_rhythm(staff, length).get(length)
        if own is None or (cost := cost + own.cost) >= limit:
            return None
        timed += [each._replace(voice=each.voice + voices) for each in own.events]
        lead, voices = min(lead, own.lead), 1 + max(each.voice for each in timed)
    in_order = tuple(sorted(timed, key=lambda each: each.event.column))
    return RhythmReading(cost, length, in_order, (), min(lead, cost_to_beat - cost))
