"""What `follow --live` and `playalong --live` share."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from continuation.live.devices import Devices
    from continuation.live.devices.opening import Plays


@contextmanager
def devices_until_ctrl_c(midi_port: str | None, *, plays: "Plays" = "ahead") -> Iterator["Devices"]:
    """Ctrl-C stops them between two steps, so that nothing is left half done."""
    from cli.files import say
    from continuation.live.devices import open_devices

    with open_devices(midi_port, plays=plays) as devices:
        usual = signal.signal(signal.SIGINT, lambda *_: devices.stop())
        say(f"Using {' and '.join(devices.names)}. Ctrl-C stops and saves.")
        try:
            yield devices
        finally:
            signal.signal(signal.SIGINT, usual)
            typer.echo(err=True)  # ends the line that `show` writes over
    for notice in devices.notices() or ["Stopped."]:
        typer.echo(notice, err=True)


def show(state: str) -> None:
    typer.echo(f"\r{state:60}", nl=False, err=True)
