"""What `follow --live` and `playalong --live` share."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from continuation.live.devices import Devices
    from continuation.live.devices.opening import Plays

# Ctrl-C, `kill`, and the closing of the terminal, which Windows does not signal.
_ENDINGS = [own for own in signal.Signals if own.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def devices_until_ctrl_c(midi_port: str | None, *, plays: "Plays" = "ahead") -> Iterator["Devices"]:
    """Ctrl-C stops them between two steps, so that nothing is left half done."""
    from cli.files import say
    from continuation.live.devices import open_devices

    with open_devices(midi_port, plays=plays) as devices:
        usual = {number: signal.signal(number, lambda *_: devices.stop()) for number in _ENDINGS}
        say(f"Using {' and '.join(devices.names)}. Ctrl-C stops and saves.")
        try:
            yield devices
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
            say("")  # ends the line that `show` writes over
    for fault in (faults := devices.notices()):
        _tell(f"{fault}\n")
    if not faults:
        say("Stopped.")


def show(state: str) -> None:
    if logging.getLogger("xunpu").isEnabledFor(logging.INFO):  # as it is without --quiet
        _tell(f"\r{state:60}")


def _tell(text: str) -> None:
    with suppress(OSError):  # the terminal may have been closed, and there is still work to save
        typer.echo(text, nl=False, err=True)
