"""`xunpu analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from cli import options

_HELP = (
    "The annotated score (.musicxml .mxl .svg .pdf .png) or the analysis (.json). May be repeated."
)
_SUFFIXES = (".musicxml", ".xml", ".mxl", ".svg", ".pdf", ".png", ".json")


def run(
    path: options.ScoreFile,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", readable=False, help=_HELP)
    ] = None,
    meter: options.Meter = None,
    tempo: options.Tempo = None,
    key: options.KeyName = None,
    pickup: options.Pickup = None,
    as_json: options.Json = False,
) -> None:
    """Find a score's phrases, cadences, keys, chords and sections."""
    import json

    from cli import files
    from structure import analyze
    from structure.report import as_data, as_table
    from xunpu import annotate
    from xunpu.formats.writing import render

    outputs = output or []
    files.check_outputs(outputs, [path], _SUFFIXES)
    score = files.load_score(path, files.hints_from(meter, tempo, key, pickup))
    analysis = analyze(score)
    data = as_data(score, analysis)
    contents = {
        name: json.dumps(data, indent=1).encode()
        for name in outputs
        if name.suffix.lower() == ".json"
    }
    if scores := [name for name in outputs if name not in contents]:
        contents |= render(annotate(score, analysis), scores)
    files.deliver(contents, score.notices)
    if as_json:
        files.print_json(data)
    else:
        typer.echo(as_table(score, analysis))
