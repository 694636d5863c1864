"""Reading lines of music into one voice."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

from xunpu import limits
from xunpu.formats.abc import decorations
from xunpu.formats.abc.fields import default_unit
from xunpu.formats.abc.tokens import ALTERS, Token, diatonic_of, multiplier_of, tokens_of
from xunpu.formats.abc.voice import ChordNote, Layer, UntimedEvent, VoiceState
from xunpu.formats.instruments import SNARE_DRUM, UNNAMED_DRUMS
from xunpu.formats.signs import MOST_PASSES, passes_of
from xunpu.score import Direction, Pitch
from xunpu.score.repeats import jump_in

DRUM_CHANNEL = 10
_USUAL_TIME_OF = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}  # a tuplet of so many notes
_DEEPEST_TUPLETS = 4
_FULLEST_BAR = 200  # events; more are music without barlines
_CLOSING_JUMPS = ("fine", "dacapo", "dalsegno", "tocoda")


@dataclass
class Shared:
    """What all the voices of a tune have in common."""

    shorthands: dict[str, str] = field(default_factory=lambda: dict(decorations.SHORTHANDS))
    left_out: list[str] = field(default_factory=list)
    # Bars, by index, where a note is altered only by an accidental in another octave.
    carried_accidentals: list[int] = field(default_factory=list)
    supplied_barlines: list[int] = field(default_factory=list)  # after these bars
    notes: int = 0


@dataclass
class _Tuplet:
    actual: int
    normal: int
    left: int
    has_started: bool = False


class MusicReader:
    def __init__(self, voice: VoiceState, shared: Shared) -> None:
        self.voice, self._shared = voice, shared
        self.unsung: list[UntimedEvent] = []  # since the last line of words
        self.last_line: list[UntimedEvent] = []  # those of them that the last line of music holds
        self._is_continued = False
        self._at = 0  # the bar being written; an overlay goes back
        self._layer: Layer = voice.bars[0].layers[0]
        self._overlay_start: tuple[int, UntimedEvent | None] | None = None
        self._last: UntimedEvent | None = None  # not a grace note
        self._newest: UntimedEvent | None = None
        self._tied: dict[int, list[ChordNote]] = {}  # by the number of the layer
        self._chord: list[ChordNote] | None = None
        self._in_grace = self._is_beamed_on = self._has_line_ended = False
        self._marks: list[str] = []  # for the next event
        self._next_factor = Fraction(1)
        self._tuplets: list[_Tuplet] = []
        self._accidentals: dict[int, int] = {}  # by staff step, the newest last
        self._octave_line = 0
        self._readers: dict[str | None, Callable[[Token], object]] = {
            "note": self._note,
            "rest": self._rest,
            "bars_of_rest": self._bars_of_rest,
            "barline": self._barline,
            "ending": lambda token: self._start_ending(token["passes"]),
            "chord_start": self._start_chord,
            "chord_end": lambda token: self._end_chord(multiplier_of(token["chord_length"])),
            "quoted": lambda token: self.add(decorations.quoted_direction(token["text"])),
            "decoration": lambda token: self._decorate(token["sign"]),
            "between_pluses": self._between_pluses,
            "shorthand": self._shorthand,
            "tuplet": self._start_tuplet,
            "overlay": self._overlay,
            "overlay_start": self._start_overlay,
            "overlay_end": self._end_overlay,
            "slur_start": lambda _: self._mark("slur-start"),
            "slur_end": self._end_slur,
            "tie": self._tie,
            "broken_rhythm": self._broken_rhythm,
            "grace_start": self._grace,
            "grace_end": self._grace,
            "space": lambda _: self._break_beam(),
            "layout": lambda _: None,
        }

    def read(self, token: Token) -> None:
        if self._has_line_ended and token.lastgroup not in ("space", "layout", "tie", "slur_end"):
            self._start_line(token)
        if reader := self._readers.get(token.lastgroup):
            reader(token)
        else:
            self._shared.left_out.append(token[0])

    def _start_line(self, first: Token) -> None:
        """Many collections leave out the barline at the end of a line."""
        metre, self._has_line_ended = self.voice.metre, False
        if not self._is_continued or not self.unsung:
            self.last_line = []
        if first.lastgroup in ("barline", "ending", "overlay") or self._layer_number:
            return
        held = sum(
            item.quarters for item in self._layer[:_FULLEST_BAR] if isinstance(item, UntimedEvent)
        )
        if metre is None or held > metre.quarters:
            self.forget_accidentals()  # or in music without bars they would last to the end
        elif held == metre.quarters:
            self._shared.supplied_barlines.append(self._at)
            self._next_bar()

    def end_line(self, is_continued: bool) -> None:
        self._end_groups()
        self._has_line_ended, self._is_continued = True, is_continued

    def _end_groups(self) -> None:
        self._end_chord()
        self._in_grace = self._is_beamed_on = False

    def add(self, sign: Direction | UntimedEvent | None) -> None:
        if sign:
            self._layer.append(sign)

    def state_clef(self) -> None:
        if self.voice.staff.clef:
            self._layer.append(self.voice.staff.clef)

    def forget_accidentals(self) -> None:
        self._accidentals = {}

    def split_bar(self) -> None:
        """Where a section starts between barlines."""
        if not self.voice.bars[self._at].is_empty:
            self.voice.bars[self._at].barline = "none"
            self._next_bar()

    def _break_beam(self) -> None:
        self._is_beamed_on = False

    def _mark(self, mark: str) -> None:
        if mark not in self._marks:
            self._marks.append(mark)

    def _end_slur(self, _: Token) -> None:
        if self._newest:
            self._newest.marks.append("slur-stop")

    def _grace(self, token: Token) -> None:
        self._in_grace = token.lastgroup == "grace_start"

    @property
    def _unit(self) -> Fraction:
        return self.voice.unit or default_unit(self.voice.metre)

    def _note(self, token: Token) -> None:
        voice = self.voice
        step = diatonic_of(token["pitch"])
        shown = step + 7 * (voice.staff.written_octaves + self._octave_line)
        if token["microtone"]:
            self._shared.left_out.append("microtones")
        if token["accidental"]:
            alter = ALTERS[token["accidental"]]
            self._accidentals.pop(step, None)
            self._accidentals[step] = alter
        else:
            tied = (head.pitch for head in self._tied.get(self._layer_number, ()) if head.pitch)
            held = next((pitch.alter for pitch in tied if pitch.diatonic == shown), None)
            alter = self._alter_at(step) if held is None or self._in_grace else held
        length = self._unit * multiplier_of(token["length"])
        head = ChordNote(Pitch.at(shown, alter), length, bool(token["accidental"]))
        is_on_drum_staff = voice.staff.clef and voice.staff.clef.sign == "percussion"
        if voice.channel == DRUM_CHANNEL or is_on_drum_staff:
            key = min(max(Pitch.at(step, alter).midi, 0), 127)
            unmapped = key if voice.channel == DRUM_CHANNEL else SNARE_DRUM
            head.drum = voice.drum_keys.get(key, unmapped)
            if key not in voice.drum_keys and voice.channel != DRUM_CHANNEL:
                self._shared.left_out.append(UNNAMED_DRUMS)
        if self._chord is None:
            self._event([head])
        else:
            self._chord.append(head)

    def _alter_at(self, step: int) -> int:
        by_key = self.voice.signature.alters[step % 7]
        if self.voice.accidentals_reach == "not":
            return by_key
        as_printed = self._accidentals.get(step, by_key)
        if self.voice.accidentals_reach == "octave" or step in self._accidentals:
            return as_printed
        others = (alter for at, alter in reversed(self._accidentals.items()) if at % 7 == step % 7)
        carried = next(others, by_key)
        if carried != by_key:
            self._shared.carried_accidentals.append(self._at)
        return carried

    def _rest(self, token: Token) -> None:
        if self._chord is None and not self._in_grace:
            length = self._unit * multiplier_of(token["rest_length"])
            self._event([ChordNote(None, length)]).printed = token[0][0] == "z"

    def _bars_of_rest(self, token: Token) -> None:
        self._end_groups()
        for _ in range(int(token["bars"] or 1)):
            if any(isinstance(item, UntimedEvent) for item in self._layer):
                self._next_bar()
            rest = self._event([ChordNote(None, Fraction(0))])
            rest.fills_bar, rest.printed = True, token[0][0] == "Z"

    def _start_chord(self, _: Token | None = None) -> None:
        self._end_chord()
        self._chord = []

    def _end_chord(self, multiplier: Fraction = Fraction(1)) -> None:
        heads, self._chord = self._chord, None
        if heads:
            for head in heads:
                head.length *= multiplier
            self._event(heads)

    def _event(self, heads: list[ChordNote]) -> UntimedEvent:
        voice, bar = self.voice, self.voice.bars[self._at]
        self._shared.notes += len(heads)
        limits.check(self._shared.notes, limits.NOTES, "notes")
        if bar.is_empty:
            bar.is_empty, bar.metre, bar.signature = False, voice.metre, voice.signature
        event = UntimedEvent(heads, self._at, self._in_grace, self._is_beamed_on)
        event.transposition = voice.staff.transposition
        # Decorations before grace notes are meant for the main note, but a slur starts at once.
        event.marks = [m for m in self._marks if not event.is_grace or m == "slur-start"]
        self._marks = [mark for mark in self._marks if mark not in event.marks]
        self._layer.append(event)
        self._newest = event
        if not event.is_grace:
            if self._next_factor != 1:
                _scale(event, self._next_factor)
            self._count_in_tuplets(event)
            self._close_ties(event)
            self._last, self._next_factor, self._is_beamed_on = event, Fraction(1), True
            if not event.is_rest and not self._layer_number:
                self.unsung.append(event)
                self.last_line.append(event)
        return event

    @property
    def _layer_number(self) -> int:
        layers = self.voice.bars[self._at].layers
        return 0 if self._layer is layers[0] else len(layers) - 1

    def _tie(self, _: Token) -> None:
        if self._chord:
            self._chord[-1].tie_start = True
        elif self._last and not self._last.is_rest and not self._in_grace:
            for head in self._last.heads:
                head.tie_start = True
            self._tied[self._layer_number] = self._last.heads

    def _close_ties(self, event: UntimedEvent) -> None:
        before = self._last
        waiting = self._tied.pop(self._layer_number, [])
        for tied in waiting:
            same = next((head for head in event.heads if head.pitch == tied.pitch), None)
            if same:
                same.tie_stop = True
            elif not (before and before.bar < self._at and self._leads_back(before.bar)):
                tied.tie_start = False
        # A tie between different notes is how many people write a slur.
        if waiting and before and not event.is_rest and not any(h.tie_start for h in waiting):
            before.marks.append("slur-start")
            event.marks.append("slur-stop")
        if tied_in_chord := [head for head in event.heads if head.tie_start]:
            self._tied[self._layer_number] = tied_in_chord

    def _leads_back(self, bar: int) -> bool:
        return bool(self.voice.bars[bar].repeat_times)

    def _broken_rhythm(self, token: Token) -> None:
        if self._last and not self._in_grace:
            short = Fraction(1, 2 ** len(token[0]))
            first, self._next_factor = (2 - short, short) if ">" in token[0] else (short, 2 - short)
            _scale(self._last, first)

    def _start_tuplet(self, token: Token) -> None:
        if self._in_grace:
            return
        limits.check(len(self._tuplets) + 1, _DEEPEST_TUPLETS, "tuplets within one another")
        actual, metre = int(token["actual"]), self.voice.metre
        is_compound = metre and metre.is_compound and metre.count > 3
        normal = int(token["normal"] or 0) or _USUAL_TIME_OF.get(actual, 3 if is_compound else 2)
        self._tuplets.append(_Tuplet(actual, normal, int(token["count"] or 0) or actual))

    def _count_in_tuplets(self, event: UntimedEvent) -> None:
        if not self._tuplets:
            return
        tuplets, outer = self._tuplets, self._tuplets[0]
        event.tuplet = math.prod(t.actual for t in tuplets), math.prod(t.normal for t in tuplets)
        event.marks += ["tuplet-start"] * (not outer.has_started)
        for tuplet in tuplets:
            tuplet.left, tuplet.has_started = tuplet.left - 1, True
        self._tuplets = [tuplet for tuplet in tuplets if tuplet.left]
        event.marks += ["tuplet-stop"] * (not self._tuplets)

    def _shorthand(self, token: Token) -> None:
        meaning = self._shared.shorthands.get(token[0])
        if meaning is None:
            self._shared.left_out.append(token[0])
        for part in tokens_of(meaning or ""):
            if part.lastgroup in ("decoration", "between_pluses", "quoted"):
                self.read(part)

    def _decorate(self, name: str) -> None:
        self._octave_line = decorations.OCTAVE_LINES.get(name, self._octave_line)
        if name in decorations.MARKS:
            self._mark(decorations.MARKS[name])
        elif direction := decorations.direction_of(name):
            self.add(direction)
        elif name not in decorations.MEANINGLESS:
            self._shared.left_out.append(f"!{name}!")

    def _between_pluses(self, token: Token) -> None:
        """Older ABC wrote decorations so, and still older ABC wrote chords so."""
        notes = list(tokens_of(token["inside"]))
        if decorations.is_decoration(token["inside"]) or any(n.lastgroup != "note" for n in notes):
            self._decorate(token["inside"])
            return
        self._start_chord()
        for note in notes:
            self._note(note)
        self._end_chord()

    def _barline(self, token: Token) -> None:
        self._end_groups()
        if self._last and "fermata" in self._marks:  # over the barline
            self._marks.remove("fermata")
            self._last.marks.append("fermata")
        bars, strokes = self.voice.bars, token["strokes"].replace(" ", "")
        if bars[self._at].is_empty:
            self._hand_back_jumps()
        else:
            self._next_bar()
        dots = re.fullmatch(r"\.?(:*)(.*?)(:*)", strokes)
        assert dots
        closes, lines, opens = len(dots[1]), dots[2], len(dots[3])
        if not lines:
            closes, opens = 1, 1
        if self._at:
            before = bars[self._at - 1]
            before.repeat_times = max(before.repeat_times, min(closes + bool(closes), MOST_PASSES))
            if not closes and not opens:
                before.barline = _style(strokes) or before.barline
        bars[self._at].repeat_start |= bool(opens)
        if token["bar_passes"]:
            self._start_ending(token["bar_passes"])

    def _hand_back_jumps(self) -> None:
        """A "Fine" or "D.C." between two barlines closes the bar before them."""
        if self._at:
            jumps = [sign for sign in self._layer if _is_closing_jump(sign)]
            self.voice.bars[self._at - 1].layers[0] += jumps
            self._layer[:] = [sign for sign in self._layer if sign not in jumps]

    def _start_ending(self, passes: str) -> None:
        self.split_bar()
        self.voice.bars[self._at].ending = passes_of(passes)

    def _next_bar(self) -> None:
        if self._at == len(self.voice.bars) - 1:
            self.voice.add_bar()
        self._enter(self._at + 1)

    def _enter(self, index: int) -> None:
        """Go on in a bar: over what it holds, if it holds anything."""
        bar = self.voice.bars[index]
        if not bar.is_empty:
            bar.layers.append([])
        self._at, self._layer, self._accidentals = index, bar.layers[-1], {}

    def _overlay(self, token: Token) -> None:
        self._end_groups()
        if self._overlay_start:
            index, event_before = self._overlay_start
            self.voice.bars[index].overlay_from = event_before
        else:
            index = self._at - len(token[0]) + (not self.voice.bars[self._at].is_empty)
        self._enter(max(index, 0))

    def _start_overlay(self, _: Token) -> None:
        is_mid_bar = self._last and self._last.bar == self._at
        self._overlay_start = self._at, self._last if is_mid_bar else None

    def _end_overlay(self, _: Token) -> None:
        self._overlay_start, self._layer = None, self.voice.bars[self._at].layers[0]


def _is_closing_jump(sign: object) -> bool:
    return isinstance(sign, Direction) and (jump_in(sign.text) or sign.text) in _CLOSING_JUMPS


def _scale(event: UntimedEvent, factor: Fraction) -> None:
    for head in event.heads:
        head.length *= factor


def _style(strokes: str) -> str:
    if strokes == "[|]":
        return "none"
    if strokes.startswith("."):
        return "dotted"
    if "]" in strokes:
        return "light-heavy"
    return "heavy-light" if "[" in strokes else "light-light" * ("||" in strokes)
