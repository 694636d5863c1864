"""`xunpu batch`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option


def run(
    verb: Annotated[
        Literal["omr", "analyze", "continue", "rewrite", "accompany", "render", "segment"],
        Argument(help="What to do."),
    ],
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", readable=False, help="Files and folders.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", file_okay=False, help="The folder for the results.")
    ],
    to: Annotated[
        list[str] | None, Option(metavar="EXTENSION", help="A format to write. May be repeated.")
    ] = None,
    per_folder: Annotated[
        bool, Option("--per-folder", help="For omr: a folder's images are one score.")
    ] = False,
    bars: Annotated[int | None, Option(help="For continue: how many to add.  [default: 8]")] = None,
    form: Annotated[str, Option(help="For continue: such as AABA.")] = "",
    from_boundary: Annotated[bool, Option("--from-boundary", help="For continue.")] = False,
    span: Annotated[str, Option("--range", metavar="A-B", help="For rewrite: these bars.")] = "",
    hand: Annotated[Literal["left", "right"] | None, Option(help="For rewrite.")] = None,
    style: Annotated[Literal["piano", "choir"], Option(help="For accompany.")] = "piano",
    seed: Annotated[int, Option(help="For continue, rewrite and accompany.")] = 0,
    workers: Annotated[
        int | None, Option(min=1, help="Local processes; by default one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Of a Dask cluster to use instead.")
    ] = None,
) -> None:
    """Do one thing to many files. Run it again to do only what is new or has changed."""
    from cli.batch.jobs import Operation, find_jobs
    from cli.batch.running import run_batch
    from continuation import Controls

    if per_folder and verb != "omr":
        raise typer.BadParameter("it goes with omr only", param_hint="--per-folder")
    if verb == "rewrite" and not (span or hand):
        raise typer.BadParameter("say what to rewrite, with --range or --hand")
    controls = Controls(bars, seed=seed, form=form.upper())
    operation = Operation.checked(
        verb, to or (), controls, from_boundary=from_boundary, bars=span, hand=hand, style=style
    )
    if run_batch(
        operation, find_jobs(operation, inputs, output, per_folder), output, workers, scheduler
    ):
        raise typer.Exit(1)
