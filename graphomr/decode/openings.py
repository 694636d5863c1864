"""Where a new piece or movement begins."""

from dataclasses import dataclass
from itertools import pairwise

from graphomr.decode.layout import PageBar
from graphomr.decode.metres import printed_metre
from graphomr.decode.text.heading import heading
from graphomr.graph import SymbolGraph
from graphomr.symbols import STAFF_SPACE


@dataclass(frozen=True)
class Opening:
    index: int  # of its first measure
    title: str


def find_openings(graph: SymbolGraph, bars: list[PageBar]) -> tuple[Opening, ...]:
    """After a closing barline, a system that states a metre, and is titled or indented."""
    openings = []
    for index, (before, bar) in enumerate(pairwise(bars), 1):
        if (
            bar.opens_system
            and before.node.best("closing") in ("final", "repeat-end")
            and printed_metre(bar)
        ):
            title = heading(graph, bar.system).title
            neighbours = [
                s
                for s in graph.nodes("system")
                if s.page == bar.system.page and s.box[2] > bar.system.box[0]
            ]
            indent = bar.system.box[0] - min(system.box[0] for system in neighbours)
            if not title.lower().startswith(("trio", "var", "coda")) and (
                title or indent > 3 * STAFF_SPACE
            ):
                openings.append(Opening(index, title))
    return tuple(openings)
