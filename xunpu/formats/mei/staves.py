"""Score and staff definitions: who plays each staff, and the signs in force on it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from xunpu import limits
from xunpu.formats.instruments import ON_TWO_STAVES, program_named
from xunpu.formats.mei.document import ID, target_of, text_of
from xunpu.formats.signs import interval_of, metre_of
from xunpu.score import Clef, Metre, Part
from xunpu.score.pitch import LETTERS, mode_named, signature_alter
from xunpu.xml import Element, whole_number

# Each goes to a usual accidental beside it.
QUARTER_TONES = {"su": 1, "sd": 1, "fu": -1, "fd": -1, "nu": 0, "nd": 0,
                 "1qs": 0, "1qf": 0, "3qs": 1, "3qf": -1}  # fmt: skip
ALTERS = {"s": 1, "f": -1, "n": 0, "x": 2, "ss": 2, "ff": -2, "ns": 1, "nf": -1, "xs": 3, "sx": 3,
          "ts": 3, "tf": -3, **QUARTER_TONES}  # fmt: skip
_MOST_STAVES, _MOST_IN_BRACE = 500, 3
_WIDEST_TRANSPOSITION = 48  # semitones


@dataclass
class StaffState:
    part: int
    number: int  # within its part
    sharps: int = 0
    alters: tuple[int, ...] = (0,) * 7  # of C to B
    mode: str = ""
    transposition: tuple[int, int] = (0, 0)
    is_drums: bool = False
    default_dur: str | None = None
    default_octave: int = 4


@dataclass(frozen=True)
class _Player:
    name: str
    program: int | None
    transposition: tuple[int, int]


class Staves:
    def __init__(self, root: Element) -> None:
        self.parts: list[Part] = []
        self.metre: Metre | None = None
        self.by_number: dict[str | None, StaffState] = {}
        self._instruments = {element.get(ID): element for element in root.iter("instrDef")}
        self._clefs: dict[tuple[int, int, Fraction], Clef] = {}

    def start_movement(self, score: Element) -> None:
        """Players that an earlier movement had keep their parts."""
        self.by_number, self.metre = {}, None
        earlier, taken = list(self.parts), Counter[Part]()
        group = next(score.iter("staffGrp", "staffDef"), None)
        if group is not None and group.tag == "staffDef":
            group = group.getparent()
        for part, definitions in () if group is None else self._players(group, is_whole=True):
            same = [index for index, other in enumerate(earlier) if other == part][taken[part] :]
            taken[part] += 1
            self.parts += [] if same else [part]
            for number, definition in enumerate(definitions, 1):
                name = definition.get("n") or str(len(self.by_number) + 1)
                self.by_number[name] = StaffState(same[0] if same else len(self.parts) - 1, number)
            limits.check(len(self.parts), _MOST_STAVES, "parts")

    def numbered(self, number: str | None) -> StaffState:
        """A staff that no definition announced is a part of its own."""
        if number not in self.by_number:
            limits.check(len(self.parts), _MOST_STAVES, "parts")
            self.by_number[number] = StaffState(len(self.parts), 1)
            self.parts.append(Part("", 1))
        return self.by_number[number]

    def define(self, definition: Element, staff: StaffState | None = None) -> None:
        """Take a <scoreDef> or a <staffDef>; the latter may stand inside its `staff`."""
        for element in definition.iter("scoreDef", "staffDef"):
            number = element.get("n") if element.tag == "staffDef" else None
            own = self.numbered(number) if number else staff
            for each in [own] if own else self.by_number.values():
                self._defaults(element, each)
                for sign in (element, *element.iterfind("clefGrp/clef"), *element):
                    self.take(sign, each, Fraction(0))

    def take(self, sign: Element, staff: StaffState, onset: Fraction) -> None:
        """A clef, key or metre, whether it is an element or a definition's attributes."""
        if sign.tag in ("clef", "scoreDef", "staffDef"):
            self._clef(sign, staff, onset)
        if sign.tag in ("keySig", "scoreDef", "staffDef"):
            _key(sign, staff)
        if sign.tag in ("meterSig", "meterSigGrp", "scoreDef", "staffDef"):
            self.metre = _metre(sign) or self.metre

    def new_clefs(self) -> tuple[Clef, ...]:
        """Those stated since the last call."""
        clefs, self._clefs = tuple(self._clefs.values()), {}
        return clefs

    def _defaults(self, definition: Element, staff: StaffState) -> None:
        staff.default_dur = definition.get("dur.default", staff.default_dur)
        octave = definition.get("oct.default") or definition.get("octave.default")
        staff.default_octave = whole_number(octave, staff.default_octave)
        if definition.get("trans.semi") is not None:
            staff.transposition = _transposition(definition)

    def _clef(self, sign: Element, staff: StaffState, onset: Fraction) -> None:
        prefix = "" if sign.tag == "clef" else "clef."
        shape, line, distance, side = (
            sign.get(prefix + name, "") for name in ("shape", "line", "dis", "dis.place")
        )
        if shape not in ("G", "GG", "F", "C", "perc"):
            return
        octaves = {"15": 2, "22": 3}.get(distance, 1) * {"above": 1, "below": -1}.get(side, 0)
        line_number = whole_number(line, {"F": 4, "C": 3}.get(shape, 2))
        clef = Clef(shape[0], min(max(line_number, 1), 5), -1 if shape == "GG" else octaves)
        clef = Clef("percussion", 2) if shape == "perc" else clef
        staff.is_drums = shape == "perc"
        place = staff.part, staff.number, onset
        self._clefs[place] = replace(clef, part=staff.part, staff=staff.number, onset=onset)

    def _players(self, group: Element, is_whole: bool) -> Iterator[tuple[Part, list[Element]]]:
        members = list(group.iterchildren("staffGrp", "staffDef"))
        own, shared = [self._player(member) for member in members], self._player(group)
        if self._is_one_instrument(group, members, is_whole):
            name = shared.name or next((player.name for player in own if player.name), "")
            programs = (player.program for player in own if player.program is not None)
            program = next(programs, shared.program) or 0
            yield Part(name or "Piano" * (not program), len(members), program), members
            return
        for member, player in zip(members, own, strict=True):
            if member.tag == "staffGrp":
                yield from self._players(member, is_whole and len(members) == 1)
            else:
                stated = shared.program if player.program is None else player.program
                yield Part(player.name or shared.name, 1, stated or 0), [member]

    def _is_one_instrument(self, group: Element, members: list[Element], is_whole: bool) -> bool:
        """If its staves are braced, or a pair alone, and nothing tells them apart."""
        if not 1 < len(members) <= _MOST_IN_BRACE or group.find("staffGrp") is not None:
            return False
        own = [self._player(member) for member in members]
        names = {player.name for player in own} - {""}
        programs = {player.program for player in own} - {None}
        transpositions = {player.transposition for player in own}
        if len(programs) > 1 or len(transpositions) > 1 or (len(names) > 1 and any(programs)):
            return False
        is_braced = any(
            sign.get("symbol") == "brace" for sign in (group, *group.iterfind("grpSym"))
        )
        is_pair = is_whole and len(members) == 2 and not group.get("symbol")
        is_keyboard = self._player(group).program in ON_TWO_STAVES
        return is_braced or (not names and (is_pair or is_keyboard))

    def _player(self, element: Element) -> _Player:
        name = text_of(element.find("label")) or element.get("label", "").strip()
        instrument = next(element.iterfind("instrDef"), element.find("layerDef/instrDef"))
        if instrument is None:
            instrument = self._instruments.get(target_of(element.get("instr")), element)
        number = instrument.get("midi.instrnum")
        program = program_named(instrument.get("midi.instrname") or name)
        program = program if number is None else whole_number(number) % 128
        return _Player(name, program, _transposition(element))


