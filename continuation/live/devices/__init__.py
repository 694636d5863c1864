"""Playing in real time, through a sound card, and hearing through it or a MIDI port."""

import io
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import Empty, Queue
from threading import Lock
from typing import Any

import av
import mido
import numpy as np
import soundfile

from continuation.live.accompanist import Accompanist
from continuation.live.listening.clock import CHUNK
from continuation.live.listening.listener import CHUNK_SAMPLES
from continuation.live.sounds import DRUM_CHANNEL, DRUMS, PROGRAMS, Sound, as_midi
from xunpu import XunpuError
from xunpu.audio.recording import RATE, read_blocks
from xunpu.audio.synthesis import PLAYING_RATE, play
from xunpu.inference import Array

_AHEAD = 16 * PLAYING_RATE  # samples that can wait to be played
_GAIN = 2.0
_PATIENCE = 2.0  # seconds without input, after which the device counts as gone
_REMEMBERED = 2.0  # seconds of keys that are played again, so that held notes ring on


class Desk:
    """Between the sound card's thread and ours. One count of samples is the time for both ways."""

    def __init__(self) -> None:
        self.heard: Queue[Array] = Queue()
        self.latency = 0.0  # seconds from a sound to the card and back out of it
        self._waiting, self._position = np.zeros((_AHEAD, 2), np.float32), 0
        self._lock = Lock()

    def exchange(self, incoming: Array, outgoing: Array, *_: object) -> None:
        """The sound card's callback."""
        with self._lock:
            span = (self._position + np.arange(len(outgoing))) % _AHEAD
            outgoing[:], self._waiting[span] = np.tanh(self._waiting[span]), 0
            self._position += len(outgoing)
        self.heard.put(incoming[:, 0].copy())

    def schedule(self, samples: Array, seconds: float) -> None:
        """To be in the air at `seconds` of the input's time. What is already late is left out."""
        places = round((seconds - self.latency) * PLAYING_RATE) + np.arange(len(samples))
        with self._lock:
            is_due = (places >= self._position) & (places < self._position + _AHEAD)
            self._waiting[places[is_due] % _AHEAD] += samples[is_due]

    def chunks(self) -> Iterator[Array]:
        """Ends when the card stops giving sound."""
        resampler = av.AudioResampler("flt", "mono", RATE, CHUNK_SAMPLES)
        while True:
            try:
                samples = self.heard.get(timeout=_PATIENCE)
            except Empty:
                return
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate = PLAYING_RATE
            yield from (block.to_ndarray()[0] for block in resampler.resample(frame))


class Keys:
    """MIDI messages as the sound they would make, so that the same ears can listen."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._lock = clock, Lock()
        self._struck: list[tuple[int, Sound]] = []

    def take(self, message: Any) -> None:
        """A MIDI port's callback."""
        if message.type not in ("note_on", "note_off"):
            return
        now, program = self._clock(), DRUMS if message.channel == DRUM_CHANNEL else 0
        with self._lock:
            self._struck = [
                (p, s._replace(end=min(s.end, now)) if s.midi == message.note else s)
                for p, s in self._struck
                if s.start > now - 2 * _REMEMBERED
            ]
            if message.type == "note_on" and message.velocity:
                self._struck.append((program, Sound(now, now + 9, message.note, message.velocity)))

    def chunk_until(self, end: float) -> Array:
        origin, parts = end - _REMEMBERED, {0: [], DRUMS: []}  # type: float, dict[int, list[Sound]]
        for program, sound in self._struck:
            if origin < sound.start < end:
                parts[program].append(sound._replace(end=min(sound.end, end)))
        size = round(_REMEMBERED * RATE)
        samples = next(read_blocks(play(as_midi(parts, origin)), size))
        return np.pad(samples, (0, size - len(samples)))[-CHUNK_SAMPLES:]


def play_live(
    accompanist: Accompanist, desk: Desk, keys: Keys | None = None, soundfont: Path | None = None
) -> Iterator[None]:
    """Yields after each chunk."""
    session = accompanist.session
    for samples in desk.chunks():
        notes = accompanist.hear(keys.chunk_until(session.seconds + CHUNK) if keys else samples)
        if notes:
            start = session.seconds + CHUNK
            midi = as_midi({PROGRAMS[session.part]: [note.sound for note in notes]}, start)
            wave, _ = soundfile.read(io.BytesIO(play(midi, soundfont)), dtype="float32")
            desk.schedule(_GAIN * wave, start)
        yield


@contextmanager
def open_devices(midi_port: str | None) -> Iterator[tuple[Desk, Keys | None]]:
    """The system's default sound card, and the MIDI input whose name holds `midi_port`."""
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise XunpuError(
            "no sound device can be used: --live needs the `live` extra and the PortAudio library"
        ) from error
    desk, keys = Desk(), None
    with ExitStack() as opened:
        try:
            if midi_port is None:
                card = sounddevice.Stream(PLAYING_RATE, channels=(1, 2), callback=desk.exchange)
            else:
                card = sounddevice.OutputStream(
                    PLAYING_RATE,
                    channels=2,
                    callback=lambda out, *_: desk.exchange(np.zeros_like(out), out),
                )
            opened.enter_context(card)
        except (sounddevice.PortAudioError, ValueError) as error:
            raise XunpuError(f"no sound device can be used: {error}") from error
        desk.latency, started = float(np.sum(card.latency)), time.monotonic()
        if midi_port is not None:
            keys = Keys(lambda: time.monotonic() - started)
            opened.enter_context(_open_port(midi_port, keys))
        yield desk, keys


def _open_port(wanted: str, keys: Keys) -> Any:
    try:
        names = mido.get_input_names()
    except (ImportError, OSError, SystemError) as error:
        raise XunpuError(f"no MIDI port can be used: {error}") from error
    for name in names:
        if wanted.casefold() in name.casefold():
            return mido.open_input(name, callback=keys.take)
    raise XunpuError(f"no MIDI port is called {wanted!r}; there are: {', '.join(names) or 'none'}")
