"""What a moved barline has put into another measure. It keeps its own elements there."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from xunpu.formats.musicxml.layout import Item, PlacedNote, as_filed, timed
from xunpu.score import Measure
from xunpu.xml import Element

_GO_WITH_A_NOTE = ("direction", "harmony", "sound", "figured-bass")


@dataclass
class Arrivals:
    notes: dict[str, PlacedNote] = field(default_factory=dict)  # by id, as the file has them
    # By the index of the measure that they come to, at their time there.
    items: dict[int, list[Item]] = field(default_factory=lambda: defaultdict(list))


def arrivals_in(
    filed: Sequence[Element],
    olds: Sequence[Measure],
    news: Sequence[Measure],
    part: int,
    divisions: int,
) -> Arrivals:
    """`olds` are what was read from one part's `filed` measures."""
    arrivals = Arrivals()
    homes: dict[str, tuple[int, Fraction]] = {}
    for index, measure in reversed(list(enumerate(news))):
        homes |= {note.id: (index, note.onset) for note in measure.notes if note.part == part}
    for element, old in zip(filed, olds, strict=False):
        own = [note for note in old.notes if note.part == part]
        left = {n.id for n in own if n.id in homes and news[homes[n.id][0]].id != old.id}
        moves: dict[Element | None, tuple[int, Fraction]] = {}
        for placed in as_filed(element, own) if left else ():
            if (note := placed.note).id in left:
                index, onset = homes[note.id]
                arrivals.notes[note.id] = placed
                moves[placed.element] = index, onset - note.onset
        for child, ticks in timed(element) if left else ():
            if child.tag in _GO_WITH_A_NOTE and (move := moves.get(_note_of(child))):
                index, shift = move
                arrivals.items[index].append(Item(child, max(ticks + round(shift * divisions), 0)))
    return arrivals


def _note_of(item: Element) -> Element | None:
    """The note that it stands before; or after, at the end of a voice."""
    following = next(item.itersiblings("note", "backup"), None)
    if following is not None and following.tag == "note":
        return following
    return next(item.itersiblings("note", preceding=True), None)
