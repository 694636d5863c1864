"""Making a piece of a score file or of scanned pages, or adding those to the end of one."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath

from cli.sources import PAGE_SUFFIXES, is_page, read_source
from cli.studio.pieces.scans import scanned_measures
from cli.studio.pieces.store import Document
from cli.studio.pieces.workbench import Workbench
from cli.studio.uploads import Added, Upload
from cli.studio.wording import Notice
from graphomr import decode_graph
from graphomr.page.images import load_pages
from xunpu import Hints, InputError, Metre
from xunpu.formats.musicxml import write_musicxml
from xunpu.reading import SCORE_SUFFIXES


def add_piece(bench: Workbench, upload: Upload) -> Added:
    allowed = PAGE_SUFFIXES if len(upload.names) > 1 else (*PAGE_SUFFIXES, *SCORE_SUFFIXES)
    for path in upload.names:
        if path.suffix not in allowed:
            raise InputError(f"{path} is not a scan, a photo, a PDF or a score file")
    if (piece := upload.job.extends) is None:
        title, document = _read(upload, None, 0)
        return Added(bench.store.add_piece(title or PurePosixPath(upload.job.name).stem, document))
    metre = bench.open(piece).score.measures[-1].metre
    _, document = _read(upload, metre, bench.store.sheet_count(piece))
    try:
        bench.append(piece, document)
    except InputError as error:
        raise InputError(f"{upload.first} was not added: {error}") from error
    return Added(piece)


def _read(upload: Upload, metre: Metre | None, pages_before: int) -> tuple[str, Document]:
    """With its title. `metre` holds on pages that open without one."""
    score, scan = read_source(*upload.names, progress=_counting_pages(upload))
    if scan and metre and not score.measures[0].metre_printed:
        scan = replace(decode_graph(scan.graph, Hints(metre)), sheets=scan.sheets)
        score = scan.score
    notices = map(Notice.of, score.notices)
    reading = {
        "notices": [{"finding": upload.named(text), "topic": topic} for text, topic in notices],
        "measures": scanned_measures(scan, pages_before) if scan else [],
    }
    upload.report("Saving")
    sheets = dict(enumerate(scan.sheets, pages_before + 1)) if scan else {}
    return score.title, Document(write_musicxml(score), reading, sheets)


def _counting_pages(upload: Upload) -> Callable[[str], None]:
    total = sum(1 for path in filter(is_page, upload.names) for _ in load_pages(path, ()))
    pages = count(1)
    return lambda _: upload.report(f"Reading page {next(pages)} of {total}")
