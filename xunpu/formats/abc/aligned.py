"""Lines that run along under the notes: words (w:) and symbols (s:)."""

import re
from collections.abc import Iterator, Sequence

from xunpu.formats.abc import decorations
from xunpu.formats.abc.text import unescaped
from xunpu.formats.abc.voice import UntimedEvent

_NEXT_BAR, _SKIP = "|", "*"
_SYLLABLE = re.compile(r"(?:\\.|[^\s\\*_|-])+(?: ?-)?|[*_|-]")
_SYMBOL = re.compile(r'"[^"]*"|![^!\s]+!|\S')


def syllables_in(line: str) -> int:
    """With its holds and skips: the notes that it needs at the least."""
    return sum(item != _NEXT_BAR for item in _SYLLABLE.findall(line))


def symbols_in(line: str) -> int:
    return sum(item != _NEXT_BAR for item in _SYMBOL.findall(line))


def sing(line: str, verse: int, events: Sequence[UntimedEvent]) -> None:
    """Give each note its syllable. A hold, like a skip, leaves a note without one."""
    for syllable, event in _aligned(_SYLLABLE.findall(line), events):
        if syllable not in ("-", "_"):
            goes_on = syllable.endswith("-") and not syllable.endswith("\\-")
            text = syllable[:-1] if goes_on else syllable
            event.syllables[verse] = unescaped(re.sub(r"(?<!\\)~", " ", text)) + "-" * goes_on


def decorate(line: str, events: Sequence[UntimedEvent]) -> None:
    for symbol, event in _aligned(_SYMBOL.findall(line), events):
        name = decorations.SHORTHANDS.get(symbol, symbol)[1:-1]
        read = decorations.quoted_direction if symbol[0] == '"' else decorations.direction_of
        if direction := read(name):
            event.directions.append(direction)
        elif name in decorations.MARKS:
            event.marks.append(decorations.MARKS[name])


def _aligned(
    items: list[str], events: Sequence[UntimedEvent]
) -> Iterator[tuple[str, UntimedEvent]]:
    index, bar = 0, None  # the next note, and the bar of the last one
    for item in items:
        if index == len(events):
            return
        if item != _NEXT_BAR:
            if item != _SKIP:
                yield item, events[index]
            index, bar = index + 1, events[index].bar
            continue
        # Straight after a syllable it ends that bar; with none before it, it skips a whole bar.
        bar = events[index].bar if bar is None else bar
        while index < len(events) and events[index].bar == bar:
            index += 1
        bar = None
