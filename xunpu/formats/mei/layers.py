"""A layer's events, placed in time. Their pitches and marks are settled later."""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import groupby

from xunpu import limits
from xunpu.formats.instruments import SNARE_DRUM, UNNAMED_DRUMS
from xunpu.formats.mei.document import ID, text_of
from xunpu.formats.mei.lengths import EVENTS, Tuplets, dots_of, tuplet_ratio, value_of
from xunpu.formats.mei.staves import ALTERS, QUARTER_TONES, StaffState, Staves
from xunpu.formats.verses import later_verses
from xunpu.notation.beams import beam_levels
from xunpu.score import Metre, Note, Pitch, Value
from xunpu.score.pitch import LETTERS
from xunpu.xml import Element, whole_number

_ZERO = Fraction(0)
_QUARTER = Value(Fraction(1))
_ARTICULATIONS = {"stacc": "staccato", "dot": "staccato", "stacciss": "staccatissimo",
                  "spicc": "staccatissimo", "stroke": "staccatissimo", "acc": "accent",
                  "marc": "strong-accent", "ten": "tenuto"}  # fmt: skip
_ORNAMENTS = {"t": "trill-mark", "T": "trill-mark", "m": "mordent", "M": "mordent", "S": "turn",
              "s": "turn", "$": "inverted-turn", "w": "inverted-mordent",
              "W": "inverted-mordent"}  # fmt: skip


@dataclass(eq=False)
class OpenNote:
    """A note or rest that later signs can still add to."""

    note: Note  # its pitch has the alteration of the key signature
    written_alter: int | None = None
    meant_alter: int | None = None
    has_sounding_octave: bool = False
    marks: list[str] = field(default_factory=list)  # and "tie-start" and "tie-stop"
    bar: int = 0


@dataclass(frozen=True)
class Context:
    """What a layer needs of the measure and the file around it."""

    staves: Staves
    bar: int
    tuplets: Tuplets
    by_id: dict[str, list[OpenNote]]  # filled in here
    left_out: list[str]


