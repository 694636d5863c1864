"""`xunpu segment`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cli import options


def run(
    path: Annotated[Path, Argument(metavar="RECORDING", readable=False, help="An audio file.")],
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            readable=False,
            help="Ends in .json .csv .jams, or .txt for Audacity's labels. May be repeated.",
        ),
    ] = None,
    lyrics: Annotated[
        Path | None, Option(readable=False, help="Timed lines: LRC, SRT or a table.")
    ] = None,
    longest: Annotated[float, Option(help="A section of more seconds is split.")] = 60,
    plot: Annotated[Path | None, Option(help="Draw the evidence, as SVG or PNG.")] = None,
    as_json: options.Json = False,
) -> None:
    """Find the sections of a recorded song."""
    from cli import files
    from structure.audio import read_timed_lines, segment
    from structure.audio.exports import EXPORTS, as_data, as_table, draw_segmentation

    outputs, inputs = output or [], list(filter(None, [path, lyrics]))
    files.check_outputs(outputs, inputs, list(EXPORTS))
    files.check_outputs([plot] if plot else [], inputs, files.PLOT_SUFFIXES)
    result = segment(path, read_timed_lines(lyrics) if lyrics else (), longest)
    contents = {name: EXPORTS[name.suffix.lower()](result.segments).encode() for name in outputs}
    if plot:
        contents |= files.plotted(plot, draw_segmentation(result))
    inserted = [f"{s.start:.1f}" for s in result.segments if s.is_inserted]
    notice = f"To keep within {longest:g} s, boundaries were inserted at {', '.join(inserted)} s."
    files.deliver(contents, [notice] * bool(inserted))
    if as_json:
        files.print_json(as_data(result.segments))
    else:
        typer.echo(as_table(result.segments))
