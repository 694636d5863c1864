"""Reading kern's lines, one moment after another, into measures."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby

from xunpu import limits
from xunpu.errors import InputError
from xunpu.formats.instruments import UNNAMED_DRUMS
from xunpu.formats.kern import spines, tokens
from xunpu.formats.kern.spines import Spine
from xunpu.formats.kern.stems import KernToken, notes_of
from xunpu.formats.musicxml.names import DYNAMICS
from xunpu.formats.signs import metre_of, mode_of, tempo_mark
from xunpu.notation.accidentals import with_accidentals
from xunpu.score import Clef, Direction, Key, Measure, Metre, Note, StaffId, Value
from xunpu.score.concert import fifths_in

_ZERO = Fraction(0)
_FREE_METRE = Metre(4, 4)
_QUARTER = Value(Fraction(1))
_LYRICS, _CHORDS = ("**text", "**silbe"), ("**mxhm", "**jazz")
_WEDGES = {"<": "crescendo", ">": "diminuendo"}
_WEDGE_ENDS = {"[": "<", "]": ">"}


@dataclass(frozen=True)
class _InForce:
    """What holds for a whole measure. Said after its last note, it is meant for the next."""

    signatures: tuple[int, ...]  # as they sound
    metre: Metre | None = None
    symbol: str = ""
    keys: tuple[Key, ...] = ()  # named since the signature was, the newest first
    ending: tuple[int, ...] = ()


def _verse_numbers(kinds: list[str], places: dict[int, StaffId]) -> dict[int, int]:
    """By track. A staff's verses run from left to right."""
    sung = (track for track, kind in enumerate(kinds) if kind in _LYRICS)
    staves = groupby(sung, lambda track: places[track])
    return {track: verse for _, tracks in staves for verse, track in enumerate(tracks, 1)}


