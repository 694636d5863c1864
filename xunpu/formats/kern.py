"""Humdrum kern to `Score`. Verovio reads it too, but needs a millisecond a note."""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from itertools import groupby

from xunpu.errors import InputError
from xunpu.formats.musicxml.names import DYNAMICS
from xunpu.notation.beams import beam_levels
from xunpu.notation.notate import VOICES_A_STAFF
from xunpu.notation.spelling import with_accidentals
from xunpu.score import Clef, Direction, Measure, Metre, Note, Part, Pitch, Score, Value

_ZERO = Fraction(0)
_MARKS = {"'": "staccato", "`": "staccatissimo", "^": "accent", "~": "tenuto", ";": "fermata",
          "t": "trill-mark", "T": "trill-mark", "m": "mordent", "M": "mordent", "S": "turn",
          "w": "inverted-mordent", "W": "inverted-mordent", ":": "arpeggiate",
          "(": "slur-start", ")": "slur-stop"}  # fmt: skip
_PROGRAMS = {"vox": 53, "violn": 40, "viola": 41, "cello": 42, "flt": 73, "clars": 71}


@dataclass
class _Spine:
    kind: str
    track: int  # the spine of the opening line that this one descends from
    end: Fraction = _ZERO
    graces: int = 0
    beamed: list[int] = field(default_factory=list)  # notes under the open beam
    open_beams: int = 0
    tuplet_from: Fraction | None = None


def read_kern(data: bytes) -> Score:
    lines = [line.rstrip() for line in data.decode("utf-8-sig", errors="replace").splitlines()]
    records = dict(re.findall(r"^!!!(\w+)[^:]*: *(.*)", "\n".join(reversed(lines)), re.MULTILINE))
    rows = [re.split("\t+", line.strip()) for line in lines if line.strip() and line[0] != "!"]
    if not rows or "**kern" not in rows[0]:
        raise InputError("not kern data: it has no **kern spine")
    reader = _Reader(rows)
    title, composer = records.get("OTL", ""), records.get("COM", "")
    return Score(tuple(reader.parts), tuple(reader.measures), title, composer)


@lru_cache(maxsize=50_000)
def _token(text: str) -> Note | None:
    """One note or rest, not yet placed. In a chord it may lack a value of its own."""
    name, rhythm = re.search(r"([a-gA-G])\1*", text), re.search(r"(\d{1,5})(?:%(\d{1,4}))?", text)
    if not name and "r" not in text:
        return None
    pitch = value = None
    if name and "r" not in text:
        octave = 3 + len(name[0]) if name[1].islower() else 4 - len(name[0])
        pitch = Pitch(name[1].upper(), text.count("#") - text.count("-"), octave)
    if rhythm:
        parts = int(rhythm[1]) or Fraction(1, 2 ** len(rhythm[1]))
        length = max(Fraction(4 * int(rhythm[2] or 1)) / parts, Fraction(1, 256))
        base = next((b for b in (Fraction(2) ** n for n in range(-8, 6)) if b >= length), length)
        ratio = base / length
        value = Value(base, text.count("."), None if ratio == 1 else ratio.as_integer_ratio())
    is_grace = "q" in text.lower()
    return Note(
        *("", _ZERO, value.quarters if value and not is_grace else _ZERO, pitch),
        value=value or (Value(Fraction(1, 2)) if is_grace else None),
        grace=is_grace,
        tie_start="[" in text or "_" in text,
        tie_stop="]" in text or "_" in text,
        stem="up" if "/" in text else "down" if "\\" in text else "",
        marks=tuple(_MARKS[sign] for sign in text if sign in _MARKS),
        printed="yy" not in text,
    )


