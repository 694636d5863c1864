"""Notes that are tied into new bars, or out of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from continuation.encoding.ensemble import Ensemble
from continuation.encoding.events import HANDS, Event, Events, bits, in_order
from continuation.encoding.passage import EncodedBar
from continuation.task import NewBar
from continuation.writing.joining import Gap
from xunpu.score import Note, StaffId

Tied = dict[int, tuple[int, ...]]  # line -> pitches, from the outer one inwards


def tied_from_before(
    bar: NewBar,
    gap: Gap,
    before: Sequence[EncodedBar],
    ensemble: Ensemble,
    staves: Iterable[StaffId],
) -> NewBar:
    """The gap's first bar, which must hold on the open ties of these staves, and no other note."""
    if not before:
        return replace(bar, tied_in={})
    last, staves = gap.score.measures[gap.measures.start - (not gap.filled)], set(staves)
    notes = [n for n in last.notes if n.tie_start and n.end == (gap.filled or last.length)]
    tied = _by_line(
        [n for n in notes if (n.part, n.staff) in staves], ensemble, before[-1].events[::-1]
    )
    lines = bits(list(tied))
    return replace(bar, tied_in=tied, needed=bar.needed | lines, allowed=bar.allowed | lines)


def tied_on(
    gap: Gap, after: Sequence[EncodedBar], ensemble: Ensemble, staves: Sequence[StaffId]
) -> Tied:
    """What the measure after the gap holds on from it, in these staves."""
    if not after:
        return {}
    notes = gap.score.measures[gap.measures.stop].notes
    tied = [n for n in notes if n.tie_stop and not n.onset and (n.part, n.staff) in staves]
    return _by_line(tied, ensemble, after[0].events)


def _by_line(notes: Sequence[Note], ensemble: Ensemble, beside: Events) -> Tied:
    """`beside` are the events of the notes' own bar, the nearest to the gap first."""
    tied: dict[int, set[int]] = {}
    for note in notes:
        lines = ensemble.lines_on((note.part, note.staff))
        if note.sounding and lines:
            own = (e.line for e in beside if e.pitch == note.sounding.midi and e.line in lines)
            tied.setdefault(next(own, lines[0]), set()).add(note.sounding.midi)
    return {line: tuple(sorted(own, reverse=line not in HANDS[2])) for line, own in tied.items()}


def ending_on(bar: EncodedBar, tied: Tied) -> EncodedBar:
    """With each line's last event at the pitches that the next bar holds on."""
    events = list(bar.events)
    for line, pitches in tied.items():
        position, _, _, ticks, *_ = max(event for event in events if event.line == line)
        held = {event.pitch for event in events if event[:2] == (position, line) and event.is_tied}
        events = [event for event in events if event[:2] != (position, line)]
        events += [Event(position, line, pitch, ticks, pitch in held) for pitch in pitches]
    return replace(bar, events=in_order(events))
