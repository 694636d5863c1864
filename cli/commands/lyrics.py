"""`xunpu lyrics`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cli import options


def run(
    collection: Annotated[
        Path,
        Argument(readable=False, help="A table with the columns id and text, or a folder of .txt."),
    ],
    query: Annotated[str | None, Option(help="Words, a line, or a whole song.")] = None,
    queries: Annotated[
        Path | None, Option(readable=False, help="Many: a table or folder, or one song as .txt.")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many texts to list for each query.")] = 10,
    as_json: options.Json = False,
) -> None:
    """Search a collection of song texts."""
    from cli import files
    from structure.lyrics import Index, Text, read_collection
    from structure.lyrics.verse import verse_of
    from xunpu import InputError

    if (query is None) == (queries is None):
        raise typer.BadParameter("give one of --query and --queries")
    asked = read_collection(queries) if queries else [Text("query", query or "")]
    if not any(verse_of(question.text) for question in asked):
        raise InputError("the query holds no words")
    index = Index(read_collection(collection))
    results = {
        question.id: index.shown(question.text, top) if verse_of(question.text) else []
        for question in asked
    }
    if as_json:
        files.print_json({"results": results})
        return
    for name, hits in results.items():
        lines = [f"{name}:"] * bool(queries) + ["Nothing matches."] * (not hits)
        for rank, hit in enumerate(hits, 1):
            lines.append(f"{rank:2}. {hit['id']}  {hit['title']}  ({hit['score']:.1f})")
            lines += [f"      {line}" for line in hit["lines"]]
        typer.echo("\n".join("".join(filter(str.isprintable, line)) for line in lines))
