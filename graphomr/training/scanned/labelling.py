"""Real pages, labelled by reading them and correcting the reading from their transcriptions.

Wherever the two cannot be reconciled, the page is marked unsure, and teaches nothing there.
"""

from fractions import Fraction
from itertools import islice

import cv2
import numpy as np

from graphomr.decode.layout import PageBar, read_layout
from graphomr.detect.network import Detected
from graphomr.graph import Node, Relation, SymbolGraph
from graphomr.page.staves import Staff
from graphomr.symbols import (
    ACCIDENTALS,
    FAMILIES,
    HIGHEST_STEP,
    LOWEST_STEP,
    MASK_CELL,
    MASKS,
    REACH_UNIT,
    STAFF_SPACE,
    STEMS,
)
from graphomr.training.labels import symbol_row
from graphomr.training.scanned.alignment import (
    WantedHead,
    Written,
    as_printed,
    bars_on_page,
    pair_heads,
)
from graphomr.training.scanned.editions import Scan
from graphomr.training.scanned.numerals import numeral_kind
from graphomr.training.scanned.reading import graph_of
from xunpu.errors import InputError
from xunpu.notation.accidentals import ACCIDENTAL_OF_ALTER
from xunpu.score import Note, StaffId, Value
from xunpu.training.corpus import Arrays, stored_together

_FAINTEST = 0.07  # the symbols that the network barely sees have most to teach it
_NOT_TRANSCRIBED = ("dynamic", "numeral", "sign")
_SURE_MARK = 0.55  # a fainter one that the transcription lacks is taken to be no mark
_TRUSTED_MASKS = ("middle_line", "staff_line", "stem", "beam", "barline")
_DRAWN = 110  # of 255, in a mask
_OPEN = {2: "half", 4: "whole", 8: "breve"}
_FEWEST_SYMBOLS = 50
_PAIRED_SHARE = 0.75  # of a bar's heads, for it to be labelled
# Strengths at which the network is taken to see a symbol.
_SEEN_HEAD = 0.5
_SEEN = 0.3
_CONTRADICTING = 0.45
_GLIMPSED = 0.25
_CLEF_RIVAL = 0.6  # of the strongest clef's
# Chances that it must give the transcription's kind, or its own where there is none.
_PLAUSIBLE = 0.1
_PLAUSIBLE_CAUTIONARY = 0.2
_PLAUSIBLE_REST = 0.002
_PLAUSIBLE_COMMON_TIME = 0.3
_SURE_KIND = 0.8
# In staff spaces.
_STAFF_REACH = 7.5
_IN_LINE = 0.9
# In pixels from a head, or from a barline.
_ACCIDENTAL_REACH = 55
_DOT_REACH = 40
_TWIN_REACH = 22
_BARLINE_REACH = 20
_CLEF_REACH = 50
_BESIDE_A_HEAD = 2 * STAFF_SPACE  # where its accidental, dot or mark may stand


def label_scan(scan: Scan) -> Arrays:
    graph, staves, detected = graph_of(scan.picture(), _FAINTEST)
    labeller, bars = _Labeller(graph, staves, detected), read_layout(graph)[1]
    for bar, truth in bars_on_page(bars, scan.written()):
        for place in bar.symbols:
            labeller.staff_bar(bar, place, truth)
    if len(labeller.rows) < _FEWEST_SYMBOLS:
        raise InputError("the page does not match its transcription")
    masks = {name: (detected.masks[name] > _DRAWN).astype(np.uint8) for name in _TRUSTED_MASKS}
    masks["middle_line"][:] = 0
    for staff in staves:
        xs = np.linspace(staff.left, staff.right, 60)
        for dy in (-1.5, 0, 1.5):
            points = np.array([(x, staff.middle(x) + dy) for x in xs]) // MASK_CELL
            cv2.polylines(masks["middle_line"], [points.astype(np.int32)], False, 1)
    page = {
        "ink": detected.ink,
        "masks": np.bitwise_or.reduce(
            [m.astype(np.uint16) << MASKS.index(n) for n, m in masks.items()]
        ),
        "known_masks": np.isin(MASKS, _TRUSTED_MASKS),
        "symbols": np.array(labeller.rows, np.float32),
        "unsure": labeller.unsure_bits(),
    }
    return stored_together([page])


