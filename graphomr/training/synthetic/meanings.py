"""Label an engraved page: the SVG says where each glyph is, and the MEI what it means."""

import math
from collections.abc import Mapping

import numpy as np

from graphomr.symbols import (
    ACCIDENTALS,
    HIGHEST_STEP,
    LOWEST_STEP,
    REACH_UNIT,
    STAFF_SPACE,
    STEMS,
)
from graphomr.training.labels import UNKNOWN, Label, symbol_row
from graphomr.training.synthetic.engraver import Stamp
from graphomr.training.synthetic.glyphs import MEANINGS
from graphomr.training.synthetic.svg import (
    ancestor,
    children,
    groups,
    pixels,
    points_of,
    role,
    staff_lines,
    stem_of,
)
from xunpu.xml import Element

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_REPEAT_DOT, _ONE_STROKE = 0xE044, 0xE220
_SMALL = 0.92  # of the size that is full on its staff


class Meanings:
    def __init__(self, mei: Element) -> None:
        self._by_id = {element.get(_XML_ID): element for element in mei.iter("{*}*")}
        curves = (*mei.iter("{*}tie"), *mei.iterfind(".//{*}slur[@type='tie']"))
        ties = [tie for tie in curves if tie.get("startid") and tie.get("endid")]
        self._tie_starts = {tie.get("startid", "")[1:] for tie in ties}
        self._tie_stops = {tie.get("endid", "")[1:] for tie in ties}

    def labels(self, page: Element, stamps: Mapping[Element, Stamp]) -> list[Label]:
        rows = self._heads(page, stamps) + self._tips(page)
        for element, stamp in stamps.items():
            rows += self._other(element, stamp)
        for system in groups(page, "system"):
            rows += _barlines(system, stamps)
        for arpeggio in groups(page, "arpeg"):
            if wiggles := [stamps[use].centre for use in arpeggio if use in stamps]:
                x, y = np.mean(wiggles, 0)
                rows.append(symbol_row(x, y, "mark", "arpeggiate"))
        for rest in groups(page, "multiRest"):
            for bar in rest.findall("{*}rect")[:1]:
                x, y = pixels(bar, "x", "y") + pixels(bar, "width", "height") / 2
                rows.append(symbol_row(x, y, "rest", "multi"))
        return rows

    def _said(self, group: Element, attribute: str) -> str | None:
        """An attribute of the group's MEI element, or of the chord or beam around it."""
        element = self._by_id.get(group.get("id"))
        while element is not None and not element.tag.endswith("layer"):
            if element.get(attribute):
                return element.get(attribute)
            element = element.getparent()
        return None

    def _beams(self, group: Element) -> int:
        value = self._said(group, "dur") or ""
        return min(5, max(0, int(math.log2(int(value))) - 2)) if value.isdigit() else 0

    def _rhythm(self, group: Element) -> dict[str, float]:
        dots = min(2, int(self._said(group, "dots") or 0))
        return {"dots": dots, "tuplet": ancestor(group, "tuplet") is not None}

    def _step(self, group: Element, y: float) -> int | None:
        staff, measure = ancestor(group, "staff"), ancestor(group, "measure")
        if staff is None or measure is None:
            return None
        if crossed_to := self._said(group, "staff"):
            for other in children(measure, "staff"):
                if self._said(other, "n") == crossed_to:
                    staff = other
        lines = staff_lines(staff)
        if len(lines) != 5:
            return None
        return round(8 * (lines[4][0, 1] - y) / (lines[4][0, 1] - lines[0][0, 1]))

    def _heads(self, page: Element, stamps: Mapping[Element, Stamp]) -> list[Label]:
        found: dict[tuple[int, int], tuple[Stamp, dict[str, float]]] = {}
        for note in groups(page, "note"):
            uses = [use for head in children(note, "notehead") for use in head if use in stamps]
            if not uses or MEANINGS.get(stamps[uses[0]].code, ("",))[0] != "head":
                continue
            stamp = stamps[uses[0]]
            known = self._head(note, stamp, stamps)
            x, y = np.rint(stamp.centre / 3).astype(int)
            near = [(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
            if twin := next((found[place] for place in near if place in found), None):
                _share_head(twin[1], known)
            else:
                found[x, y] = stamp, known
        return [
            symbol_row(stamp.centre[0], stamp.centre[1], *MEANINGS[stamp.code], **known)
            for stamp, known in found.values()
        ]

    def _head(
        self, note: Element, stamp: Stamp, stamps: Mapping[Element, Stamp]
    ) -> dict[str, float]:
        known = self._rhythm(note) | {
            "beams": self._beams(note),
            "grace": stamp.size < _SMALL * _size_of_staff(note),
            "tie_start": note.get("id") in self._tie_starts,
            "tie_stop": note.get("id") in self._tie_stops,
            "stem": 0,
            "accidental": 0,
        }
        step = self._step(note, stamp.origin[1])
        if step is not None and LOWEST_STEP <= step <= HIGHEST_STEP:
            known |= {"step": step - LOWEST_STEP, "on_line": step % 2 == 0}
        for use in (use for sign in groups(note, "accid") for use in sign if use in stamps):
            kind = MEANINGS.get(stamps[use].code, ("", ""))[1]
            known["accidental"] = 1 + ACCIDENTALS.index(kind) if kind in ACCIDENTALS else UNKNOWN
        chord = ancestor(note, "chord")
        if (stem := stem_of(note if chord is None else chord)) is not None:
            known["stem"] = STEMS.index("up" if stem[1, 1] < stem[0, 1] else "down")
            known["reach"] = abs(stem[1, 1] - stamp.centre[1]) / REACH_UNIT
        return known

    def _tips(self, page: Element) -> list[Label]:
        rows = []
        for owner in (*groups(page, "note"), *groups(page, "chord")):
            if (stem := stem_of(owner)) is None:
                continue
            beams, beam = self._beams(owner), ancestor(owner, "beam")
            kind = "flag" if beams else "plain"
            if beam is not None and beams:
                is_grace = self._said(owner, "grace")
                row = [s.getparent() for s in groups(beam, "stem")]
                row = [o for o in row if o is not None and self._said(o, "grace") == is_grace]
                if len(row) > 1:
                    ends = {row[0]: "beam-begin", row[-1]: "beam-end"}
                    kind = ends.get(owner, "beam-continue")
            direction = STEMS.index("up" if stem[1, 1] < stem[0, 1] else "down")
            rows.append(
                symbol_row(stem[1, 0], stem[1, 1], "tip", kind, stem=direction, beams=beams)
            )
        return rows

    def _other(self, element: Element, stamp: Stamp) -> list[Label]:
        group = element.getparent()
        assert group is not None
        (x, y), known = stamp.centre, dict[str, float]()
        family, kind = MEANINGS.get(stamp.code, ("", ""))
        if role(group) == "dots":
            family, kind = "dot", "dot"
        elif ancestor(element, "multiRest") is not None:
            return []
        elif kind == "tremolo":
            known = {"beams": stamp.code - _ONE_STROKE + 1}
        elif family == "rest":
            known = self._rhythm(group)
        elif family == "clef":
            y = stamp.origin[1]
        elif role(group) == "keyAccid" and kind in ACCIDENTALS[:3]:
            kind = f"key-{kind}"
        if family == "accidental":
            y = stamp.origin[1]
        return [symbol_row(x, y, family, kind, **known)] if family not in ("", "head") else []


def _size_of_staff(note: Element) -> float:
    lines = staff_lines(ancestor(note, "staff"))
    return float(lines[1][0, 1] - lines[0][0, 1]) / STAFF_SPACE if len(lines) > 1 else 1.0


def _share_head(first: dict[str, float], second: dict[str, float]) -> None:
    """Two voices on one notehead: it has both stems, and no one duration."""
    if first["stem"] != second["stem"]:
        first.update(stem=STEMS.index("both"), beams=UNKNOWN, reach=UNKNOWN, tuplet=UNKNOWN)
    for name in ("dots", "accidental", "tie_start", "tie_stop"):
        first[name] = max(first[name], second[name])


def _barlines(system: Element, stamps: Mapping[Element, Stamp]) -> list[Label]:
    middles = {
        round(lines[2][0, 1], 1)
        for staff in groups(system, "staff")
        if len(lines := staff_lines(staff)) == 5
    }
    pieces = [piece for barline in groups(system, "barLine") for piece in barline]
    lines_and_widths = [
        (points_of(piece), float(piece.get("stroke-width") or 0))
        for piece in pieces
        if piece.tag.endswith("path")
    ]
    dots = [stamps[p].centre for p in pieces if p in stamps and stamps[p].code in (0, _REPEAT_DOT)]
    rows = []
    for y in middles:
        crossing = sorted(
            {
                (ends[0, 0], width)
                for ends, width in lines_and_widths
                if ends[:, 1].min() < y < ends[:, 1].max()
            }
        )
        xs = np.array([x for x, _ in crossing])
        breaks = np.flatnonzero(np.diff(xs) > 1.8 * STAFF_SPACE) + 1
        for cluster in np.split(np.array(crossing), breaks) if crossing else []:
            x = (cluster[0, 0] + cluster[-1, 0]) / 2
            sides = {dot[0] > x for dot in dots if np.abs(dot - (x, y)).max() < 2.2 * STAFF_SPACE}
            if sides:
                kind = "repeat-" + (
                    "both" if len(sides) > 1 else "start" if True in sides else "end"
                )
            elif np.ptp(cluster[:, 0]) < 2:
                kind = "single"
            else:
                kind = "final" if cluster[:, 1].max() > 1.5 * cluster[:, 1].min() else "double"
            rows.append(symbol_row(x, y, "barline", kind))
    return rows
