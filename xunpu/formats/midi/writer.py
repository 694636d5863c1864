"""A performance as a Standard MIDI File."""

import io
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from mido import Message, MetaMessage, MidiFile, MidiTrack

from xunpu.formats.midi.channels import DRUM_CHANNEL, Channel, channels_of
from xunpu.performance import Performance
from xunpu.performance.notes import PerformedNote
from xunpu.score import Metre
from xunpu.score.concert import concert_key
from xunpu.score.pitch import name_of

TICKS = 960
_EARLY = 0.1  # quarters
_LONGEST_QUARTER = 2**24 - 1  # microseconds

_Event = tuple[int, Message | MetaMessage]  # at so many ticks from the start


def _ticks(quarters: float) -> int:
    return round(quarters * TICKS)


def write_midi(performance: Performance) -> bytes:
    """One track to a part; the first holds the tempos, metres and keys too."""
    channels, notes = channels_of(performance), defaultdict(list)
    for note in performance.notes:
        notes[note.part].append(note)
    file = MidiFile(ticks_per_beat=TICKS, charset="utf-8")
    has_ports = any(channel.port for channel in channels.values())
    for index, part in enumerate(performance.parts):
        channel = channels.get(index, Channel(DRUM_CHANNEL))
        events: list[_Event] = [(0, MetaMessage("track_name", name=part.name))] * bool(part.name)
        events += [(0, MetaMessage("midi_port", port=channel.port))] * has_ports
        events += () if index else _signs(performance)
        events += _playing(performance, index, notes[index], channel)
        file.tracks.append(_track(events))
    output = io.BytesIO()
    file.save(file=output)
    return output.getvalue()


def _track(events: Iterable[_Event]) -> MidiTrack:
    """Events at one time keep their order."""
    track, now = MidiTrack(), 0
    for time, message in sorted(events, key=lambda event: event[0]):
        message.time, now = time - now, time
        track.append(message)
    return track


def _signs(performance: Performance) -> Iterator[_Event]:
    timeline = performance.timeline
    for time, tempo in timeline.tempos:
        microseconds = min(round(60e6 / tempo), _LONGEST_QUARTER)
        yield _ticks(time), MetaMessage("set_tempo", tempo=microseconds)
    metre, key = None, None
    for start, measure in zip(timeline.starts, timeline.measures, strict=False):
        if metre != (metre := _metre_of(measure.length, measure.metre)):
            sign = MetaMessage("time_signature", numerator=metre.count, denominator=metre.unit)
            yield _ticks(start), sign
        if key != (key := concert_key(performance.parts, measure)):
            name = name_of(key.tonic) + "m" * (key.mode == "minor")
            yield _ticks(start), MetaMessage("key_signature", key=name)


def _playing(
    performance: Performance, part: int, notes: list[PerformedNote], channel: Channel
) -> Iterator[_Event]:
    """At one time, keys rise first, then pedals and programs change, and then keys are struck."""
    notes = [
        s for kit in (False, True) for s in _one_at_a_time([s for s in notes if s.is_drum == kit])
    ]
    numbers = [DRUM_CHANNEL if note.is_drum else channel.number for note in notes]
    for note, number in zip(notes, numbers, strict=True):
        release = max(_ticks(note.release), _ticks(note.onset) + 1)
        yield release, Message("note_off", channel=number, note=note.midi, skip_checks=True)
    for control, presses in performance.pedals[part].items():
        lifted = [(max(performance.timeline.starts[-1], presses[-1][0]), False)] if presses else []
        for time, is_down in (*presses, *lifted):
            value = 127 * is_down
            yield (
                _ticks(time),
                Message("control_change", channel=channel.number, control=control, value=value),
            )
    times, programs = zip(*performance.programs[part], strict=True)
    current = programs[0]
    yield 0, Message("program_change", channel=channel.number, program=current)
    for note, number in zip(notes, numbers, strict=True):
        # A note that is played a little early still belongs to the instrument of its beat.
        wanted = programs[bisect_right(times, note.onset + _EARLY) - 1]
        if number == channel.number and (channel.is_shared or wanted != current):
            current = wanted
            yield _ticks(note.onset), Message("program_change", channel=number, program=current)
        key = {"channel": number, "note": note.midi, "velocity": note.velocity}
        yield _ticks(note.onset), Message("note_on", **key, skip_checks=True)


def _metre_of(length: Fraction, written: Metre) -> Metre:
    """MIDI knows no short bars, so a pickup gets a metre of its own and barlines stay true."""
    for unit in (1, 2, 4, 8, 16, 32):
        count = length * unit / 4
        if unit >= written.unit and count.denominator == 1 and 0 < count < 256:
            return Metre(int(count), unit)
    return Metre(4, 4)


def _one_at_a_time(notes: list[PerformedNote]) -> list[PerformedNote]:
    """A key must rise before it is struck again; two voices in unison strike it once."""
    kept: list[PerformedNote] = []
    for note in sorted((s for s in notes if 0 <= s.midi < 128), key=lambda s: (s.midi, s.onset)):
        if kept and kept[-1].midi == note.midi and kept[-1].release > note.onset:
            before = kept.pop()
            note = replace(note, release=max(note.release, before.release))
            if note.onset - before.onset > 0.04:
                kept.append(replace(before, release=note.onset))
            else:
                note = replace(
                    note, onset=before.onset, velocity=max(note.velocity, before.velocity)
                )
        kept.append(note)
    return sorted(kept, key=lambda note: note.onset)
