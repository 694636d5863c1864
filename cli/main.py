"""The command line's entry."""

import atexit
import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

from cli.commands import (
    accompany,
    analyze,
    batch,
    compose,
    continue_,
    eval,
    follow,
    lyrics,
    omr,
    playalong,
    render,
    rewrite,
    segment,
    studio,
    train,
)

# A score is many small objects without cycles, and Python would search them every 700.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(
    help="Read, analyse, continue, engrave and play printed music.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help is shown in a third of the time
)
app.command("omr")(omr.run)
app.command("analyze")(analyze.run)
app.command("continue")(continue_.run)
app.command("compose")(compose.run)
app.command("rewrite")(rewrite.run)
app.command("accompany")(accompany.run)
app.command("render")(render.run)
app.command("playalong")(playalong.run)
app.command("follow")(follow.run)
app.command("segment")(segment.run)
app.command("lyrics")(lyrics.run)
app.command("batch")(batch.run)
app.command("studio")(studio.run)
app.command("train")(train.run)
app.add_typer(eval.app, name="eval")


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        typer.echo(f"xunpu {version('xunpu')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Say nothing but results and errors.")
    ] = False,
) -> None:
    logger = logging.getLogger("xunpu")  # not the root, through which libraries would speak too
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    if sys.stderr.isatty() and not quiet:
        from cli.meter import progress_bar
        from xunpu import progress

        progress.display.set(progress_bar)


def main(arguments: list[str] | None = None) -> None:
    # Our matrices are small, and threads that wait for them would take the networks' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or all that is left would be searched for cycles once more
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As on stderr: a title that the terminal's encoding lacks must not cost the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="xunpu")
    except Exception as error:
        from xunpu import OptionError, XunpuError

        if not isinstance(error, XunpuError):
            raise
        typer.echo(f"xunpu: {' '.join(str(error).splitlines())}", err=True)
        sys.exit(2 if isinstance(error, OptionError) else 1)
