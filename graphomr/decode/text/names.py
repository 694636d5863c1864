"""The names printed before a system's staves."""

from itertools import pairwise

from graphomr.decode.instruments import program_of
from graphomr.decode.text.lines import TextLine, has_letters, lines_of
from graphomr.graph import Node, SymbolGraph
from graphomr.symbols import STAFF_SPACE

_WIDEST = 24 * STAFF_SPACE
_SURELY_READ = 0.9


def names_of(graph: SymbolGraph, staves: list[Node]) -> dict[Node, TextLine]:
    """By staff. Two staves share a name that stands between them."""
    left, top, bottom = staves[0].box[0], staves[0].box[1], staves[-1].box[3]
    facing = [s.box[2] for s in graph.nodes("system") if s.page == staves[0].page]
    edge = max((right for right in facing if right < left), default=left - _WIDEST)
    words = [
        word
        for word in graph.nodes("text")
        if word.page == staves[0].page and edge < word.box[2] < left + STAFF_SPACE
        if top - STAFF_SPACE < word.centre[1] < bottom + STAFF_SPACE
    ]
    labels = _labels([line for line in lines_of(words) if has_letters(line.text)])
    # An old print's first system often has the piece's name or number in this place.
    is_list = len(labels) > 1
    anchors: dict[tuple[Node, ...], float] = {(staff,): staff.centre[1] for staff in staves}
    anchors |= {(a, b): (a.centre[1] + b.centre[1]) / 2 for a, b in pairwise(staves)}
    names: dict[Node, TextLine] = {}
    for label, y in labels:
        if program_of(label.text) is not None or (is_list and label.chance > _SURELY_READ):
            for staff in min(anchors, key=lambda group: abs(anchors[group] - y)):
                names.setdefault(staff, label)
    return names


def _labels(lines: list[TextLine]) -> list[tuple[TextLine, float]]:
    """A name may take several lines. Each with the height of its middle."""
    groups: list[list[TextLine]] = []
    for line in lines:
        if not groups or line.box[1] - groups[-1][-1].box[3] > 1.1 * line.height:
            groups.append([])
        groups[-1].append(line)
    return [
        (
            TextLine(tuple(word for line in group for word in line.words)),
            (group[0].box[1] + group[-1].box[3]) / 2,
        )
        for group in groups
    ]
