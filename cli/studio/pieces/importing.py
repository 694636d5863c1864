"""Making a piece of a score file or of scanned pages, or adding those to the end of one."""

from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath

from cli.files import PAGE_SUFFIXES
from cli.studio.pieces.scans import scanned_measures
from cli.studio.pieces.store import Document
from cli.studio.pieces.workbench import Workbench
from cli.studio.uploads import Added, Upload
from cli.studio.wording import Notice
from graphomr import Recognition, decode_graph, recognize
from graphomr.page.images import load_pages
from xunpu import Hints, InputError, Metre, read
from xunpu.formats.musicxml import write_musicxml
from xunpu.formats.reading import SCORE_SUFFIXES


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
    scan = _recognised(upload, metre) if upload.first.suffix in PAGE_SUFFIXES else None
    score = scan.score if scan else read(upload.first)
    notices = map(Notice.of, score.notices)
    reading = {
        "notices": [{"finding": upload.named(text), "topic": topic} for text, topic in notices],
        "measures": scanned_measures(scan, pages_before) if scan else [],
    }
    upload.report("Saving")
    sheets = dict(enumerate(scan.sheets, pages_before + 1)) if scan else {}
    return score.title, Document(write_musicxml(score), reading, sheets)


def _recognised(upload: Upload, metre: Metre | None) -> Recognition:
    total, pages = sum(1 for path in upload.names for _ in load_pages(path, ())), count(1)
    scan = recognize(
        *upload.names, progress=lambda _: upload.report(f"Reading page {next(pages)} of {total}")
    )
    if not metre or scan.score.measures[0].metre_printed:
        return scan
    return replace(decode_graph(scan.graph, Hints(metre)), sheets=scan.sheets)