def _transposition(definition: Element) -> tuple[int, int]:
    semitones, steps = whole_number(definition.get("trans.semi")), definition.get("trans.diat")
    limits.check(abs(semitones), _WIDEST_TRANSPOSITION, "semitones of transposition")
    return interval_of(semitones, None if steps is None else whole_number(steps))


def _key(sign: Element, staff: StaffState) -> None:
    get = sign.get
    signature = get("sig") or get("keysig") or get("key.sig")
    if signature and re.fullmatch(r"\d\d?[sf]?", signature):
        staff.sharps, staff.mode = int(signature.strip("sf")) * (-1 if "f" in signature else 1), ""
        staff.alters = tuple(signature_alter(letter, staff.sharps) for letter in LETTERS)
    elif accidentals := sign.findall("keyAccid"):
        stated = {
            a.get("pname", "").upper(): ALTERS.get(a.get("accid", ""), 0) for a in accidentals
        }
        staff.alters = tuple(stated.get(letter, 0) for letter in LETTERS)
        usual = tuple(signature_alter(letter, sum(staff.alters)) for letter in LETTERS)
        staff.sharps, staff.mode = sum(staff.alters) if staff.alters == usual else 0, ""
    staff.mode = mode_named(get("mode") or get("key.mode") or "") or staff.mode


def _metre(sign: Element) -> Metre | None:
    if sign.tag == "meterSigGrp":
        metres = [metre for member in sign if (metre := _metre(member))]
        if sign.get("func") != "mixed" or not metres:
            return next(iter(metres), None)
        unit = max(metre.unit for metre in metres)
        return Metre(sum(metre.count * unit // metre.unit for metre in metres), unit)
    prefix = "" if sign.tag == "meterSig" else "meter."
    symbol = sign.get(f"{prefix}sym", "")
    usual = {"common": "4", "cut": "2"}.get(symbol, "")
    count, unit_text = (sign.get(prefix + name, usual) for name in ("count", "unit"))
    return metre_of(count, whole_number(unit_text, 4), symbol if usual else "")