class LayerReader:
    def __init__(
        self, context: Context, staff: StaffState, voice: int, past: dict[int, list[OpenNote]]
    ) -> None:
        """`past` is this layer's earlier bars, for the signs that repeat them."""
        self.heads: list[OpenNote] = []
        self.now = _ZERO
        self._context, self._staff, self._past = context, staff, past
        self._blank = Note("", _ZERO, _ZERO, part=staff.part, staff=staff.number, voice=voice)
        self._graces = 0
        self._dur = staff.default_dur

    def read(self, parent: Element, ratio: Fraction = Fraction(1)) -> None:
        """What a layer, beam or tuplet holds."""
        for element in parent:
            tag, first = element.tag, len(self.heads)
            if tag in EVENTS:
                self._event(element, ratio)
            elif tag == "mRest":
                rest = replace(self._blank, transposition=self._staff.transposition)
                self._add(element, OpenNote(rest, marks=_marks(element)))
            elif tag in ("clef", "keySig", "meterSig", "meterSigGrp"):
                self._context.staves.take(element, self._staff, self.now)
            elif tag in ("mRpt", "halfmRpt", "beatRpt"):
                self._repeat(element)
            elif tag == "tuplet":
                self.read(element, ratio * tuplet_ratio(element))
                chords = self._chords(first) if ratio == 1 else []
                for head, side in zip(chords[:1] + chords[-1:], ("start", "stop"), strict=False):
                    head.marks.append(f"tuplet-{side}")
            elif tag in ("bTrem", "fTrem"):
                self._tremolo(element, ratio)
            else:
                self.read(element, ratio)
                if tag == "beam":
                    beam(self._chords(first))

    def _add(self, element: Element, head: OpenNote) -> None:
        head.bar = self._context.bar
        self.heads.append(head)
        if name := element.get(ID):
            self._context.by_id[name] = [head]

    def _chords(self, first: int) -> list[OpenNote]:
        """The first head of each chord, from an index on."""
        groups = groupby(self.heads[first:], lambda head: (head.note.onset, head.note.grace))
        return [next(group) for _, group in groups]

    def _event(self, element: Element, ratio: Fraction) -> None:
        members = list(element.iter("note", "rest"))
        timed = next((e for e in (element, *members) if e.get("dur")), element)
        spanned, bracket = self._context.tuplets.get(element, (Fraction(1), ()))
        ratio *= spanned
        self._dur = timed.get("dur") or self._staff.default_dur or self._dur
        value = value_of(self._dur, dots_of(element) or dots_of(timed), ratio)
        if timed.get("dur.ges", "").isdecimal():  # the length that it really takes up
            value = value_of(timed.get("dur.ges"), dots_of(timed, "dots.ges"), ratio)
        is_grace = any(e.get("grace") for e in (element, *members))
        is_grace = is_grace or next(element.iterancestors("graceGrp"), None) is not None
        self._graces = self._graces + 1 if is_grace else 0
        shared, first = _marks(element) if element.tag == "chord" else [], len(self.heads)
        shared += bracket
        for member in members:
            own = value
            if member is not timed and member.get("dur"):
                own = value_of(member.get("dur"), dots_of(member) or dots_of(element), ratio)
            head = self._head(member, element, own)
            head.marks = shared + _marks(member)
            shared = [mark for mark in shared if mark.startswith("tie")]
            self._add(member, head)
        if element.tag == "chord" and (name := element.get(ID)):
            self._context.by_id[name] = self.heads[first:]
        self.now += _ZERO if is_grace else value.quarters

    def _head(self, member: Element, event: Element, value: Value) -> OpenNote:
        staff, signs = self._staff, (member, *member.iterchildren("accid"))
        crossed = self._context.staves.by_number.get(member.get("staff") or event.get("staff"))
        shown_on = crossed if crossed and crossed.part == staff.part else staff
        pitch, has_sounding_octave = self._pitch(member, shown_on)
        is_drum = member.tag == "note" and staff.is_drums
        if member.tag == "note" and not pitch and not is_drum:
            self._context.left_out.append("notes that name no pitch")
        if is_drum and not member.get("pnum"):
            self._context.left_out.append(UNNAMED_DRUMS)
        if any(s.get("accid.ges", s.get("accid")) in QUARTER_TONES for s in signs):
            self._context.left_out.append("quarter tones")
        syllables = _syllables(member)
        if member is event.find("note"):  # a chord's words go to its first note
            syllables = _syllables(event) | syllables
        note = replace(
            self._blank,
            onset=self.now,
            duration=_ZERO if self._graces else value.quarters,
            pitch=None if is_drum else pitch,
            value=value,
            staff=shown_on.number,
            grace=self._graces,
            stem=stem if (stem := event.get("stem.dir", "")) in ("up", "down") else "",
            lyric=syllables.get(1, ""),
            verses=later_verses(syllables),
            printed="false" not in (member.get("visible"), event.get("visible")),
            transposition=staff.transposition,
            drum=whole_number(member.get("pnum"), SNARE_DRUM) % 128 if is_drum else None,
        )
        written = next((ALTERS[a] for s in signs if (a := s.get("accid")) in ALTERS), None)
        meant = next((ALTERS[a] for s in signs if (a := s.get("accid.ges")) in ALTERS), None)
        if len({member.get("pname"), member.get("pname.ges")} - {None}) > 1:
            meant = None  # it belongs to the sounding letter
        return OpenNote(note, written, meant, has_sounding_octave)

    def _pitch(self, member: Element, staff: StaffState) -> tuple[Pitch | None, bool]:
        """The pitch as the key has it, and whether its octave is already the sounding one."""
        letter = (member.get("pname") or member.get("pname.ges", "")).strip().upper()
        if member.tag != "note" or len(letter) != 1 or letter not in LETTERS:
            return None, False
        sounding = member.get("oct.ges")
        octave = whole_number(member.get("oct") or sounding, staff.default_octave)
        shift = whole_number(sounding, octave) - octave
        is_other_letter = member.get("pname.ges", letter).upper() != letter
        if is_other_letter or 12 * shift == staff.transposition[1]:
            shift = 0  # the staff's transposition will take it there
        octave = min(max(octave + shift, 0), 9)
        return Pitch(letter, staff.alters[LETTERS.index(letter)], octave), bool(shift)

    def _tremolo(self, element: Element, ratio: Fraction) -> None:
        first, is_pair = len(self.heads), element.tag == "fTrem"
        # Both notes of a pair are written with the length of the two.
        self.read(element, ratio / 2 if is_pair else ratio)
        chords = self._chords(first)
        unit = whole_number(element.get("unitdur") or element.get("measperf"))
        for head, side in zip(chords, ("start-", "stop-") if is_pair else ("",), strict=False):
            flags = (head.note.value or _QUARTER).flags
            strokes = unit.bit_length() - 3 - flags if unit else 3
            strokes = whole_number(element.get("beams") or element.get("slash"), strokes)
            if 0 < strokes <= 8 and not any(mark.startswith("tremolo") for mark in head.marks):
                head.marks.append(f"tremolo-{side}{strokes}")

    def _repeat(self, sign: Element) -> None:
        metre = self._context.staves.metre or Metre(4, 4)
        back = whole_number(sign.get("back"), 1)
        before = self._past.get(self._context.bar - back, [])
        before_end = max((head.note.end for head in before), default=_ZERO)
        if sign.tag == "mRpt":
            length, source = before_end, [(head.note.onset, head) for head in before]
        else:
            length = _repeated_length(sign, metre)
            timed = [(head.note.onset - before_end, head) for head in before]
            timed += [(head.note.onset, head) for head in self.heads]
            source = [
                (at - self.now + length, head) for at, head in timed if at >= self.now - length
            ]
        for onset, head in source:
            note = replace(head.note, onset=self.now + onset, lyric="", verses=())
            self.heads.append(
                replace(head, note=note, marks=list(head.marks), bar=self._context.bar)
            )
        limits.check(len(self.heads), limits.NOTES, "notes")
        self.now += length


