"""`xunpu analyze`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli import options

if TYPE_CHECKING:
    from xunpu import Score
    from xunpu.score.analysis import Analysis

_HELP = (
    "The annotated score (.musicxml .mxl .svg .pdf .png), a report (.html), "
    "or the labels (.json .tsv .rntxt). May be repeated."
)
SCORE_OUTPUTS = (".musicxml", ".xml", ".mxl", ".svg", ".pdf", ".png")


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
    from cli import files
    from structure import analyze
    from structure.report.exports import EXPORTS
    from structure.report.plots import draw_plots
    from structure.report.text import as_data, as_table

    outputs = output or []
    files.check_outputs(outputs, [path], (*SCORE_OUTPUTS, *EXPORTS))
    files.check_outputs([plot] if plot else [], [path], files.PLOT_SUFFIXES)
    files.check_distinct(filter(None, [*outputs, plot]))
    score = files.load_score(path, files.hints_from(meter, tempo, key, pickup))
    analysis = analyze(score)
    contents = analysis_files(score, analysis, outputs)
    if plot:
        contents |= files.plotted(plot, draw_plots(score, analysis))
    files.deliver(contents, score.notices)
    if as_json:
        files.print_json(as_data(score, analysis))
    else:
        typer.echo(as_table(score, analysis))


def analysis_files(score: "Score", analysis: "Analysis", paths: list[Path]) -> dict[Path, bytes]:
    from cli.files import say
    from structure.report.exports import EXPORTS
    from xunpu import annotate
    from xunpu.formats.writing import render

    contents = {
        path: export(score, analysis).encode()
        for path in paths
        if (export := EXPORTS.get(path.suffix.lower()))
    }
    scores = [path for path in paths if path not in contents]
    if scores:
        contents |= render(annotate(score, analysis, legend=True), scores, notify=say)
    return contents
