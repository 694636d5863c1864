"""A MIDI file's messages, each with its time."""

import io
from dataclasses import dataclass

import mido

from xunpu.errors import InputError


@dataclass(frozen=True)
class TimedMessage:
    quarters: float
    message: mido.Message | mido.MetaMessage
    port: int

    @property
    def channel(self) -> tuple[int, int]:
        """With its port, since each port has sixteen."""
        return self.port, self.message.channel


def read_tracks(data: bytes) -> list[list[TimedMessage]]:
    """Texts are their bytes read as Latin-1, which `texts.decoded` puts right."""
    file = _parsed(data)
    if file.ticks_per_beat <= 0:
        raise InputError("the MIDI data has no valid time unit")
    tracks = []
    for track in file.tracks:
        ticks, port, timed = 0, 0, []
        for message in track:
            ticks += message.time
            port = message.port if message.type == "midi_port" else port
            timed.append(TimedMessage(ticks / file.ticks_per_beat, message, port))
        tracks.append(timed)
    return tracks


def _parsed(data: bytes) -> mido.MidiFile:
    try:
        return mido.MidiFile(file=io.BytesIO(data), clip=True)
    except (OSError, EOFError, ValueError, LookupError, TypeError, mido.KeySignatureError):
        pass
    # symusic forgives more, such as foreign chunks, but keeps less of what it reads.
    import symusic

    try:
        file = symusic.Score.from_midi(data)
        file.key_signatures = [
            k for k in file.key_signatures if abs(k.key) <= 7 and k.tonality in (0, 1)
        ]
        return mido.MidiFile(file=io.BytesIO(file.dumps_midi()), clip=True)
    except (RuntimeError, OSError, EOFError, ValueError, LookupError, MemoryError) as error:
        raise InputError("damaged or cut-off MIDI data") from error
