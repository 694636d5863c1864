"""The contents of a MIDI file, in quarters, before any notation."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from xunpu import limits
from xunpu.errors import InputError
from xunpu.formats.midi.channels import DRUM_CHANNEL
from xunpu.formats.midi.messages import TimedMessage, read_tracks
from xunpu.formats.midi.texts import decoded
from xunpu.inference import Array
from xunpu.performance.pedal import SOFT, SOSTENUTO, SUSTAIN
from xunpu.performance.timeline import seconds_at
from xunpu.score import Key, Metre

_DEFAULT_TEMPO = 120.0  # what the format says of a file that states none
_LONGEST = 40_000  # quarters
_KARAOKE = "@KMIDI"  # starts a file whose words are plain text events
_PEDALS = {SUSTAIN: "pedal", SOSTENUTO: "sostenuto", SOFT: "soft"}
_DRUM_STROKE, _UNRELEASED = 0.25, 4.0  # the most quarters that a note without an end lasts

Press = tuple[float, str, bool]  # when, which kind of `Direction`, and whether it goes down
_Channel = tuple[int, int]


@dataclass(frozen=True)
class MidiTrack:
    """The notes of one of the file's tracks that share a channel and a program."""

    name: str
    program: int
    is_drums: bool
    onsets: Array
    ends: Array
    pitches: Array
    velocities: Array
    pedals: tuple[Press, ...] = ()  # of its channel


@dataclass(frozen=True)
class MidiContents:
    tracks: list[MidiTrack]
    metres: list[tuple[float, Metre]]
    keys: list[tuple[float, Key]]
    tempos: list[tuple[float, float]]  # the first is at 0
    has_words: bool = False

    def seconds(self, quarters: Array) -> Array:
        return seconds_at(self.tempos, quarters)


def read_events(data: bytes) -> MidiContents:
    filed = read_tracks(data)
    # A channel's program and pedals may stand in any track.
    by_type: dict[str, list[TimedMessage]] = defaultdict(list)
    for track in filed:
        for event in track:
            by_type[event.message.type].append(event)
    limits.check(sum(bool(e.message.velocity) for e in by_type["note_on"]), limits.NOTES, "notes")
    programs, pedals = _programs(by_type["program_change"]), _pedals(by_type["control_change"])
    tracks = [
        track
        for name, events in zip(_names(filed), filed, strict=True)
        for track in _tracks(name, events, programs, pedals)
    ]
    if any(track.ends.max() > _LONGEST for track in tracks):
        raise InputError(f"the MIDI data runs past {_LONGEST} quarters")
    metres = {
        event.quarters: Metre(event.message.numerator, event.message.denominator)
        for event in by_type["time_signature"]
        if event.message.numerator and event.message.denominator in (1, 2, 4, 8, 16, 32)
    }
    keys = {event.quarters: Key.parse(event.message.key) for event in by_type["key_signature"]}
    tempos = {e.quarters: 60e6 / e.message.tempo for e in by_type["set_tempo"] if e.message.tempo}
    return MidiContents(
        tracks,
        sorted(metres.items()),
        sorted(keys.items()),
        sorted(({0.0: _DEFAULT_TEMPO} | tempos).items()),
        has_words=any(event.message.text.strip() for event in by_type["lyrics"])
        or any(event.message.text.startswith(_KARAOKE) for event in by_type["text"]),
    )


def _names(tracks: Sequence[Sequence[TimedMessage]]) -> list[str]:
    names = [
        next((e.message.name for e in track if e.message.type == "track_name"), "")
        for track in tracks
    ]
    texts = decoded([name.encode("latin-1") for name in names])
    return ["".join(filter(str.isprintable, text)).strip() for text in texts]


def _programs(changes: Sequence[TimedMessage]) -> dict[_Channel, list[TimedMessage]]:
    found = defaultdict(list)
    for change in sorted(changes, key=lambda change: change.quarters):
        found[change.channel].append(change)
    return found


def _pedals(controls: Sequence[TimedMessage]) -> dict[_Channel, list[Press]]:
    found = defaultdict(list)
    for event in sorted(controls, key=lambda event: event.quarters):
        if kind := _PEDALS.get(event.message.control):
            found[event.channel].append((event.quarters, kind, event.message.value >= 64))
    return found


def _tracks(
    name: str,
    events: Sequence[TimedMessage],
    programs: dict[_Channel, list[TimedMessage]],
    pedals: dict[_Channel, list[Press]],
) -> Iterator[MidiTrack]:
    # Tracks that share a channel and each state a program mean their own.
    programs = programs | _programs([e for e in events if e.message.type == "program_change"])
    groups = defaultdict(list)
    for strike, end in _notes(events):
        changes = programs.get(strike.channel, [])
        earlier = bisect_right(changes, strike.quarters, key=lambda change: change.quarters)
        program = changes[earlier - 1].message.program if earlier else 0
        note = strike.quarters, end, strike.message.note, strike.message.velocity
        groups[strike.channel, program].append(note)
    # A track that holds a whole band is named for the piece, if at all.
    is_band = len({channel for channel, _ in groups}) > 1 and len({n for _, n in groups}) > 1
    for (channel, program), notes in sorted(groups.items()):
        onsets, ends, pitches, velocities = map(np.array, zip(*sorted(notes), strict=True))
        presses, is_drums = tuple(pedals.get(channel, ())), channel[1] == DRUM_CHANNEL
        own_name = _instrument(program, is_drums) if is_band else name
        yield MidiTrack(own_name, program, is_drums, onsets, ends, pitches, velocities, presses)


def _instrument(program: int, is_drums: bool) -> str:
    from pretty_midi import program_to_instrument_name

    return "Drums" if is_drums else program_to_instrument_name(program)


def _notes(events: Sequence[TimedMessage]) -> Iterator[tuple[TimedMessage, float]]:
    """Each strike with its end. Drum machines, for one, send no ends."""
    held: dict[tuple[_Channel, int], deque[TimedMessage]] = defaultdict(deque)
    for event in events:
        message = event.message
        if message.type == "note_on" and message.velocity:
            held[event.channel, message.note].append(event)
        elif message.type in ("note_on", "note_off") and (
            keys := held[event.channel, message.note]
        ):
            yield keys.popleft(), event.quarters
    for strikes in held.values():
        for strike, again in zip_longest(strikes, list(strikes)[1:]):
            longest = _DRUM_STROKE if strike.message.channel == DRUM_CHANNEL else _UNRELEASED
            until = again.quarters if again else max(events[-1].quarters, strike.quarters + 1)
            yield strike, min(strike.quarters + longest, until)
