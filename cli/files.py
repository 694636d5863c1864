"""What the commands share in getting results out."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import typer

from xunpu import OutputError
from xunpu.files import Content, check_output, write_outputs
from xunpu.reporting.figures import Table
from xunpu.writing import OUTPUT_SUFFIXES, check_suffix

PLOT_SUFFIXES = (".svg", ".png")


def say(message: str) -> None:
    logging.getLogger("xunpu").info(message)


def free_names(stem: str, suffixes: Sequence[str], folder: Path = Path()) -> list[Path]:
    """With the first number that replaces no file."""
    for number in count(1):
        paths = [
            folder / (f"{stem}{'' if number == 1 else f'-{number}'}{suffix}") for suffix in suffixes
        ]
        if not any(path.exists() or path.is_symlink() for path in paths):
            break
    return paths


def check_outputs(
    outputs: Sequence[Path], inputs: Sequence[Path], suffixes: Sequence[str] = OUTPUT_SUFFIXES
) -> None:
    for path in outputs:
        check_suffix(path, suffixes)
        check_output(path, inputs)


def check_distinct(outputs: Iterable[Path]) -> None:
    seen = set()
    for path in outputs:
        if path.resolve() in seen:
            raise OutputError(f"{path} is named for two outputs")
        seen.add(path.resolve())


def plotted(path: Path, svg: str) -> dict[Path, bytes]:
    from xunpu.engraving import to_png

    return {path: svg.encode() if path.suffix.lower() == ".svg" else to_png([svg])[0]}


def deliver(contents: Mapping[Path, Content], notices: Iterable[str]) -> None:
    """Nothing is said until everything is written, so that a failure is one line."""
    write_outputs(contents)
    for notice in notices:
        say(notice)
    for path in contents:
        say(f"Wrote {path}")


def print_json(result: Mapping[str, Any]) -> None:
    typer.echo(json.dumps(result))


def print_tables(tables: Iterable[Table], as_json: bool) -> None:
    if as_json:
        print_json({table.heading: table.rows for table in tables})
    else:
        typer.echo("\n\n".join(table.as_markdown() for table in tables))
