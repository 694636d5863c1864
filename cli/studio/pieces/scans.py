"""What is kept of a recognition, and finding a bar or a note in it as the piece now stands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain

from cli.studio.database import Json
from cli.studio.pieces.state import Scanned
from graphomr import Recognition
from graphomr.decode.doubts import SHORT_STAFF
from graphomr.decode.notes import symbol_of
from graphomr.decode.pitches import accidental_chances
from graphomr.graph import Node, Relation, SymbolGraph
from xunpu.notation.accidentals import ALTER_OF_ACCIDENTAL
from xunpu.score import Measure, Note

_LONG_VALUES = {"breve": 8, "whole": 4, "half": 2, "quarter": 1}  # in quarters
_READINGS_KEPT = 8  # of each symbol
_SURELY_THERE = 0.6  # a symbol's strength
_STEPS_A_QUARTER = 6  # a symbol a quarter away is as far as one so many lines and spaces away
_BEFORE_A_NOTE = 14  # pixels from a note to a barline that was put in before it


def scanned_measures(result: Recognition, pages_before: int) -> list[Json]:
    """For each measure: its page and box, its doubt, and its notes' places and readings."""
    doubts, places = defaultdict(list), []
    for doubt in result.doubts:
        doubts[doubt.measure].append(doubt.reason)
    for position, measure in enumerate(result.score.measures, 1):
        node = result.graph.get(measure.id.split("+")[0])
        assert node
        notes = [
            {
                "part": n.part,
                "staff": n.staff,
                "onset": float(n.onset),
                "line": n.pitch.diatonic if n.pitch else None,
                "box": symbol.box,
                "readings": _likeliest(_readings(result.graph, symbol, n)),
            }
            for n in measure.notes
            if (symbol := symbol_of(result.graph, n))
        ]
        page, doubted = pages_before + node.page, "; ".join(doubts[position])
        places.append({"page": page, "box": node.box, "doubt": doubted, "notes": notes})
    return places


def _likeliest(readings: Iterator[Json]) -> list[Json]:
    ranked = sorted(readings, key=lambda reading: -reading["chance"])[:_READINGS_KEPT]
    return [own | {"chance": round(own["chance"], 5)} for own in ranked if own["chance"] > 0]


def _readings(graph: SymbolGraph, symbol: Node, note: Note) -> Iterator[Json]:
    """Each has a `chance`, and a `line`, an `alter`, a `base` with `dots`, or `is_absent`."""
    yield {"is_absent": True, "chance": max(_SURELY_THERE - symbol.strength, 0) / 2}
    for base, chance in _bases(graph, symbol).items():
        for dots in range(2):
            yield {"base": str(base), "dots": dots, "chance": chance * symbol.chance("dots", dots)}
    if not note.pitch:
        return
    for step, chance in symbol.readings["step"].items():
        yield {"line": note.pitch.diatonic + int(step) - int(symbol.best("step")), "chance": chance}
    for name, chance in accidental_chances(graph, symbol).items():
        yield {"alter": ALTER_OF_ACCIDENTAL.get(name), "chance": chance}


def _bases(graph: SymbolGraph, symbol: Node) -> dict[Fraction, float]:
    bases = {Fraction(n): symbol.chance("kind", name) for name, n in _LONG_VALUES.items()}
    if symbol.type == "rest":
        return bases | {Fraction(4, n): symbol.chance("kind", n) for n in (8, 16, 32, 64)}
    stem = next(iter(graph.sources(symbol, Relation.STEM_OF)), symbol)
    black = symbol.chance("kind", "black")
    return bases | {Fraction(1, 2**n): black * stem.chance("beams", n) for n in range(5)}


@dataclass(frozen=True)
class BarScan:
    """What was read on the page for one bar. A bar that is not from there has no `pieces`."""

    pieces: Sequence[Scanned]

    def doubts(self, now: Measure) -> list[str]:
        """What recognition doubted, less what it said of a rhythm that has been changed since."""
        said = [piece.found["doubt"].split("; ") for piece in self.pieces if piece.found["doubt"]]
        reasons = list(dict.fromkeys(chain(*said)))
        read = [piece.as_read for piece in self.pieces]
        if not reasons or list(map(_rhythm, read)) == [_rhythm(now)]:
            return reasons
        outdated = {SHORT_STAFF, *(old.metre.complaint(old.length) for old in read)}
        return [reason for reason in reasons if reason not in outdated]

    @property
    def places(self) -> list[Json]:
        """The `page` and `box` of each piece."""
        places = []
        for piece in self.pieces:
            left, top, right, bottom = piece.found["box"]
            left = _edge(piece.found, piece.start, left) if piece.start else left
            right = _edge(piece.found, piece.end, right) if piece.end else right
            box = left, top, max(left, right), bottom
            places.append({"page": piece.found["page"], "box": box})
        return places

    def symbol_of(self, note: Note) -> Json | None:
        """The nearest in time and pitch on its staff, with its `page`."""

        def distance(found: tuple[Scanned, Json]) -> float:
            piece, symbol = found
            apart = abs((symbol["line"] or 0) - (note.pitch.diatonic if note.pitch else 0))
            return _STEPS_A_QUARTER * abs(symbol["onset"] - float(note.onset - piece.shift)) + apart

        on_staff = [
            (piece, symbol)
            for piece in self.pieces
            for symbol in piece.found["notes"]
            if (symbol["part"], symbol["staff"]) == (note.part, note.staff)
        ]
        if not on_staff:
            return None
        piece, symbol = min(on_staff, key=distance)
        return symbol | {"page": piece.found["page"]}


def _rhythm(measure: Measure) -> object:
    return measure.metre.quarters, [(note.onset, note.duration) for note in measure.notes]


def _edge(scanned: Json, onset: Fraction, otherwise: float) -> float:
    lefts = (note["box"][0] for note in scanned["notes"] if note["onset"] >= float(onset))
    return min((left - _BEFORE_A_NOTE for left in lefts), default=otherwise)
