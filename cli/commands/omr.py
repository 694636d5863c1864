"""`xunpu omr`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cli import options

if TYPE_CHECKING:
    from graphomr import Recognition
    from xunpu import Score


def _page_numbers(text: str) -> set[int]:
    if not re.fullmatch(r"\d{1,4}(-\d{1,4})?(,\d{1,4}(-\d{1,4})?)*", text):
        raise typer.BadParameter("write pages like 1,3-5", param_hint="--pages")
    spans = [[int(end) for end in span.split("-")] for span in text.split(",")]
    return {number for span in spans for number in range(span[0], span[-1] + 1)}


def run(
    images: Annotated[
        list[Path],
        Argument(
            metavar="PAGE...", readable=False, help="Images or PDFs, in order; or one saved graph."
        ),
    ],
    output: options.Outputs = None,
    overlay: Annotated[
        Path | None, Option(help="Draw what was read over the page, as PNG.")
    ] = None,
    graph: Annotated[Path | None, Option(help="Save the symbol graph, as JSON.")] = None,
    pages: Annotated[str | None, Option(help="Read only these pages, such as 1,3-5.")] = None,
    whole: Annotated[bool, Option("--whole", help="Don't split a book into its pieces.")] = False,
    meter: options.Meter = None,
    tempo: options.Tempo = None,
    key: options.KeyName = None,
    as_json: options.Json = False,
) -> None:
    """Read the pages of one printed score into MusicXML."""
    from dataclasses import asdict

    from cli import files, sources
    from graphomr import decode_graph, draw_overlay, load_graph, recognize, split_pieces
    from graphomr.graph.storage import to_json
    from xunpu.writing import paged

    outputs = output or files.free_names(images[0].stem, [".musicxml"])
    files.check_outputs(outputs, images)
    files.check_outputs([overlay] if overlay else [], images, [".png"])
    files.check_outputs([graph] if graph else [], images, [".json"])
    files.check_distinct(filter(None, [*outputs, overlay]))
    names: list[str] = []

    def progress(name: str) -> None:
        names.append(name)
        if len(names) > 1:
            files.say(f"Reading {name}")

    wanted = _page_numbers(pages) if pages else None
    hints = sources.hints_from(meter, tempo, key)
    if images[0].suffix.lower() != ".json":
        result = recognize(*images, hints=hints, pages=wanted, progress=progress)
    elif overlay or pages or images[1:]:
        raise typer.BadParameter("a graph is decoded alone, without --overlay or --pages")
    else:
        result = decode_graph(load_graph(images[0]), hints)
    score = result.score
    pieces = [score] if whole else split_pieces(result)
    contents = _rendered(pieces, outputs)
    if overlay:
        contents |= paged(overlay, draw_overlay(result))
    if graph:
        contents[graph] = to_json(result.graph)
    is_paged = len(names) > 1 or bool(pages) or len(result.graph.pages) > 1
    files.deliver(contents, [*score.notices, *_summary(result, len(pieces), is_paged)])
    if as_json:
        files.print_json(
            {
                "measures": len(score.measures),
                "notes": _note_count(score),
                "doubts": list(map(asdict, result.doubts)),
                "notices": score.notices,
                "outputs": list(map(str, contents)),
            }
        )


def _rendered(pieces: Sequence["Score"], outputs: list[Path]) -> dict[Path, bytes]:
    """The first piece under the names asked for, and the others beside it."""
    from cli.files import free_names, say
    from xunpu.writing import render

    contents = render(pieces[0], outputs, notify=say)
    for number, piece in enumerate(pieces[1:], 2):
        names = [free_names(f"{p.stem}-piece{number}", [p.suffix], p.parent)[0] for p in outputs]
        contents |= render(piece, names)
    return contents


def _note_count(score: "Score") -> int:
    return sum(not note.is_rest for measure in score.measures for note in measure.notes)


def _summary(result: "Recognition", pieces: int, is_paged: bool) -> Iterator[str]:
    measures, notes = len(result.score.measures), _note_count(result.score)
    split = f" They make {pieces} pieces; --whole keeps them in one file." if pieces > 1 else ""
    yield f"Read {measures} measures and {notes} notes; {len(result.doubts)} to check.{split}"
    for doubt in result.doubts:
        page = f", page {doubt.page}" if is_paged else ""
        yield f"  bar {doubt.bar}{page}: {doubt.reason}"
