"""Pitches: a head's step, read through the clef, the key and the accidentals in force."""

from dataclasses import replace

from graphomr.decode.layout import Bar, Place
from graphomr.graph import Node, Relation, SymbolGraph
from graphomr.symbols import ACCIDENTALS
from xunpu.notation.clefs import BASS, TREBLE
from xunpu.notation.spelling import ACCIDENTAL_OF_ALTER
from xunpu.score import Clef, Pitch
from xunpu.score.pitch import signature_alter

_ALTERS = {name: alter for alter, name in ACCIDENTAL_OF_ALTER.items()}


def _clef(sign: Node) -> Clef:
    kind = max(("G", "F", "C", "G8"), key=lambda kind: sign.chance("kind", kind))
    if kind == "C":
        return Clef("C", min(max(round(int(sign.best("step")) / 2) + 1, 1), 5))
    return {"G": TREBLE, "F": BASS, "G8": replace(TREBLE, octave=-1)}[kind]


def accidental_chances(graph: SymbolGraph, head: Node) -> dict[str, float]:
    """What the head itself suggests, and the sign beside it if there is one; "" is none."""
    chances = {name: head.chance("accidental", name) for name in ACCIDENTALS}
    signs = graph.sources(head, Relation.ACCIDENTAL_OF)
    for name in chances:
        seen = sum(min(1.0, 2 * s.strength) * s.chance("kind", name, f"key-{name}") for s in signs)
        chances[name] = 0.35 * chances[name] + 0.65 * seen if signs else 0.56 * chances[name]
    return chances | {"": 1 - sum(chances.values())}


class PitchReader:
    """Carries clefs and tied pitches from bar to bar."""

    def __init__(self, graph: SymbolGraph) -> None:
        self._graph = graph
        self.clefs: dict[Place, Clef] = {}
        self.pitches: dict[Node, Pitch] = {}
        self.accidentals: dict[Node, str] = {}

    def read(
        self, bar: Bar, place: Place, heads: set[Node], signature: int
    ) -> list[tuple[float, Clef]]:
        """Read one staff of a bar, and return its clef changes with their columns."""
        changes: list[tuple[float, Clef]] = []
        in_force: dict[int, int] = {}
        signs = bar.of_type(place, "clef", 0.2 if bar.opens_system else 0.3)
        if place not in self.clefs and not any(sign.column < bar.first_event() for sign in signs):
            self.clefs[place] = BASS if place[1] > 1 else TREBLE
            changes.append((0.0, self.clefs[place]))
        for node in bar.symbols.get(place, []):
            if node in signs and (node.strength > 0.3 or node.column < bar.first_event()):
                if _clef(node) != self.clefs.get(place):
                    self.clefs[place] = _clef(node)
                    changes.append((node.column, self.clefs[place]))
            elif node in heads:
                self._head(node, self.clefs.get(place, TREBLE), in_force, signature)
        return changes

    def _head(self, head: Node, clef: Clef, in_force: dict[int, int], signature: int) -> None:
        diatonic = clef.bottom_line + int(head.best("step"))
        chances = accidental_chances(self._graph, head)
        sign = self.accidentals[head] = max(chances, key=lambda name: chances[name])
        if sign:
            in_force[diatonic] = _ALTERS[sign]
        alter = in_force.get(diatonic, signature_alter(Pitch.at(diatonic).letter, signature))
        for before in self._graph.sources(head, Relation.TIED_TO):
            held = self.pitches.get(before)
            if held and held.diatonic == diatonic and not sign:
                alter = held.alter
        self.pitches[head] = Pitch.at(diatonic, alter)