class LineReader:
    def __init__(self, kinds: list[str], parts: int, places: dict[int, StaffId]) -> None:
        self.measures: list[Measure] = []
        self.sections: dict[int, str] = {}  # by the index of their first measure
        self.expansion: list[str] = []
        self.left_out: list[str] = []
        self.has_untimed_notes = False
        self._spines = [Spine(kind, track) for track, kind in enumerate(kinds)]
        self._places = places
        self._said = self._in_force = _InForce((0,) * parts)
        self._transpositions = [(0, 0)] * parts
        self._drum_staves: set[StaffId] = set()
        self._number, self._repeat_start, self._section = "0", False, ""
        self._now = self._before = _ZERO  # of the next line of notes, and of the last
        self._stems: list[KernToken] = []
        self._note_count = 0
        self._clefs: dict[Clef, None] = {}
        self._directions: list[Direction] = []
        self._open_wedges: dict[int, tuple[int, str, Direction]] = {}  # measure and sign, by track
        self._verses = _verse_numbers(kinds, places)

    def read(self, rows: list[list[str]]) -> list[list[str]]:
        """Returns the rows that are left when all spines have ended."""
        for index, row in enumerate(rows):
            kind = row[0][0]
            if kind == "!":
                self._comments(row)
                continue
            if len(row) != len(self._spines):
                raise InputError(f"bar {self._number} has a line that does not fit its spines")
            if kind == "=":
                self._barline(row[0])
            elif kind != "*":
                self._data(row)
            else:
                self._interpret(row)
                if not self._spines:
                    self._barline("=")
                    return rows[index + 1 :]
        raise InputError("cut-off kern data: its spines never end")

    def _comments(self, row: list[str]) -> None:
        places = [self._places[spine.track] for spine in self._spines]
        for comment, (part, staff) in zip(row, places if len(row) > 1 else [(0, 1)], strict=False):
            if "!LO:TX" in comment and (words := tokens.text_of(comment)):
                self._directions.append(replace(words, onset=self._now, part=part, staff=staff))

    def _interpret(self, row: list[str]) -> None:
        for spine, token in zip(self._spines, row, strict=True):
            if len(token) > 2 and spine.kind == "**kern":
                self._sign(token, self._places[spine.track])
        self._spines = spines.after(row, self._spines)

    def _sign(self, token: str, place: StaffId) -> None:
        said, part = self._said, place[0]
        if token in ("*ped", "*Xped"):
            pedal = "stop" if "X" in token else "start"
            self._directions.append(Direction(self._now, "pedal", pedal, *place))
        elif clef := tokens.clef_of(token):
            self._clefs[replace(clef, part=part, staff=place[1], onset=self._now)] = None
            self._drum_staves.discard(place)
            if clef.sign == "percussion":
                self._drum_staves.add(place)
                self.left_out.append(UNNAMED_DRUMS)
        elif token.startswith("*k["):
            signatures = list(said.signatures)
            signatures[part] = token.count("#") - token.count("-")
            self._said = replace(said, signatures=tuple(signatures))
        elif token.startswith("*>"):
            self._label(token[2:].strip())
        elif found := re.fullmatch(r"\*M([\d+]+)/(\d{1,3})", token):
            metre = metre_of(found[1], int(found[2])) or said.metre
            is_outdated = metre != said.metre and said.symbol == self._in_force.symbol
            self._said = replace(said, metre=metre, symbol="" if is_outdated else said.symbol)
        elif token.startswith("*met("):
            symbol = {"*met(c)": "common", "*met(c|)": "cut"}.get(token, "")
            self._said = replace(said, symbol=symbol)
        elif found := re.match(r"\*MM(\d{1,4}(\.\d+)?)", token):
            self._directions += tempo_mark(self._now, float(found[1]), printed=False)
        elif key := tokens.key_of(token):
            self._said = replace(said, keys=tuple(dict.fromkeys((key, *said.keys))))
        elif transposition := tokens.transposition_of(token):
            self._transpositions[part] = transposition

    def _label(self, label: str) -> None:
        """A section's name, or a list of them. Lists with a name of their own are other ways."""
        if label.startswith("[") and not self.expansion:
            self.expansion = [name.strip() for name in label.strip("[]").split(",") if name.strip()]
        elif "[" not in label:
            # "A1" is a first ending if there was an "A".
            found = re.fullmatch(r"(.*\D)([1-9])", label)
            is_ending = found and found[1] in self.sections.values()
            self._said = replace(self._said, ending=(int(found[2]),) if found and is_ending else ())
            self._section = label

    def _start_section(self) -> None:
        is_between_notes = all(spine.end <= self._now for spine in self._spines)
        if self._now and self.expansion and is_between_notes:
            self._barline("=", "none")
        self.sections.setdefault(len(self.measures), self._section)
        self._section = ""

    def _barline(self, token: str, style: str = "") -> None:
        closes = 2 * bool(re.search(r":[|!]", token))
        if "==" in token or "|!" in token:
            style = "light-heavy"
        elif "||" in token:
            style = "light-light"
        if self._now:
            self._close_measure(style, closes)
        elif closes and self.measures:  # two barlines in a row
            self.measures[-1] = replace(self.measures[-1], repeat_times=closes)
        if number := re.search(r"\d+", token):
            self._number = number[0]
        self._repeat_start |= bool(re.search(r"[|!]:", token))
        if self.measures and not self._spines and self._directions:  # after the last barline
            last = self.measures[-1]
            closing = (replace(direction, onset=last.length) for direction in self._directions)
            self.measures[-1] = replace(last, directions=(*last.directions, *closing))

    def _close_measure(self, style: str, repeat_times: int) -> None:
        notes = notes_of(self._stems, len(self.measures))
        self._note_count += len(notes)
        limits.check(self._note_count, limits.NOTES, "notes")
        said, metre = self._in_force, self._in_force.metre or _FREE_METRE
        if said.symbol and metre.count == metre.unit:
            metre = replace(metre, symbol=said.symbol)
        signatures = tuple(
            sharps - fifths_in(*interval)
            for sharps, interval in zip(said.signatures, self._transpositions, strict=True)
        )
        modes = (
            key.mode for key in said.keys if mode_of(key.tonic, said.signatures[0]) == key.mode
        )
        self.measures.append(
            Measure(
                *(f"m{len(self.measures)}", self._number, self._now, metre, signatures),
                notes=with_accidentals(notes, signatures),
                directions=tuple(dict.fromkeys(self._directions)),
                clefs=tuple(self._clefs),
                barline=style,
                repeat_start=self._repeat_start,
                repeat_times=repeat_times,
                ending=said.ending,
                metre_printed=said.metre is not None,
                mode=next(modes, ""),
            )
        )
        self._directions = []
        self._number, self._repeat_start = f"{self._number}a", False
        self._stems, self._clefs, self._now, self._before = [], {}, _ZERO, _ZERO
        self._spines = [Spine(spine.kind, spine.track) for spine in self._spines]

    def _data(self, row: list[str]) -> None:
        if self._section:
            self._start_section()
        self._in_force = self._said
        has_notes = is_grace_line = False
        rank, track, first = 0, -1, len(self._stems)
        others = []
        for spine, token in zip(self._spines, row, strict=True):
            rank, track = rank + 1 if spine.track == track else 1, spine.track
            if token == ".":
                continue
            if spine.kind == "**kern":
                has_notes = self._chord(spine, token, rank) or has_notes
                is_grace_line = is_grace_line or spine.graces > 0
            else:
                others.append((spine, token))
        now = self._now
        for spine, token in others:
            # A line with no notes lies somewhere between its neighbours.
            self._beside(spine, token, now if has_notes else (self._before + now) / 2, first)
        if has_notes and not is_grace_line:
            self._before = now
            self._now = min([spine.end for spine in self._spines if spine.end > now], default=now)

    def _beside(self, spine: Spine, token: str, onset: Fraction, first_stem: int) -> None:
        place = self._places[spine.track]
        if spine.kind == "**dynam":
            self._dynamics(spine.track, token, onset)
        elif spine.kind in _CHORDS:
            self._directions.append(tokens.chord_of(token, onset, place[0]))
        elif spine.kind in _LYRICS:
            sung = (stem for stem in self._stems[first_stem:] if stem.first.pitch)
            if stem := next((stem for stem in sung if stem.place == place), None):
                stem.syllables[self._verses.get(spine.track, 1)] = tokens.syllable_of(token)

    def _dynamics(self, track: int, token: str, onset: Fraction) -> None:
        """A hairpin counts once it is closed; one that never is stands for a word."""
        place = self._places[track]
        for sign in re.findall(r"[a-z]+|[<>\[\]]", token):
            if sign in DYNAMICS:
                self._directions.append(Direction(onset, "dynamic", sign, *place))
            elif sign in _WEDGES:
                start = Direction(onset, "wedge", _WEDGES[sign], *place)
                self._open_wedges[track] = len(self.measures), sign, start
            elif sign in _WEDGE_ENDS and track in self._open_wedges:
                index, opening, start = self._open_wedges.pop(track)
                has_length = index < len(self.measures) or start.onset != onset
                if opening == _WEDGE_ENDS[sign] and has_length:
                    self._add_to(index, start)
                    self._directions.append(Direction(onset, "wedge", "stop", *place))

    def _add_to(self, index: int, direction: Direction) -> None:
        if index == len(self.measures):
            self._directions.append(direction)
        else:
            measure = self.measures[index]
            self.measures[index] = replace(measure, directions=(*measure.directions, direction))

    def _chord(self, spine: Spine, token: str, rank: int) -> bool:
        """Whether the token held notes or a rest."""
        heads = tokens.notes_of(token)
        if not heads:
            return False
        first = heads[0] if heads[0].value else self._timed(heads)
        place, value = self._places[spine.track], first.value or _QUARTER
        spine.graces = spine.graces + 1 if first.grace else 0
        spine.end = self._now + first.duration
        bracket = () if first.grace else spine.bracket(value, self._now)
        stem = KernToken(heads, first, self._now, place, rank, spine.graces, bracket)
        stem.transposition = self._transpositions[place[0]]
        stem.is_drum = place in self._drum_staves
        self._stems.append(stem)
        if spine.open_beams or "L" in token:
            spine.beam(stem, token.count("L") - token.count("J"))
        return True

    def _timed(self, heads: tuple[Note, ...]) -> Note:
        """A first note that has no length takes its chord's; a lone rest fills its bar."""
        if value := next((head.value for head in heads if head.value), None):
            return replace(heads[0], value=value, duration=value.quarters)
        if heads[0].is_rest and not self._now:
            return replace(heads[0], duration=(self._said.metre or _FREE_METRE).quarters)
        self.has_untimed_notes = True
        return replace(heads[0], value=_QUARTER, duration=_QUARTER.quarters)
