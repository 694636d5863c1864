"""`xunpu analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from cli import options

_HELP = (
    "The annotated score (.musicxml .mxl .svg .pdf .png), a report (.html), "
    "or the labels (.json .tsv .rntxt). May be repeated."
)


def run(
    path: options.ScoreFile,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", readable=False, help=_HELP)
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the model's evidence, as SVG or PNG.")
    ] = None,
    meter: options.Meter = None,
    tempo: options.Tempo = None,
    key: options.KeyName = None,
    pickup: options.Pickup = None,
    as_json: options.Json = False,
) -> None:
    """Find a score's phrases, cadences, keys, chords and sections."""
    from cli import files, sources
    from structure.analyze import interpret
    from structure.model.evidence import gather_evidence, structure_network
    from structure.report.exports import ANALYSIS_SUFFIXES, analysis_files
    from structure.report.plots import draw_plots
    from structure.report.text import as_data, as_table

    outputs = output or []
    files.check_outputs(outputs, [path], ANALYSIS_SUFFIXES)
    files.check_outputs([plot] if plot else [], [path], files.PLOT_SUFFIXES)
    files.check_distinct(filter(None, [*outputs, plot]))
    structure_network()  # which loads while the score is read
    score = sources.load_score(path, sources.hints_from(meter, tempo, key, pickup))
    evidence = gather_evidence(score)
    analysis = interpret(score, evidence)
    contents = analysis_files(score, analysis, evidence, outputs, files.say)
    if plot:
        contents |= files.plotted(plot, draw_plots(score, analysis, evidence))
    files.deliver(contents, score.notices)
    if as_json:
        files.print_json(as_data(score, analysis))
    else:
        typer.echo(as_table(score, analysis))
