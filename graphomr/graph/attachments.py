"""Relating accidentals, dots and marks to their notes."""

from graphomr.graph.model import Node, Relation, SymbolGraph
from graphomr.symbols import ACCIDENTALS, STAFF_SPACE

_FURTHEST_DOT = 9  # staff spaces
# Distances are in staff spaces, and costs about in nats.
_FAINTEST_DOT = 0.25
_FAINTEST_MARK = 0.3
_SAME_ACROSS, _SAME_DOWN = 0.5, 0.8  # of a numeral and an accidental
_ACROSS_COST = 3  # a mark stands in line with its note
_STACCATO_ACROSS, _STACCATO_DOWN, _MARK_DOWN = 0.9, 6, 8
_SURE_TREMOLO = 0.6
_FURTHEST_ACCIDENTAL = 5
_NEAREST_ACCIDENTAL, _ACCIDENTAL_DOWN = 0.5, 0.7
_HEIGHT_SLACK, _DISTANCE_COST, _USUAL_DISTANCE = 0.3, 0.6, 1.5
_UNEXPECTED, _LIKE_A_KEY_SIGN = 2.5, 3.5
_WORST_MISFIT = 4.5
_DOT_ACROSS_COST, _DOT_DOWN_COST, _DOT_ABOVE = 0.6, 1.5, 0.2
_DOT_FAR, _DOT_NEAR, _DOT_BY_HEAD, _DOT_BY_REST = 3, 0.6, 0.85, 1.6
_SURE = 0.4  # the strength of a far dot, and of its head
_FAR_DOT_COST = 0.3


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
        if node.type == "dot" and node.strength > _FAINTEST_DOT:
            _dot(graph, node, events)
        elif node.type in ("mark", "numeral") and node.strength > _FAINTEST_MARK:
            _mark(graph, node, events)


def _is_fingering(sign: Node, numerals: list[Node]) -> bool:
    """A 4 before a head looks like a sharp or a natural, but more like a numeral."""
    return any(
        abs(dx) < _SAME_ACROSS and abs(dy) < _SAME_DOWN and numeral.strength > sign.strength
        for numeral, dx, dy in _near(sign, numerals, 1)
    )


def _mark(graph: SymbolGraph, mark: Node, events: list[Node]) -> None:
    """A speck looks like a staccato dot, so that must stand in line with a head, and near it."""
    is_dot = mark.best() == "staccato"
    options = [
        (_ACROSS_COST * abs(dx) + abs(dy), event)
        for event, dx, dy in _near(mark, events, 2)
        if (
            abs(dx) < _STACCATO_ACROSS and abs(dy) < _STACCATO_DOWN and event.type == "head"
            if is_dot
            else abs(dy) < _MARK_DOWN
        )
    ]
    if not options:
        return
    event = min(options, key=lambda option: option[0])[1]
    is_beamed = any(
        stem.chance("beams", 0) < 0.5 for stem in graph.sources(event, Relation.STEM_OF)
    )
    if (
        mark.best() != "tremolo" or not is_beamed or mark.strength > _SURE_TREMOLO
    ):  # else it is the beam
        graph.relate(mark, Relation.MARK_OF, event)


def _accidentals(graph: SymbolGraph, signs: list[Node], heads: list[Node]) -> None:
    options = []
    for sign in signs:
        in_key = sign.chance("kind", "key-sharp", "key-flat", "key-natural")
        for head, dx, dy in _near(sign, heads, _FURTHEST_ACCIDENTAL):
            if _NEAREST_ACCIDENTAL < dx < _FURTHEST_ACCIDENTAL and abs(dy) < _ACCIDENTAL_DOWN:
                expected = head.chance("accidental", *ACCIDENTALS)
                misfit = (
                    (dy / _HEIGHT_SLACK) ** 2
                    + _DISTANCE_COST * max(0, dx - _USUAL_DISTANCE)
                    + _UNEXPECTED * (1 - expected)
                    + _LIKE_A_KEY_SIGN * in_key
                )
                options.append(
                    (misfit + 2 * max(0, 1 - 2 * min(sign.strength, head.strength)), sign, head)
                )
    used: set[Node] = set()
    for misfit, sign, head in sorted(options, key=lambda option: option[0]):
        if misfit < _WORST_MISFIT and sign not in used and head not in used:
            graph.relate(sign, Relation.ACCIDENTAL_OF, head)
            used |= {sign, head}


def _dot(graph: SymbolGraph, dot: Node, events: list[Node]) -> None:
    options = [
        (
            -_DOT_ACROSS_COST * dx
            + _DOT_DOWN_COST * abs(dy - _DOT_ABOVE)
            + 2 * event.chance("dots", 0),
            event,
        )
        for event, dx, dy in _near(dot, events, 3)
        if -_DOT_FAR < dx < -_DOT_NEAR
        and abs(dy) < (_DOT_BY_HEAD if event.type == "head" else _DOT_BY_REST)
    ]
    if options := options or _far_before(dot, events):
        graph.relate(dot, Relation.DOT_OF, min(options, key=lambda option: option[0])[1])


def _far_before(dot: Node, events: list[Node]) -> list[tuple[float, Node]]:
    """Old prints put a dot where it sounds. It is then the last head's on its line or space."""
    heads = [
        (dx, dy, head)
        for head, dx, dy in _near(dot, events, _FURTHEST_DOT)
        if head.type == "head" and head.strength > _SURE
    ]
    if dot.strength < _SURE or any(
        abs(dx) < _STACCATO_ACROSS and abs(dy) < 2 for dx, dy, _ in heads
    ):
        return []  # a speck, or a staccato
    return [
        (abs(dy) - _FAR_DOT_COST * dx, head)
        for dx, dy, head in heads
        if dx < 0 and abs(dy) < _DOT_BY_HEAD
    ]
