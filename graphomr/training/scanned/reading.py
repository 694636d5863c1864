"""A scanned page as the installed network sees it, without its words."""

from typing import NamedTuple

from graphomr.detect.network import FAINTEST, Detected
from graphomr.graph import SymbolGraph
from graphomr.graph.build import add_sheet
from graphomr.graph.ties import tie_all
from graphomr.page.staves import Staff
from graphomr.recognition import survey
from xunpu.errors import InputError
from xunpu.inference import Array


class Seen(NamedTuple):
    graph: SymbolGraph
    staves: list[Staff]
    detected: Detected


def graph_of(grey: Array, faintest: float = FAINTEST) -> Seen:
    sheet, systems, detected = survey(grey, faintest)
    add_sheet(graph := SymbolGraph(), 1, systems, detected)
    if not graph.nodes("measure"):
        raise InputError("no measures found")
    tie_all(graph)
    graph.pages.append(sheet.from_image.tolist())
    return Seen(graph, [staff for system in systems for staff in system.staves], detected)
