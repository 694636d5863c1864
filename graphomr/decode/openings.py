"""Where a new piece or movement begins."""

from dataclasses import dataclass
from itertools import pairwise

from graphomr.decode.layout import PageBar
from graphomr.decode.metres import printed_metre
from graphomr.decode.text.heading import heading, left_margin
from graphomr.graph import SymbolGraph
from graphomr.symbols import STAFF_SPACE

_SECTIONS = ("trio", "var", "coda")  # of the piece before
_LEAST_INDENT = 3 * STAFF_SPACE


@dataclass(frozen=True)
class Opening:
    index: int  # of its first measure
    title: str
    composer: str = ""  # if it names its own


def may_open_a_piece(before: PageBar, bar: PageBar) -> bool:
    """After a closing barline, a system that states a metre."""
    has_closed = before.node.best("closing") in ("final", "repeat-end")
    return bar.opens_system and has_closed and printed_metre(bar) is not None


def find_openings(graph: SymbolGraph, bars: list[PageBar]) -> tuple[Opening, ...]:
    """The systems that may open a piece, and are titled or indented."""
    openings = []
    for index, (before, bar) in enumerate(pairwise(bars), 1):
        if may_open_a_piece(before, bar):
            head = heading(graph, bar.system)
            is_indented = bar.system.box[0] - left_margin(graph, bar.system) > _LEAST_INDENT
            if (head.title or is_indented) and not head.title.lower().startswith(_SECTIONS):
                openings.append(Opening(index, head.title, head.composer))
    return tuple(openings)
