"""Slurs, hairpins and other marks with two ends, which an edit or a cut must not leave with one."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass

from xunpu.formats.musicxml.durations import Ticks, number_in
from xunpu.formats.musicxml.layout import closing_of, timed
from xunpu.formats.musicxml.marks import remove_mark
from xunpu.xml import Element, add

_LINES = ("wedge", "octave-shift", "dashes", "bracket")  # in directions
_TAGS = (*_LINES, "slur", "glissando", "slide", "hammer-on", "pull-off", "wavy-line", "tremolo")
_NUMBERED = ("slur", "wedge", "octave-shift")  # those that are also written anew
_STARTS = ("start", "crescendo", "diminuendo", "up", "down")
_NUMBERS = [str(number) for number in range(1, 17)]


@dataclass(frozen=True, eq=False)
class _End:
    mark: Element
    measure: Element
    voice: str | None
    staff: str
    place: int  # in the file's order

    @property
    def is_start(self) -> bool:
        return self.mark.get("type") != "stop"

    @property
    def number(self) -> str:
        return self.mark.get("number", "1")


_Pair = tuple[_End, _End]


class Spanners:
    """Make one before changing a part, and call `mend` afterwards."""

    def __init__(self, part: Element) -> None:
        self._part = part
        ends = _ends_in(part)
        self._old = {end.mark for end in ends}
        pairs = _paired(ends, lambda start, stop: start.number == stop.number)
        self._partners = {a.mark: b for pair in pairs for a, b in (pair, pair[::-1])}

    def mend(self, changed: Container[Element] = ()) -> None:
        """Pair new ends, with each other or with old ones that lost theirs; settle the rest.

        In the `changed` measures, spanners may need other numbers to be told apart.
        """
        ends = _ends_in(self._part)
        present = {end.mark: end for end in ends}
        pairs = [
            (end, present[partner.mark])
            for end in ends
            if end.is_start
            and (partner := self._partners.get(end.mark))
            and partner.mark in present
        ]
        pairs += _paired(_without(ends, pairs), self._may_join)
        unfinished = []
        for end in _without(ends, pairs):
            if end.mark in self._old and end.mark not in self._partners:
                unfinished.append(end)  # the file came so
            elif end.is_start and end.mark.tag in _LINES:
                _close(end.mark, self._last_measure_of(end))
            else:
                remove_mark(end.mark)
        _number(pairs, unfinished, changed)

    def _may_join(self, start: _End, stop: _End) -> bool:
        return start.mark not in self._old or stop.mark not in self._old

    def _last_measure_of(self, start: _End) -> Element:
        """A line that lost its end runs up to the bar in which that was."""
        if stop := self._partners.get(start.mark):
            later = list(start.measure.itersiblings("measure"))
            if stop.measure in later[1:]:
                return later[later.index(stop.measure) - 1]
        return start.measure


def _without(ends: Iterable[_End], pairs: Iterable[_Pair]) -> list[_End]:
    taken = {end for pair in pairs for end in pair}
    return [end for end in ends if end not in taken]


def _ends_in(part: Element) -> list[_End]:
    """In order of time, which is not the file's: there one voice follows another."""
    found: list[tuple[tuple[int, Ticks, bool, int, bool], _End]] = []
    for index, measure in enumerate(part.iterchildren("measure")):
        marks = [mark for mark in measure.iter(*_TAGS) if mark.get("type") in (*_STARTS, "stop")]
        places = {
            child: (n, onset) for n, (child, onset) in enumerate(timed(measure) if marks else ())
        }
        for mark in marks:
            child = next(own for own in (mark, *mark.iterancestors()) if own in places)
            position, onset = places[child]
            voice = child.findtext("voice") if child.tag == "note" else None
            end = _End(mark, measure, voice, child.findtext("staff", "1"), len(found))
            is_grace = child.find("grace") is not None
            # Only a wavy line starts and stops on one note.
            is_later = end.is_start != (mark.tag == "wavy-line")
            onset_meant = onset + number_in(child.findtext("offset"))
            found.append(((index, onset_meant, not is_grace, position * is_grace, is_later), end))
    return [end for _, end in sorted(found, key=lambda item: item[0])]


def _paired(ends: Iterable[_End], may_join: Callable[[_End, _End], bool]) -> list[_Pair]:
    """Each stop with the latest open start, of its own voice or staff if there is one."""
    pairs = []
    waiting: dict[str, list[_End]] = defaultdict(list)
    for end in ends:
        starts = waiting[end.mark.tag]
        if end.is_start:
            starts.append(end)
        elif possible := [start for start in reversed(starts) if may_join(start, end)]:
            start = min(possible, key=lambda s: (s.voice != end.voice, s.staff != end.staff))
            starts.remove(start)
            pairs.append((start, end))
    return pairs


def _number(
    pairs: Sequence[_Pair], unfinished: Sequence[_End], changed: Container[Element]
) -> None:
    """Spanners that overlap in the file's order need different numbers."""
    reserved = {(end.mark.tag, end.number) for end in unfinished if end.is_start}
    busy_until: dict[tuple[str, str], int] = {}
    for start, stop in sorted(pairs, key=lambda pair: min(end.place for end in pair)):
        tag, number = start.mark.tag, start.number
        if tag not in _NUMBERED:
            continue
        first, last = sorted((start.place, stop.place))
        is_free = busy_until.get((tag, number), -1) < first
        if start.measure in changed or stop.measure in changed or not is_free:
            free = (
                other
                for other in (number, *_NUMBERS)
                if busy_until.get((tag, other), -1) < first and (tag, other) not in reserved
            )
            number = next(free, number)
            for end in start, stop:
                if end.number != number or end.mark.sourceline is None:
                    end.mark.set("number", number)
        busy_until[tag, number] = last


def close_lines(measures: Sequence[Element]) -> None:
    """End the lines and pedals that are open after these measures, lest they run over new ones."""
    open_marks: dict[tuple[str, str], Element] = {}
    for measure in measures:
        # Voices follow one another in the file, so a line's stop may precede its start.
        early_stops = set()
        for mark in measure.iter(*_LINES, "pedal"):
            key = (mark.tag, mark.get("number", "1"))
            if mark.get("type") in ("stop", "discontinue"):
                if open_marks.pop(key, None) is None:
                    early_stops.add(key)
            elif mark.get("type") != "continue" and key not in early_stops:
                open_marks[key] = mark
    for mark in open_marks.values():
        _close(mark, measures[-1])


def _close(start: Element, measure: Element) -> None:
    direction = add(measure, "direction")
    line_end = "none" if start.tag == "bracket" else None
    same = {name: start.get(name) for name in ("number", "size", "line")}
    add(add(direction, "direction-type"), start.tag, None, type="stop", line_end=line_end, **same)
    for staff in next(start.iterancestors("direction"), start).iterfind("staff"):
        add(direction, "staff", staff.text)
    measure.extend(closing_of(measure))
