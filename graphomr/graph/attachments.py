"""Relating accidentals, dots and marks to their notes."""

from graphomr.graph.model import Node, Relation, SymbolGraph
from graphomr.symbols import ACCIDENTALS, STAFF_SPACE

_FURTHEST_DOT = 9  # staff spaces


def _offset(source: Node, target: Node) -> tuple[float, float]:
    """From one centre to the other, in staff spaces, rightwards and downwards."""
    (x0, y0), (x1, y1) = source.centre, target.centre
    return (x1 - x0) / STAFF_SPACE, (y1 - y0) / STAFF_SPACE


def _near(source: Node, targets: list[Node], across: float) -> list[tuple[Node, float, float]]:
    close = [target for target in targets if abs(target.column - source.column) < across + 1]
    return [(target, *_offset(source, target)) for target in close]


def attach_all(graph: SymbolGraph, symbols: list[Node]) -> None:
    """For the symbols of one system."""
    heads = [node for node in symbols if node.type == "head"]
    events = heads + [node for node in symbols if node.type == "rest"]
    numerals = [node for node in symbols if node.type == "numeral"]
    signs = [n for n in symbols if n.type == "accidental" and not _is_fingering(n, numerals)]
    _accidentals(graph, signs, heads)
    for node in symbols:
        if node.type == "dot" and node.strength > 0.25:
            _dot(graph, node, events)
        elif node.type in ("mark", "numeral") and node.strength > 0.3:
            _mark(graph, node, events)


def _is_fingering(sign: Node, numerals: list[Node]) -> bool:
    """A 4 before a head looks like a sharp or a natural, but more like a numeral."""
    return any(
        abs(dx) < 0.5 and abs(dy) < 0.8 and numeral.strength > sign.strength
        for numeral, dx, dy in _near(sign, numerals, 1)
    )


def _mark(graph: SymbolGraph, mark: Node, events: list[Node]) -> None:
    """A speck looks like a staccato dot, so that must stand in line with a head, and near it."""
    is_dot = mark.best() == "staccato"
    options = [
        (3 * abs(dx) + abs(dy), event)
        for event, dx, dy in _near(mark, events, 2)
        if (abs(dx) < 0.9 and abs(dy) < 6 and event.type == "head" if is_dot else abs(dy) < 8)
    ]
    if not options:
        return
    event = min(options, key=lambda option: option[0])[1]
    is_beamed = any(
        stem.chance("beams", 0) < 0.5 for stem in graph.sources(event, Relation.STEM_OF)
    )
    if mark.best() != "tremolo" or not is_beamed or mark.strength > 0.6:  # else it is the beam
        graph.relate(mark, Relation.MARK_OF, event)


def _accidentals(graph: SymbolGraph, signs: list[Node], heads: list[Node]) -> None:
    options = []
    for sign in signs:
        in_key = sign.chance("kind", "key-sharp", "key-flat", "key-natural")
        for head, dx, dy in _near(sign, heads, 5):
            if 0.5 < dx < 5 and abs(dy) < 0.7:
                expected = head.chance("accidental", *ACCIDENTALS)
                misfit = (
                    (dy / 0.3) ** 2 + 0.6 * max(0, dx - 1.5) + 2.5 * (1 - expected) + 3.5 * in_key
                )
                options.append(
                    (misfit + 2 * max(0, 1 - 2 * min(sign.strength, head.strength)), sign, head)
                )
    used: set[Node] = set()
    for misfit, sign, head in sorted(options, key=lambda option: option[0]):
        if misfit < 4.5 and sign not in used and head not in used:
            graph.relate(sign, Relation.ACCIDENTAL_OF, head)
            used |= {sign, head}


def _dot(graph: SymbolGraph, dot: Node, events: list[Node]) -> None:
    options = [
        (-0.6 * dx + 1.5 * abs(dy - 0.2) + 2 * event.chance("dots", 0), event)
        for event, dx, dy in _near(dot, events, 3)
        if -3 < dx < -0.6 and abs(dy) < (0.85 if event.type == "head" else 1.6)
    ]
    if options := options or _far_before(dot, events):
        graph.relate(dot, Relation.DOT_OF, min(options, key=lambda option: option[0])[1])


def _far_before(dot: Node, events: list[Node]) -> list[tuple[float, Node]]:
    """Old prints put a dot where it sounds. It is then the last head's on its line or space."""
    heads = [
        (dx, dy, head)
        for head, dx, dy in _near(dot, events, _FURTHEST_DOT)
        if head.type == "head" and head.strength > 0.4
    ]
    if dot.strength < 0.4 or any(abs(dx) < 0.9 and abs(dy) < 2 for dx, dy, _ in heads):
        return []  # a speck, or a staccato
    return [(abs(dy) - 0.3 * dx, head) for dx, dy, head in heads if dx < 0 and abs(dy) < 0.85]
