"""The graph as versioned JSON, which a person or a program may edit."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from graphomr.graph.model import Node, Relation, SymbolGraph
from graphomr.symbols import FAMILIES
from xunpu.errors import InputError
from xunpu.files import read_input

FORMAT, VERSION = "xunpu-symbol-graph", 1

_Check = Callable[[str], bool]


def _number(low: int, high: int) -> _Check:
    return {str(number) for number in range(low, high + 1)}.__contains__


def _one_of(*values: str) -> _Check:
    return values.__contains__


_ON_A_STAFF = {"step": _number(-60, 60)}
# Type of node -> the readings that it must have, and the values that each may take.
_READINGS: dict[str, dict[str, _Check]] = {
    **{family: _ON_A_STAFF | {"kind": _one_of(*kinds)} for family, kinds in FAMILIES.items()},
    "system": {},
    "staff": {},
    "measure": {
        **dict.fromkeys(("opening", "closing"), _one_of(*FAMILIES["barline"])),
        "bars_of_rest": _number(0, 999),
    },
    "stem": {"direction": _one_of("up", "down"), "beams": _number(0, 5)},
    "simile": {"bars": _number(1, 2)},
    "curve": {},
    "hairpin": {"kind": _one_of("crescendo", "diminuendo")},
    "octave": {"kind": _one_of("8va", "8vb")},
    "text": _ON_A_STAFF | {"text": bool},
}
_OPTIONAL_READINGS: dict[str, _Check] = {
    "ending": lambda passes: all(map(_number(1, 9), passes.split(","))),
    "bars_of_ending": _number(1, 99),
    "strokes": _number(1, 5),
}
# Relation -> the types that it may lead from, if not all, and to.
_ENDS: dict[Relation, tuple[tuple[str, ...], tuple[str, ...]]] = {
    Relation.IN_SYSTEM: (("staff", "measure"), ("system",)),
    Relation.ON_STAFF: ((), ("staff",)),
    Relation.IN_MEASURE: ((), ("measure",)),
    Relation.STEM_OF: (("stem",), ("head",)),
    Relation.BEAMED_WITH: (("stem",), ("stem",)),
    Relation.ACCIDENTAL_OF: (("accidental",), ("head",)),
    Relation.DOT_OF: (("dot",), ("head", "rest")),
    Relation.MARK_OF: (("mark", "numeral"), ("head", "rest")),
    Relation.TIED_TO: (("head",), ("head",)),
    Relation.STARTS_AT: (("curve",), ("head",)),
    Relation.ENDS_AT: (("curve",), ("head",)),
    Relation.SHIFTS: (("octave",), ("head",)),
}


def to_json(graph: SymbolGraph) -> bytes:
    edges = [{"from": a.id, "type": relation, "to": b.id} for a, relation, b in graph.edges()]
    content = {"format": FORMAT, "version": VERSION, "pages": graph.pages}
    content |= {"page_numbers": graph.page_numbers, "unread_pages": graph.unread_pages}
    content |= {"nodes": [asdict(node) for node in graph.nodes()], "edges": edges}
    return json.dumps(content, indent=1).encode()


def load_graph(path: str | os.PathLike[str]) -> SymbolGraph:
    """Deleting a node from the file deletes its edges too. Raises `InputError`."""
    data = read_input(Path(path))
    try:
        return graph_from(json.loads(data))
    except KeyError as error:
        raise InputError(f"cannot read {path}: the field {error} is missing") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def graph_from(content: Any) -> SymbolGraph:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError("it is not a symbol graph")
    if content["version"] != VERSION:
        raise ValueError(f"its version is {content['version']!r}, and this Xunpu reads {VERSION}")
    graph = SymbolGraph()
    graph.pages = list(content["pages"])
    graph.page_numbers = list(map(int, content.get("page_numbers", ())))
    graph.unread_pages = list(map(int, content.get("unread_pages", ())))
    for fields in content["nodes"]:
        if graph.get(fields["id"]):
            raise ValueError(f"two nodes are called {fields['id']}")
        graph.add(_node(fields))
    for edge in content["edges"]:
        source, relation, target = (
            graph.get(edge["from"]),
            Relation(edge["type"]),
            graph.get(edge["to"]),
        )
        if source and target and relation in _ENDS:  # the decoder finds `sounds_with` anew
            sources, targets = _ENDS[relation]
            if source.type not in (sources or _READINGS) or target.type not in targets:
                raise ValueError(f"{relation} cannot lead from {source.id} to {target.id}")
            graph.relate(source, relation, target)
    return graph


def _node(fields: Any) -> Node:
    name, type_ = str(fields["id"]), fields["type"]
    readings = {
        attribute: {value: float(chance) for value, chance in chances.items()}
        for attribute, chances in fields["readings"].items()
    }
    if type_ not in _READINGS:
        raise ValueError(f"{name} has the unknown type {type_}")
    for attribute, is_valid in _READINGS[type_].items():
        if not readings.get(attribute) or not all(map(is_valid, readings[attribute])):
            raise ValueError(f"{name} has no valid reading of its {attribute}")
    for attribute, is_valid in _OPTIONAL_READINGS.items():
        if attribute in readings and not (
            readings[attribute] and all(map(is_valid, readings[attribute]))
        ):
            raise ValueError(f"{name} has no valid reading of its {attribute}")
    if not all(0 <= chance <= 1 for chances in readings.values() for chance in chances.values()):
        raise ValueError(f"{name} has a chance that is not between 0 and 1")
    left, top, right, bottom = map(float, fields["box"])
    column, strength = float(fields["column"]), float(fields["strength"])
    return Node(
        name, type_, int(fields["page"]), (left, top, right, bottom), column, strength, readings
    )
