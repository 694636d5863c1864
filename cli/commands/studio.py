"""`xunpu studio`."""

from pathlib import Path
from typing import Annotated

import typer


def run(
    home: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, help="Where pieces are kept; by default in your data folder."
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Correct, analyse and continue scores in the browser. Ctrl-C stops it."""
    import socket
    import webbrowser

    import uvicorn

    from cli.studio.database import Database
    from cli.studio.server import create_app
    from xunpu import XunpuError

    database = Database(home or Path(typer.get_app_dir("xunpu")))
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise XunpuError(f"cannot listen on port {port}: {error.strerror}") from error
    port = listener.getsockname()[1]
    server = uvicorn.Server(uvicorn.Config(create_app(database, port), log_level="warning"))
    typer.echo(address := f"http://127.0.0.1:{port}/")
    if browser:
        webbrowser.open(address)
    server.run([listener])