def _syllables(element: Element) -> dict[int, str]:
    """By verse, from 1. What stands outside any <verse> belongs to the first."""
    found = {1: element.get("syl", "").removeprefix("-")}
    if len(element):
        found[1] = _syllable(element) or found[1]
        for position, verse in enumerate(element.iterchildren("verse"), 1):
            number = max(whole_number(verse.get("n"), position), 1)
            found[number] = found.get(number) or _syllable(verse)
    return {number: text for number, text in found.items() if text}


def _syllable(owner: Element) -> str:
    """Several under one note are sung as one."""
    pieces = owner.findall("syl")
    text = " ".join(map(text_of, pieces)).strip()
    goes_on = text and (pieces[-1].get("wordpos") in ("i", "m") or pieces[-1].get("con") == "d")
    return text.removesuffix("-") + "-" if goes_on else text


def _repeated_length(sign: Element, metre: Metre) -> Fraction:
    if sign.tag == "halfmRpt":
        return (
            value_of(sign.get("dur"), dots_of(sign)).quarters
            if sign.get("dur")
            else metre.quarters / 2
        )
    if re.fullmatch(r"\d{1,2}(\.\d{1,6})?", beats := sign.get("beatdef", "")):
        return Fraction(beats).limit_denominator(16) * 4 / metre.unit
    return metre.quarters / len(metre.beats)


def beam(chords: list[OpenNote]) -> None:
    sounding = [head for head in chords if not head.note.is_rest]
    heads = [head for head in sounding if not head.note.grace] or sounding
    levels = beam_levels([head.note.value or _QUARTER for head in heads])
    for head, words in zip(heads, levels, strict=True):
        head.note = replace(head.note, beams=words)


def _marks(element: Element) -> list[str]:
    """What a note, chord or rest says of itself."""
    get = element.get
    words = " ".join(sign.get("artic", "") for sign in (element, *element.iterchildren("artic")))
    marks = [_ARTICULATIONS[w] for w in re.findall("[a-z]+", words) if w in _ARTICULATIONS]
    marks += [_ORNAMENTS[sign] for sign in get("ornam", "") if sign in _ORNAMENTS]
    marks += ["fermata"] * bool(get("fermata"))
    if strokes := re.fullmatch(r"([1-6])slash", get("stem.mod", "")):
        marks += [f"tremolo-{strokes[1]}"] * (not get("grace"))
    tie, slur = get("tie", ""), get("slur", "")
    marks += ["tie-stop"] * ("t" in tie or "m" in tie) + ["tie-start"] * ("i" in tie or "m" in tie)
    return marks + ["slur-stop"] * ("t" in slur) + ["slur-start"] * ("i" in slur)
