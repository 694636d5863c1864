"""Going through a tune's lines, and handing each field and line of music to its voice."""

import re
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from xunpu import limits
from xunpu.formats.abc import aligned, fields
from xunpu.formats.abc.macros import Macros
from xunpu.formats.abc.music import MusicReader, Shared
from xunpu.formats.abc.text import unescaped
from xunpu.formats.abc.tokens import tokens_of
from xunpu.formats.abc.tunebook import MUSIC, FieldLine
from xunpu.formats.abc.voice import LayeredBar, UntimedEvent, VoiceState
from xunpu.score import Direction
from xunpu.xml import whole_number

_MOST_VOICES = 256


class TuneReader:
    """Until the body has a voice or a note, whatever is set holds for every voice."""

    def __init__(self, lines: list[FieldLine]) -> None:
        self.title = self.composer = self.layout = self.order = ""
        self.sections: dict[int, str] = {}  # the labels of parts, by the index of their first bar
        self.opening: list[Direction] = []
        self.shared = Shared()
        self.notices: list[str] = []
        self._default = VoiceState()
        self._readers: dict[str, MusicReader] = {}
        self._current: MusicReader | None = None
        self._defined: VoiceState | None = None  # by the header's last V: field
        self._in_header = True
        self._tempo = ""
        self._programs: dict[int, int] = {}  # by MIDI channel
        self._macros = Macros()
        self._sung: list[UntimedEvent] = []
        self._verses = 0  # that those notes have so far
        self._fields: dict[str, Callable[[str], None]] = {
            MUSIC: self._music, "C": self._composer, "I": self._directive, "K": self._key,
            "L": self._unit, "M": self._metre, "P": self._part, "Q": self._set_tempo,
            "T": self._title, "U": self._shorthand, "V": self._voice, "m": self._macros.define,
            "s": self._symbols, "w": self._words,
            "W": lambda _: self.shared.left_out.append("the words below the tune"),
        }  # fmt: skip
        for line in lines:
            self._field(line.field, line.text)
        self._finish()

    @property
    def voices(self) -> dict[str, VoiceState]:
        return {name: r.voice for name, r in self._readers.items() if r.voice.has_music}

    def _field(self, letter: str, text: str) -> None:
        if read := self._fields.get(letter):
            read(text)

    def _finish(self) -> None:
        self.opening[:0] = self._tempo_marks(self._tempo, self._default)
        for number, reader in enumerate(self._readers.values(), 1):
            if reader.voice.program is None:
                reader.voice.program = self._programs.get(reader.voice.channel or number)

    def _affected(self) -> list[VoiceState]:
        if self._current:
            return [self._current.voice]
        return [self._default, *(reader.voice for reader in self._readers.values())]

    def _reader(self, name: str) -> MusicReader:
        if name not in self._readers:
            limits.check(len(self._readers) + 1, _MOST_VOICES, "voices")
            voice = replace(
                self._default, bars=[LayeredBar()], drum_keys=dict(self._default.drum_keys)
            )
            self._readers[name] = MusicReader(voice, self.shared)
            self._readers[name].state_clef()
        return self._readers[name]

    def _end_header(self) -> None:
        if self._in_header:
            self._in_header, self._defined = False, None
            for voice in self._affected():
                voice.unit = voice.unit or fields.default_unit(voice.metre)

    def _music(self, line: str) -> None:
        self._end_header()
        for token in tokens_of(self._macros.expanded(line)):
            if token.lastgroup == "field":
                self._field(token["name"], token["content"].strip())
            elif self._current or token.lastgroup != "space":
                self._current = self._current or self._reader(next(iter(self._readers), "1"))
                self._current.read(token)
        if self._current:
            self._current.end_line(is_continued=line.endswith("\\"))
        self._sung = []

    def _voice(self, text: str) -> None:
        name, rest = [*text.split(maxsplit=1), "", ""][:2]
        reader = self._reader(name or "1")
        properties, words = fields.read_properties(rest)
        voice = reader.voice
        voice.name = unescaped(properties.get("name") or properties.get("nm", "")) or voice.name
        voice.is_merged |= "merge" in words
        self._set_staff(voice, properties)
        if self._in_header:
            self._defined = voice
        else:
            self._current, self._sung = reader, []
            if "|" in rest and not properties:  # old files go on with the music at once
                self._music(rest)

    def _set_staff(self, voice: VoiceState, properties: dict[str, str]) -> None:
        before, voice.staff = voice.staff, fields.read_staff(properties, voice.staff)
        self.shared.left_out += [
            f"{name}=" for name in properties if name in ("shift", "sound", "score", "instrument")
        ]
        for reader in self._readers.values():
            if reader.voice is voice and voice.staff.clef != before.clef:
                reader.state_clef()

    def _key(self, text: str) -> None:
        for voice in self._affected():
            before = voice.signature
            voice.signature, rest = fields.read_key(text, before)
            properties, words = fields.read_properties(rest)
            if voice is not self._default and self._in_header and voice.staff.clef:
                properties.pop("clef", None)  # its V: field says more than the tune's K:
            self._set_staff(voice, properties)
            if words:
                self.shared.left_out.append(f'"{" ".join(words)}" in K:{text}')
            if self._current and voice.signature != before:
                self._current.forget_accidentals()
        self._end_header()

    def _metre(self, text: str) -> None:
        metre = fields.read_metre(text)
        if not metre and text.lower() not in ("", "none"):
            self.shared.left_out.append(f"M:{text}")
        for voice in self._affected():
            voice.metre = metre

    def _unit(self, text: str) -> None:
        if not (unit := fields.read_unit(text)):
            self.shared.left_out.append(f"L:{text}")
        for voice in self._affected():
            voice.unit = unit or voice.unit

    def _set_tempo(self, text: str) -> None:
        if self._current is None:
            self._tempo = text
            return
        for mark in self._tempo_marks(text, self._current.voice):
            self._current.add(mark)

    def _tempo_marks(self, text: str, voice: VoiceState) -> list[Direction]:
        unit = voice.unit or fields.default_unit(voice.metre)
        marks = fields.read_tempo(text, unit)
        if text and not marks:
            self.shared.left_out.append(f"Q:{text}")
        elif text.isdigit() and unit != 1:
            self.notices.append(
                f"Q:{text} names no beat, so it counts notes of {unit / 4}. "
                f"For quarter notes, write Q:1/4={text}."
            )
        return marks

    def _title(self, text: str) -> None:
        if self._current is None:
            self.title = self.title or unescaped(text)
        elif text:
            self._current.add(Direction(Fraction(0), "words", unescaped(text)))

    def _composer(self, text: str) -> None:
        names = dict.fromkeys((self.composer, unescaped(text)))
        self.composer = "; ".join(filter(None, names))

    def _part(self, text: str) -> None:
        if self._in_header:
            self.order = text
            return
        if not (label := unescaped(text)):
            return
        mark = Direction(Fraction(0), "rehearsal", label)
        if self._current is None:
            self.sections[0] = label
            self.opening.append(mark)
            return
        if fields.read_order(self.order):
            self._current.split_bar()
        bars = self._current.voice.bars
        if bars[-1].is_empty:
            self.sections.setdefault(len(bars) - 1, label)
        self._current.add(mark)

    def _shorthand(self, text: str) -> None:
        letter, _, meaning = map(str.strip, text.partition("="))
        self.shared.shorthands[letter] = meaning if meaning[:1] in '!+"' else f"!{meaning}!"

    def _notes_above(self, needed: int) -> list[UntimedEvent]:
        """Those that a line of words or symbols runs along. Adjacent lines share them.

        Words start after the last words. But if they fit the line above them, they are its own,
        as older ABC had it, and the lines before it are an introduction.
        """
        if (reader := self._current) and reader.unsung:
            self._sung = reader.last_line if needed <= len(reader.last_line) else reader.unsung
            reader.unsung, reader.last_line, self._verses = [], [], 0
        return self._sung

    def _words(self, line: str) -> None:
        events = self._notes_above(aligned.syllables_in(line))
        self._verses += 1
        aligned.sing(line, self._verses, events)

    def _symbols(self, line: str) -> None:
        aligned.decorate(line, self._notes_above(aligned.symbols_in(line)))

    def _directive(self, text: str) -> None:
        name, rest = [*re.split(r"\s*[\s=]\s*", text, maxsplit=1), ""][:2]
        if name in ("score", "staves"):
            self.layout = self.layout or rest
        elif name == "propagate-accidentals":
            for voice in self._affected():
                voice.accidentals_reach = rest
        elif name == "MIDI":
            self._midi(*rest.replace("=", " ").split() or [""])
        elif name == "percmap":
            self._midi("drummap", *text.split()[1:])
        elif name in ("transpose", "abc-include") and rest != "0":
            self.shared.left_out.append(f"%%{name}")

    def _midi(self, command: str, *words: str) -> None:
        voices = [self._defined] if self._defined else self._affected()
        numbers = [whole_number(word) for word in words if re.fullmatch(r"[-+]?\d+", word)]
        if not numbers:
            return
        if command == "voice" and "instrument" in words[:-1]:
            named = self._readers.get(words[0])
            program = whole_number(words[words.index("instrument") + 1]) - 1
            if words[0] != "instrument":
                voices = [(named or self._reader(words[0])).voice]
            self._set_program(voices, program)
        elif command == "program" and len(numbers) > 1 and not (self._defined or self._current):
            self._programs[numbers[0]] = numbers[1] % 128
        elif command == "program":
            self._set_program(voices, numbers[-1])
        for voice in voices:
            if command == "channel":
                voice.channel = numbers[0]
            elif command == "transpose":
                voice.staff = replace(voice.staff, midi_semitones=fields.semitones_in(words[0]))
            elif command == "drummap" and (pitch := fields.read_pitch(words[0])):
                voice.drum_keys[pitch.midi] = numbers[0] % 128

    def _set_program(self, voices: list[VoiceState], program: int) -> None:
        for voice in voices:
            if not voice.has_music:
                voice.program = program % 128
            elif self._current and self._current.voice is voice:
                change = Direction(Fraction(0), "program", str(program % 128), printed=False)
                self._current.add(change)