def _bits(*families: str) -> int:
    return sum(1 << list(FAMILIES).index(family) for family in families)


class _Labeller:
    def __init__(self, graph: SymbolGraph, staves: list[Staff], detected: Detected) -> None:
        self._graph, self._staves, self._detected = graph, staves, detected
        self.rows: list[list[float]] = []
        self._unsure = np.zeros_like(detected.masks["stem"], np.uint16)
        self._verified: set[tuple[Node, Node]] = set()

    def unsure_bits(self) -> np.ndarray:
        for system in self._graph.nodes("system"):
            measures = self._graph.sources(system, Relation.IN_SYSTEM, "measure")
            for staff in self._graph.sources(system, Relation.IN_SYSTEM, "staff"):
                for measure in measures:
                    if (measure, staff) not in self._verified:
                        self._doubt(
                            measure.box[0], measure.box[2], staff.centre[1], _STAFF_REACH, *FAMILIES
                        )
                if measures:  # courtesy signs after the last barline
                    self._doubt(
                        measures[-1].box[2] + 8, staff.box[2] + 20, staff.centre[1], 4, *FAMILIES
                    )
        # Whatever else a stem, a beam or a known symbol looks like, it is not that.
        masks = self._detected.masks
        is_known = (np.maximum(masks["stem"], masks["beam"]) > _DRAWN).astype(np.uint8)
        xs, ys = np.array([row[:2] for row in self.rows], int).T // MASK_CELL
        is_known[ys.clip(0, len(is_known) - 1), xs.clip(0, is_known.shape[1] - 1)] = 1
        is_open = cv2.dilate(is_known, np.ones((5, 5), np.uint8)) == 0
        return self._unsure | is_open * np.uint16(_bits(*_NOT_TRANSCRIBED))

    def _doubt(self, left: float, right: float, y: float, spaces: float, *families: str) -> None:
        edges = np.array([left, right, y - spaces * STAFF_SPACE, y + spaces * STAFF_SPACE])
        x0, x1, y0, y1 = np.maximum(edges // MASK_CELL, 0).astype(int)
        self._unsure[y0:y1, x0:x1] |= _bits(*families)

    def _label(self, node: Node, kind: str, **known: float) -> None:
        self.rows.append(symbol_row(*node.centre, node.type, kind, **known))

    def staff_bar(self, bar: PageBar, place: StaffId, truth: Written) -> None:
        symbols = bar.symbols[place]
        seen, (wanted, has_its_clef) = bar.of_type(place, "head"), as_printed(truth, bar, place)
        pairs = pair_heads(seen, wanted)
        strays = [
            node for node in seen if node.strength > _SEEN_HEAD and node not in pairs.values()
        ]
        if not symbols or len(pairs) < _PAIRED_SHARE * len(wanted) or len(strays) > 1:
            return
        staff_node = self._graph.targets(symbols[0], Relation.ON_STAFF)[0]
        staff = min(
            self._staves, key=lambda s: abs(s.middle(staff_node.centre[0]) - staff_node.centre[1])
        )
        self._verified.add((bar.node, staff_node))
        left, _, right, _ = bar.node.box
        middle = staff.middle((left + right) / 2)
        for node in strays:
            self._doubt(
                node.box[0] - _BESIDE_A_HEAD, node.box[2] + 16, node.centre[1], 5, *FAMILIES
            )
        for head in wanted:
            if head in pairs:
                self._head(head, pairs[head])
            elif not self._missed_chord_note(head, pairs):
                self._doubt(left, right, middle, _STAFF_REACH, "head", "tip", "accidental", "dot")
        self._tips(pairs)
        rests = [
            n for n in truth.measure.notes if n.is_rest and n.printed and (n.part, n.staff) == place
        ]
        if not self._rests(bar.of_type(place, "rest"), rests, truth):
            self._doubt(left, right, middle, 7, "rest", "dot")
        first_note = min((node.box[0] for node in pairs.values()), default=right)
        if has_its_clef:
            self._clefs(bar, place, truth, staff)
        else:
            self._doubt(left, right, middle, 4, "clef")
        self._signatures(bar, place, truth, middle, first_note)
        self._marks(symbols, pairs)
        self._untranscribed(symbols, pairs)
        if bar.node.best("closing") == "single" and right < staff.right + 6:
            x = right + np.median([node.centre[0] - node.column * STAFF_SPACE for node in symbols])
            self.rows.append(symbol_row(x, staff.middle(x), "barline", "single"))
        elif right < staff.right + 6 or bar.is_closed_by_sign():
            self._doubt(right - _BARLINE_REACH, right + _BARLINE_REACH, middle, 3, "barline")
        self._doubt(
            staff.right - _BARLINE_REACH, staff.right + 30, staff.middle(staff.right), 3, "barline"
        )

    def _marks(self, symbols: list[Node], pairs: dict[WantedHead, Node]) -> None:
        """Transcriptions leave some marks out, so they refute only those that are barely seen."""
        signs = [node for node in symbols if node.type == "mark"]
        for head, node in pairs.items():
            for mark in {m for note in head.notes for m in note.marks}:
                in_line = [s for s in signs if abs(s.column - node.column) < _IN_LINE]
                if near := [sign for sign in in_line if sign.chance("kind", mark) > _PLAUSIBLE]:
                    sign = max(near, key=lambda sign: sign.strength * sign.chance("kind", mark))
                    signs.remove(sign)
                    self._label(sign, mark)
                elif not mark.startswith(("slur", "tuplet")):
                    self._doubt(
                        node.box[0] - _BESIDE_A_HEAD, node.box[2] + 12, node.centre[1], 7, "mark"
                    )
        for sign in (sign for sign in signs if sign.strength > _SURE_MARK):
            self._doubt(sign.box[0], sign.box[2], sign.centre[1], 1, "mark")

    def _untranscribed(self, symbols: list[Node], pairs: dict[WantedHead, Node]) -> None:
        """Only what the network is sure of, or it would teach itself its own delusions."""
        for node in symbols:
            is_sure = node.strength > _SURE_MARK and node.type in _NOT_TRANSCRIBED
            if node.type == "numeral":
                if node.strength > _SEEN and (kind := numeral_kind(node, pairs, self._detected)):
                    self._label(node, kind)
            elif is_sure and node.chance("kind", node.best()) > _SURE_KIND:
                self._label(node, node.best())

    def _head_row(self, head: WantedHead, x: float, y: float, **known: float) -> None:
        values = [note.value for note in head.notes if note.value]
        longest = max(values, key=lambda value: value.base)
        if len(set(values)) == 1:
            known |= {
                "beams": min(longest.flags, 5),
                "tuplet": bool(longest.tuplet),
                "dots": min(longest.dots, 2),
            }
        if head.notes[0].grace:  # their values are transcribed loosely
            known.pop("beams", None)
        if LOWEST_STEP <= head.step <= HIGHEST_STEP:
            known |= {"step": head.step - LOWEST_STEP, "on_line": head.step % 2 == 0}
        known |= {
            "grace": bool(head.notes[0].grace),
            "tie_start": any(note.tie_start for note in head.notes),
            "tie_stop": any(note.tie_stop for note in head.notes),
        }
        self.rows.append(symbol_row(x, y, "head", _OPEN.get(int(longest.base), "black"), **known))

    def _head(self, head: WantedHead, node: Node) -> None:
        (x, y), known = node.centre, dict[str, float]()
        stems = self._graph.sources(node, Relation.STEM_OF)
        if len(stems) == 1 == len(head.notes) and stems[0].strength > _SEEN:
            direction = stems[0].best("direction")
            reach = abs(stems[0].box[1 if direction == "up" else 3] - y) / REACH_UNIT
            known = {"stem": STEMS.index(direction), "reach": reach}
        elif len(stems) == 2 == len(head.notes):
            known = {"stem": STEMS.index("both")}
        if len(head.notes) > 1:  # the voices may have a head each
            self._doubt(x - _TWIN_REACH, x + _TWIN_REACH, y, 0.6, "head")
            self._doubt(x - _TWIN_REACH, x + _TWIN_REACH, y, 8, "tip")
        known |= self._accidental(head, node)
        self._head_row(head, x, y, **known)
        if any(note.value and note.value.dots for note in head.notes):
            for dot in self._graph.sources(node, Relation.DOT_OF):
                self._label(dot, "dot")
            self._doubt(x + 8, x + _DOT_REACH, y, 1, "dot")

    def _accidental(self, head: WantedHead, node: Node) -> dict[str, float]:
        """Transcriptions omit most cautionary signs, so one that agrees with the pitch is kept."""
        note, (x, y) = head.notes[0], node.centre
        signs = self._graph.sources(node, Relation.ACCIDENTAL_OF)
        kind = ACCIDENTAL_OF_ALTER.get(note.pitch.alter, "") if note.pitch else ""
        is_needed = any(note.accidental for note in head.notes)
        is_seen = any(sign.strength > _SEEN for sign in signs)
        if (
            kind
            and signs
            and (is_needed or (is_seen and signs[0].chance("kind", kind) > _PLAUSIBLE_CAUTIONARY))
        ):
            self._label(signs[0], kind)
            return {"accidental": 1 + ACCIDENTALS.index(kind)}
        if is_needed or is_seen or node.chance("accidental", "none") < 0.5:
            self._doubt(x - _ACCIDENTAL_REACH, x - 6, y, 0.8, "accidental")
            return {}
        return {"accidental": 0}

    def _missed_chord_note(self, head: WantedHead, pairs: dict[WantedHead, Node]) -> bool:
        """It stands above or below the rest of its chord, unless a second pushes it aside."""
        chord = {
            h: n
            for h, n in pairs.items()
            if (h.time, h.notes[0].voice) == (head.time, head.notes[0].voice)
        }
        if not chord or any(abs(a.step - b.step) == 1 for a in (head, *chord) for b in chord):
            return False
        mate = min(chord, key=lambda other: abs(other.step - head.step))
        if abs(mate.step - head.step) > 4:  # further off, it may be printed on the other staff
            return False
        x, y = chord[mate].centre
        y += (mate.step - head.step) * STAFF_SPACE / 2
        self._head_row(head, x, y)
        self._doubt(x - _ACCIDENTAL_REACH, x + _DOT_REACH, y, 1, "accidental", "dot")
        return True

    def _tips(self, pairs: dict[WantedHead, Node]) -> None:
        notes_of: dict[Node, list[tuple[Note, ...]]] = {}
        for head, node in pairs.items():
            for stem in self._graph.sources(node, Relation.STEM_OF):
                notes_of.setdefault(stem, []).append(head.notes)
        for stem, chord in notes_of.items():
            notes, direction = [note for shared in chord for note in shared], stem.best("direction")
            x, y = stem.centre[0], stem.box[1 if direction == "up" else 3]
            flags = {min(note.value.flags, 5) for note in notes if note.value}
            if not stem.strength or len(flags) != 1 or notes[0].grace:
                self._doubt(x - 8, x + 8, y, 3, "tip")
                continue
            before = bool(self._graph.sources(stem, Relation.BEAMED_WITH))
            after = bool(self._graph.targets(stem, Relation.BEAMED_WITH))
            kind = (("flag", "beam-begin"), ("beam-end", "beam-continue"))[before][after]
            beams = flags.pop()
            if not beams and (before or after):  # a tremolo, or a second voice's stem
                self._doubt(x - 8, x + 8, y, 3, "tip")
            else:
                kind, stem_code = kind if beams else "plain", STEMS.index(direction)
                self.rows.append(symbol_row(x, y, "tip", kind, stem=stem_code, beams=beams))

    def _rests(self, seen: list[Node], wanted: list[Note], truth: Written) -> bool:
        wanted = sorted(
            {(n.onset, n.value): n for n in wanted}.values(), key=lambda note: note.onset
        )
        seen = sorted(seen, key=lambda node: -node.strength)
        is_ambiguous = len({note.onset for note in wanted}) < len(wanted)
        if (
            len(seen) < len(wanted)
            or is_ambiguous
            or any(n.strength > _CONTRADICTING for n in islice(seen, len(wanted), None))
        ):
            return False
        for node, note in zip(
            sorted(seen[: len(wanted)], key=lambda n: n.column), wanted, strict=True
        ):
            is_whole_bar = note.duration == truth.measure.metre.quarters or note.value is None
            value = Value(Fraction(4)) if is_whole_bar or not note.value else note.value
            kind = {1: "quarter", **_OPEN}.get(int(value.base), str(4 * value.base.denominator))
            if kind in FAMILIES["rest"] and node.chance("kind", kind) > _PLAUSIBLE_REST:
                self._label(node, kind, dots=min(value.dots, 2), tuplet=bool(value.tuplet))
            else:
                self._doubt(node.box[0], node.box[2], node.centre[1], 2, "rest")
            if value.dots:
                self._doubt(node.box[2], node.box[2] + _BESIDE_A_HEAD, node.centre[1], 2, "dot")
        return True

    def _clefs(self, bar: PageBar, place: StaffId, truth: Written, staff: Staff) -> None:
        """A change may stand on either side of a barline."""
        left, _, right, _ = bar.node.box
        middle, clefs = staff.middle((left + right) / 2), bar.of_type(place, "clef")
        changes = [c for c in truth.measure.clefs if (c.part, c.staff) == place and c.onset]
        if bar.opens_system and (clef := truth.opening_clefs.get(place)):
            opening = [node for node in clefs if node.centre[0] < staff.left + 4 * STAFF_SPACE]
            inside = [node for node in opening if node.centre[0] > staff.left + 0.8 * STAFF_SPACE]
            clearest = max(inside, key=lambda node: node.strength, default=None)
            x = clearest.centre[0] if clearest else staff.left + 2 * STAFF_SPACE
            if not any(
                node.strength > _CONTRADICTING and node.best() != clef.sign for node in opening
            ):
                y = staff.middle(x) + (3 - clef.line) * staff.space(x)
                self.rows.append(symbol_row(x, y, "clef", clef.sign))
            clefs = [node for node in clefs if node not in opening]
        for node in clefs:
            kinds = [
                change.sign for change in changes if node.chance("kind", change.sign) > _PLAUSIBLE
            ]
            if kinds and node.strength >= max(other.strength for other in clefs) * _CLEF_RIVAL:
                self._label(node, kinds[0])
            elif node.strength > _GLIMPSED:
                self._doubt(node.box[0], node.box[2], middle, 3, "clef")
        self._doubt(left if changes else right - _CLEF_REACH, right, middle, 3, "clef")

    def _signatures(
        self, bar: PageBar, place: StaffId, truth: Written, middle: float, first_note: float
    ) -> None:
        """Of the key and the metre."""
        left = bar.node.box[0]
        self._doubt(left, first_note, middle, 4, "accidental", "barline", "clef")
        if truth.states_metre or truth.measure.repeat_start:
            self._doubt(left, first_note, middle, 3, "metre")
        signature = truth.measure.signatures[place[0]]
        in_key = [n for n in bar.of_type(place, "accidental") if n.box[2] < first_note - 6]
        in_key = [node for node in in_key if not self._graph.targets(node, Relation.ACCIDENTAL_OF)]
        if bar.opens_system and len(in_key) <= abs(signature):
            for node in in_key:
                self._label(node, "key-sharp" if signature > 0 else "key-flat")
        metre = truth.measure.metre
        signs = [node for node in bar.of_type(place, "metre") if node.box[2] < first_note]
        if truth.states_metre and max(metre.count, metre.unit) < 10:
            for node in signs:
                step = int(node.best("step"))
                if step in (2, 6) and not metre.symbol and len(signs) == 2:
                    self._label(node, str(metre.count if step == 6 else metre.unit))
                elif (
                    step == 4
                    and metre.count == metre.unit
                    and node.chance("kind", "common", "cut") > _PLAUSIBLE_COMMON_TIME
                ):
                    self._label(node, metre.symbol or node.best())
