"""Sixteen channels for any number of parts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from xunpu.performance import Performance

DRUM_CHANNEL = 9
_MELODIC = [channel for channel in range(16) if channel != DRUM_CHANNEL]


@dataclass(frozen=True)
class Channel:
    number: int
    port: int = 0
    is_shared: bool = False  # with another part, on a player that knows no ports


def channels_of(performance: Performance) -> dict[int, Channel]:
    """For each part but the drums. The sixteenth and later go to further ports.

    Many players ignore ports, so each of those takes the number of the part it disturbs least.
    """
    melodic = [index for index, part in enumerate(performance.parts) if not part.is_drums]
    users: dict[int, list[int]] = {number: [] for number in _MELODIC}
    keys: dict[int, set[tuple[int, int]]] = defaultdict(set)  # by part: (quarter, key)
    for note in performance.notes if len(melodic) > len(_MELODIC) else ():
        quarters = range(int(note.onset), int(note.release) + 1)
        keys[note.part].update((quarter, note.midi) for quarter in quarters)

    def disturbance(part: int, others: Sequence[int]) -> tuple[int, bool, int, bool]:
        pedals = any(any(performance.pedals[p].values()) for p in (part, *others)) and bool(others)
        unisons = sum(len(keys[part] & keys[other]) for other in others)
        differs = any(performance.programs[other] != performance.programs[part] for other in others)
        return len(others), pedals, unisons, differs

    for part in melodic:
        min(users.values(), key=partial(disturbance, part)).append(part)
    return {
        part: Channel(number, port, len(parts) > 1)
        for number, parts in users.items()
        for port, part in enumerate(parts)
    }
