"""`xunpu eval`."""

from pathlib import Path
from typing import Annotated

import typer

from cli import options

app = typer.Typer(help="Measure a model on real data, as the docs do.", no_args_is_help=True)

Data = Annotated[Path, typer.Option(exists=True, file_okay=False, help="The corpora.")]
Work = Annotated[Path, typer.Option(file_okay=False, help="Holds prepared data and results.")]


@app.command()
def omr(data: Data, as_json: options.Json = False) -> None:
    """Recognition, by edition, by kind of page, of mark and of mistake."""
    from cli import files
    from graphomr.evaluation import evaluate

    files.print_tables(evaluate(data, files.say), as_json)


@app.command()
def structure(
    data: Data,
    study: Annotated[
        bool, typer.Option("--study", help="Train and compare MGSA's ablations.")
    ] = False,
    steps: Annotated[int, typer.Option(min=1, help="Of each of the study's runs.")] = 250,
    work: Work = Path("runs"),
    as_json: options.Json = False,
) -> None:
    """Phrases, cadences, harmony and sections, by corpus."""
    from cli import files
    from cli.commands import train
    from structure.evaluation.figures import evaluate

    if study:
        train.require_torch()
        from structure.training.study import run_study

        files.print_tables(run_study(data, work / "study", steps, files.say), as_json)
    else:
        files.print_tables(evaluate(data, files.say), as_json)


@app.command()
def performance(data: Data, work: Work = Path("runs"), as_json: options.Json = False) -> None:
    """Playing, and beats found in played MIDI, against real pianists."""
    from cli import files
    from xunpu.performance.evaluation import evaluate

    files.print_tables(evaluate(data, work, files.say), as_json)


@app.command()
def continuation(
    data: Data,
    pieces: Annotated[int, typer.Option(min=2, help="How many test pieces to continue.")] = 24,
    work: Work = Path("runs"),
    as_json: options.Json = False,
) -> None:
    """Fidelity, controls, rewriting, other styles and latency. Also writes a listening test."""
    from cli import files
    from continuation.evaluation.figures import evaluate

    files.print_tables(evaluate(data, work, pieces, files.say), as_json)


@app.command()
def playalong(data: Data, as_json: options.Json = False) -> None:
    """Beats and chords by ear, and the part with and without each of its guides."""
    from cli import files
    from continuation.live.evaluation import evaluate

    files.print_tables(evaluate(data, files.say), as_json)


@app.command()
def follow(data: Data, as_json: options.Json = False) -> None:
    """The place in the score, the mistakes named in spoiled performances, and what is refused."""
    from cli import files
    from continuation.live.following.evaluation import evaluate

    files.print_tables(evaluate(data, files.say), as_json)


@app.command()
def segment(data: Data, as_json: options.Json = False) -> None:
    """Sections of recordings, with baselines, ablations and other settings."""
    from cli import files
    from structure.audio.evaluation import evaluate

    files.print_tables(evaluate(data, files.say), as_json)


@app.command()
def lyrics(
    data: Data,
    queries: Annotated[int, typer.Option(min=10, help="From each collection, at most.")] = 2000,
    as_json: options.Json = False,
) -> None:
    """Lyric search: each retriever, the reranking with and without gates, and other settings."""
    from cli import files
    from structure.lyrics.evaluation import evaluate

    files.print_tables(evaluate(data, queries, files.say), as_json)


@app.command()
def listening(
    key: Annotated[Path, typer.Argument(help="The test's key.json.")],
    answers: Annotated[list[Path], typer.Argument(help="One saved file for each listener.")],
    as_json: options.Json = False,
) -> None:
    """Score the answers to a listening test."""
    from cli import files
    from continuation.evaluation.listening import score_answers

    files.print_tables(score_answers(key, answers), as_json)
