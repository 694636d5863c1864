"""`xunpu eval`."""

from pathlib import Path
from typing import Annotated

import typer

from cli import options

app = typer.Typer(help="Measure a model on real data, as the docs do.", no_args_is_help=True)

Data = Annotated[Path, typer.Option(exists=True, file_okay=False, help="The corpora.")]


@app.command()
def omr(data: Data, as_json: options.Json = False) -> None:
    """Recognition of scanned pages, by edition and by kind of mistake."""
    from cli import files
    from graphomr.evaluation import evaluate

    files.print_tables(evaluate(data, files.say), as_json)