class _Reader:
    def __init__(self, rows: list[list[str]]) -> None:
        self.parts: list[Part] = []
        self.measures: list[Measure] = []
        self._spines = [_Spine(kind, track) for track, kind in enumerate(rows[0])]
        self._places = self._lay_out(rows)
        self._open = Measure(
            "", "0", _ZERO, Metre(4, 4), (0,) * len(self.parts), metre_printed=False
        )
        self._notes: list[Note] = []
        self._now = _ZERO
        self._sections: set[str] = set()
        for row in rows[1:]:
            if not self._spines:
                break
            if len(row) != len(self._spines):
                raise InputError(f"bar {self._open.number} has a line that does not fit its spines")
            {"*": self._interpret, "=": self._barline}.get(row[0][0], self._data)(row)
        if self._spines:
            raise InputError("cut-off kern data: its spines never end")
        self._barline(["="])

    def _lay_out(self, rows: list[list[str]]) -> dict[int, tuple[int, int]]:
        """Each track's part and staff. Kern runs upwards, and dynamics follow their staff."""
        head = [row for row in rows[1:30] if len(row) == len(rows[0]) and row[0][0] == "*"]
        tracks = [track for track, kind in enumerate(rows[0]) if kind == "**kern"]

        def said(track: int, pattern: str) -> str:
            found = (re.fullmatch(pattern, row[track]) for row in head)
            return next((match[1] for match in found if match), "")

        def player(track: int) -> str:
            is_piano = len(tracks) == 2 or bool(said(track, r"\*I(piano|cemba|forte)"))
            is_piano = is_piano or (
                len(tracks) == 3 and track != tracks[-1] and "**text" in rows[0]
            )
            return said(track, r"\*(part\d+)") or ("piano" if is_piano else str(track))

        places: dict[int, tuple[int, int]] = {}
        for _, group in groupby(reversed(tracks), player):
            own = list(group)
            places |= {track: (len(self.parts), staff) for staff, track in enumerate(own, 1)}
            name = said(own[0], r'\*I"(.*)') or "Piano" * (len(own) > 1)
            self.parts.append(Part(name, len(own), _PROGRAMS.get(said(own[0], r"\*I([a-z]+)"), 0)))
        nearest = {
            t: max((k for k in tracks if k <= t), default=tracks[0]) for t in range(len(rows[0]))
        }
        return {track: places[kern] for track, kern in nearest.items()}

    def _interpret(self, row: list[str]) -> None:
        spines: list[_Spine] = []
        for index, (spine, token) in enumerate(zip(self._spines, row, strict=True)):
            if token == "*v" and index and row[index - 1] == "*v":
                spines[-1].end = max(spines[-1].end, spine.end)
            elif token != "*-":
                spines.append(spine)
            if token in ("*^", "*+"):
                spines.append(_Spine(spine.kind if token == "*^" else "", spine.track, spine.end))
            elif spine.kind == "**kern" and len(token) > 2:
                self._sign(token, self._places[spine.track])
        if row.count("*x") == 2 and len(spines) == len(row):
            left, right = (index for index, token in enumerate(row) if token == "*x")
            spines[left], spines[right] = spines[right], spines[left]
        self._spines = spines

    def _sign(self, token: str, place: tuple[int, int]) -> None:
        measure = self._open
        if found := re.fullmatch(r"\*clef([GFC])(v?)(\d)", token):
            clef = Clef(found[1], int(found[3]), -len(found[2]), *place, self._now)
            measure = replace(measure, clefs=tuple(dict.fromkeys((*measure.clefs, clef))))
        elif token.startswith("*k["):
            signatures = list(measure.signatures)
            signatures[place[0]] = token.count("#") - token.count("-")
            measure = replace(measure, signatures=tuple(signatures))
        elif found := re.fullmatch(r"\*M([1-9]\d?)/([1-9]\d?)", token):
            measure = replace(
                measure, metre=Metre(int(found[1]), int(found[2])), metre_printed=True
            )
        elif token in ("*met(c)", "*met(c|)") and measure.metre.count == measure.metre.unit:
            symbol = "cut" if "|" in token else "common"
            measure = replace(measure, metre=replace(measure.metre, symbol=symbol))
        elif found := re.fullmatch(r"\*>([^\[\d]+)(\d?)", token):
            self._sections.add(token)  # "A1" is a first ending if there was an "A"
            is_ending = found[2] and f"*>{found[1]}" in self._sections
            measure = replace(measure, ending=(int(found[2]),) if is_ending else ())
        self._open = measure
        if found := re.match(r"\*MM([1-9]\d*)", token):
            self._direct(Direction(self._now, "tempo", found[1], printed=False))
        elif token in ("*ped", "*Xped"):
            self._direct(Direction(self._now, "pedal", "stop" if "X" in token else "start", *place))

    def _direct(self, direction: Direction) -> None:
        if direction not in self._open.directions:
            self._open = replace(self._open, directions=(*self._open.directions, direction))

    def _barline(self, row: list[str]) -> None:
        token, measure = row[0], self._open
        if self._now:
            style = (
                "light-heavy" if "==" in token or "|!" in token else "light-light" * ("||" in token)
            )
            self.measures.append(
                replace(
                    measure,
                    id=f"m{len(self.measures)}",
                    length=self._now,
                    notes=with_accidentals(self._notes, measure.signatures),
                    barline=style,
                    repeat_times=2 * bool(re.search(r":[|!]", token)),
                )
            )
            measure = replace(
                measure, number=f"{measure.number}a", clefs=(), directions=(), repeat_start=False
            )
            self._notes, self._now = [], _ZERO
            self._spines = [_Spine(spine.kind, spine.track) for spine in self._spines]
        number = re.search(r"\d+", token)
        opens = measure.repeat_start or bool(re.search(r"[|!]:", token))
        self._open = replace(
            measure, number=number[0] if number else measure.number, repeat_start=opens
        )

    def _data(self, row: list[str]) -> None:
        is_grace_line, rank, track = False, 0, -1
        for spine, token in zip(self._spines, row, strict=True):
            rank, track = rank + 1 if spine.track == track else 1, spine.track
            if token == ".":
                continue
            if spine.kind == "**kern":
                self._chord(spine, token, rank)
                is_grace_line = is_grace_line or spine.graces > 0
            elif spine.kind == "**dynam" and token.split(" ")[0] in DYNAMICS:
                self._direct(
                    Direction(self._now, "dynamic", token.split(" ")[0], *self._places[track])
                )
        if not is_grace_line:
            now = self._now
            self._now = min((spine.end for spine in self._spines if spine.end > now), default=now)

    def _chord(self, spine: _Spine, token: str, rank: int) -> None:
        heads = [head for text in token.split(" ") if (head := _token(text))]
        if not heads or heads[0].value is None:
            return
        first, value, now = heads[0], heads[0].value, self._now
        part, staff = self._places[spine.track]
        spine.graces = spine.graces + 1 if first.grace else 0
        spine.end = now + first.duration
        bracket = self._bracket(spine, value) if not first.grace else ()
        if first.pitch and value.flags and (spine.open_beams or "L" in token):
            spine.beamed.append(len(self._notes))
        for head in heads:
            timed = head if head.value and head.grace == first.grace else first
            self._notes.append(
                Note(
                    f"n{len(self.measures)}.{len(self._notes)}",
                    now,
                    timed.duration,
                    head.pitch,
                    value=timed.value,
                    part=part,
                    staff=staff,
                    voice=VOICES_A_STAFF * (staff - 1) + rank,
                    grace=spine.graces,
                    tie_start=head.tie_start,
                    tie_stop=head.tie_stop,
                    stem=first.stem,
                    marks=head.marks + bracket * (head is first),
                    printed=head.printed,
                )
            )
        spine.open_beams = max(0, spine.open_beams + token.count("L") - token.count("J"))
        if spine.beamed and not spine.open_beams:
            beamed = [i for i in spine.beamed if bool(self._notes[i].grace) == bool(first.grace)]
            levels = beam_levels([self._notes[index].value or value for index in beamed])
            for index, words in zip(beamed, levels, strict=True):
                self._notes[index] = replace(self._notes[index], beams=words)
            spine.beamed = []

    def _bracket(self, spine: _Spine, value: Value) -> tuple[str, ...]:
        """Kern marks no tuplets: one ends when its notes add up to a plain length."""
        if not value.tuplet:
            return ()
        if spine.tuplet_from is None:
            spine.tuplet_from = self._now
            return ("tuplet-start",)
        if (spine.end - spine.tuplet_from).denominator.bit_count() == 1:
            spine.tuplet_from = None
            return ("tuplet-stop",)
        return ()
