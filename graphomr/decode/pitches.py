"""Pitches: a head's step, read through the clef, the key and the accidentals in force."""

from collections import Counter

from graphomr.decode.clefs import read_clefs
from graphomr.decode.layout import PageBar
from graphomr.graph import Node, Relation, SymbolGraph
from graphomr.symbols import ACCIDENTALS
from xunpu.notation.accidentals import ALTER_OF_ACCIDENTAL
from xunpu.score import Clef, Pitch, StaffId
from xunpu.score.pitch import signature_alter

_HEAD_SAY, _SIGN_SAY, _WITHOUT_A_SIGN = 0.35, 0.65, 0.56  # in the chance of an accidental
_CLEAR_HEAD = 0.5  # strength
_ENOUGH_SIGNS = 12  # sharps and flats, among which later music would have some natural


def accidental_chances(graph: SymbolGraph, head: Node) -> dict[str, float]:
    """What the head itself suggests, and the sign beside it if there is one; "" is none."""
    chances = {name: head.chance("accidental", name) for name in ACCIDENTALS}
    signs = graph.sources(head, Relation.ACCIDENTAL_OF)
    for name in chances:
        seen = sum(min(1.0, 2 * s.strength) * s.chance("kind", name, f"key-{name}") for s in signs)
        if signs:
            chances[name] = _HEAD_SAY * chances[name] + _SIGN_SAY * seen
        else:
            chances[name] *= _WITHOUT_A_SIGN
    return chances | {"": 1 - sum(chances.values())}


def _likeliest_sign(graph: SymbolGraph, head: Node) -> str:
    chances = accidental_chances(graph, head)
    return max(chances, key=lambda name: chances[name])


def _cancels(sign: str, letter: str, alter: int, signature: int) -> bool:
    """In music from before the natural sign, a sharp undoes a flat, and a flat a sharp."""
    is_reminder = sign == "flat" and letter in "CF" and signature >= -1  # of the bar before's sharp
    return (sign, alter) in (("sharp", -1), ("flat", 1)) or is_reminder


class PitchReader:
    """Carries clefs and tied pitches from bar to bar."""

    def __init__(self, graph: SymbolGraph, bars: list[PageBar], tenors: set[int]) -> None:
        self._graph, self._signs = graph, read_clefs(bars, tenors)
        self._clefs: dict[StaffId, Clef] = {}
        self._seen = {head: _likeliest_sign(graph, head) for head in graph.nodes("head")}
        signs = Counter(sign for head, sign in self._seen.items() if head.strength > _CLEAR_HEAD)
        self._lacks_naturals = (
            not signs["natural"] and signs["sharp"] + signs["flat"] >= _ENOUGH_SIGNS
        )
        self.pitches: dict[Node, Pitch] = {}
        self.accidentals: dict[Node, str] = {}

    def read(
        self, bar: PageBar, place: StaffId, heads: set[Node], signature: int
    ) -> list[tuple[float, Clef]]:
        """Read one staff of a bar, and return its clef changes with their columns."""
        changes = self._signs.get((bar.node, place), [])
        in_force: dict[int, int] = {}
        for node in bar.symbols.get(place, []):
            if node in heads:
                passed = [clef for column, clef in changes if column < node.column]
                self._head(node, passed[-1] if passed else self._clefs[place], in_force, signature)
        if changes:
            self._clefs[place] = changes[-1][1]
        return changes

    def _head(self, head: Node, clef: Clef, in_force: dict[int, int], signature: int) -> None:
        diatonic = clef.bottom_line + int(head.best("step"))
        letter, sign = Pitch.at(diatonic).letter, self._seen[head]
        alter = in_force.get(diatonic, signature_alter(letter, signature))
        if self._lacks_naturals and _cancels(sign, letter, alter, signature):
            sign = "natural"
        if sign:
            alter = in_force[diatonic] = ALTER_OF_ACCIDENTAL[sign]
        self.accidentals[head] = sign
        for line in self._graph.sources(head, Relation.SHIFTS):
            diatonic += 7 if line.best() == "8va" else -7
        for before in self._graph.sources(head, Relation.TIED_TO):
            held = self.pitches.get(before)
            if held and held.diatonic == diatonic and not sign:
                alter = held.alter
        self.pitches[head] = Pitch.at(diatonic, alter)
