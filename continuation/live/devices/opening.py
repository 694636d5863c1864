"""The system's sound card and MIDI ports: opening them, reading them, and what goes wrong."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import Empty, Queue
from typing import Any, Literal

import mido
import numpy as np

from continuation.live.devices.card import SoundCard
from xunpu import XunpuError
from xunpu.inference import Array

# In seconds:
_PATIENCE = 4.0  # of silence from the card, after which it counts as gone; some start slowly
_TICK = 0.02  # the longest wait for a device before anything else is looked at
_PORT_CHECK = 3.0  # of silence from a MIDI port before it is looked for, which holds up the sound
# A longer buffer rides out a busy moment, and costs nothing when the notes are known ahead.
_BUFFERS = {"nothing": 0.1, "ahead": 0.1, "at once": 0.03}

Plays = Literal["nothing", "ahead", "at once"]

_EXTRA = "--live needs the `live` extra"


class Devices:
    """Each iterator starts them, and ends at `stop` or when one of them is lost."""

    def __init__(self) -> None:
        self.card: SoundCard | None = None
        self.port: str | None = None
        self.names: list[str] = []  # for people
        self._stream: Any = None
        self._messages: Queue[tuple[float, Any]] = Queue()
        self._port_seen = 0.0
        self._is_stopped, self._loss = False, ""

    def stop(self) -> None:
        """May be called from a signal's handler, or another thread."""
        self._is_stopped = True

    def sound(self) -> Iterator[Array]:
        """Mono samples at the card's rate."""
        assert self.card
        for _ in self._running():
            with suppress(Empty):
                yield self.card.heard.get(timeout=_TICK)
        while not self.card.heard.empty():
            yield self.card.heard.get()

    def messages(self) -> Iterator[tuple[float, Any]]:
        """MIDI messages with their seconds from now; while none comes, None with the time."""
        zero = time.monotonic()
        if self.card:
            self.card.zero = zero
        for _ in self._running():
            try:
                when, message = self._messages.get(timeout=_TICK)
            except Empty:
                when, message = time.monotonic(), None
            if when >= zero:
                yield when - zero, message
        for _ in range(self._messages.qsize()):  # those that were still waiting, and no later ones
            when, message = self._messages.get()
            if when >= zero:
                yield when - zero, message

    def notices(self) -> list[str]:
        """What went wrong, a line each."""
        said = [self._loss] if self._loss else []
        if not self.card:
            return said
        overflows, gaps = self.card.overflows, self.card.gaps
        if self.port:
            gaps = max(gaps, self.card.dropouts)
        else:
            overflows = max(overflows, self.card.dropouts)
        if overflows:
            said.append(
                f"The sound card's input overflowed {_times(overflows)}, so some sound was lost."
            )
        if gaps:
            said.append(f"The computer fell behind {_times(gaps)}, which left gaps in the playing.")
        return said

    def _running(self) -> Iterator[None]:
        started = self._port_seen = time.monotonic()
        if self._stream:
            with _card_errors():
                self._stream.start()
        while not self._is_stopped:
            now = time.monotonic()
            if self.card and min(self.card.silence(), now - started) > _PATIENCE:
                self._loss = "The sound card has stopped: was it unplugged?"
                return
            if self.port and now - self._port_seen > _PORT_CHECK:
                self._port_seen = now
                if not _is_plugged_in(self.port):
                    self._loss = f"The MIDI port {self.port} has gone: was it unplugged?"
                    return
            yield

    def open_card(self, listens: bool, plays: Plays, opened: ExitStack) -> None:
        """At its own sample rate, which is the one that it cannot refuse."""
        with _card_errors() as sounddevice:
            if sounddevice.default.device[0 if listens else 1] < 0:
                raise ValueError(f"there is no {'microphone' if listens else 'output'}")
            device = sounddevice.query_devices(kind="input" if listens else "output")
            self.card = card = SoundCard(round(device["default_samplerate"]))
            settings = {"samplerate": card.rate, "latency": _BUFFERS[plays]}
            if not listens:
                fill = partial(card.exchange, None)
                stream = sounddevice.OutputStream(channels=2, callback=fill, **settings)
            elif plays == "nothing":
                stream = sounddevice.InputStream(
                    channels=1,
                    callback=lambda heard, *others: card.exchange(heard, None, *others),
                    **settings,
                )
            else:
                stream = sounddevice.Stream(channels=(1, 2), callback=card.exchange, **settings)
        opened.callback(stream.close)
        self._stream, card.latency = stream, float(np.sum(stream.latency))
        self.names.append(f"sound card {device['name']!r} at {card.rate:,} Hz")

    def open_port(self, wanted: str, opened: ExitStack) -> None:
        def take(message: Any) -> None:
            self._port_seen = time.monotonic()
            self._messages.put((self._port_seen, message))

        try:
            names = mido.get_input_names()
            fitting = [name for name in names if wanted.casefold() in name.casefold()]
            if not fitting:
                listed = ", ".join(names) or "none"
                raise XunpuError(f"no MIDI port is called {wanted!r}; there are: {listed}")
            opened.enter_context(mido.open_input(fitting[0], callback=take))
        except ImportError as error:
            raise XunpuError(f"no MIDI port can be used: {_EXTRA}") from error
        except (OSError, SystemError) as error:
            raise XunpuError(f"the system offers no MIDI ports ({error})") from error
        self.port = fitting[0]
        self.names.append(f"MIDI port {self.port!r}")


@contextmanager
def open_devices(midi_port: str | None, *, plays: Plays = "ahead") -> Iterator[Devices]:
    """The MIDI input whose name holds `midi_port`, or else the default sound card's microphone.

    `plays` says what the loudspeakers are needed for.
    """
    devices = Devices()
    with ExitStack() as opened:
        if midi_port is not None:
            devices.open_port(midi_port, opened)
        if midi_port is None or plays != "nothing":
            devices.open_card(midi_port is None, plays, opened)
        yield devices


@contextmanager
def _card_errors() -> Iterator[Any]:
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        reason = f"{_EXTRA} and the PortAudio library"
        raise XunpuError(f"no sound device can be used: {reason}") from error
    try:
        yield sounddevice
    except (sounddevice.PortAudioError, ValueError) as error:
        raise XunpuError(f"no sound device can be used: {error}") from error


def _is_plugged_in(port: str) -> bool:
    try:
        return port in mido.get_input_names()
    except (OSError, SystemError):
        return False


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
