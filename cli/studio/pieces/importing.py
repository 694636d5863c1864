"""Making a piece of a score file, or of scanned pages."""

from itertools import count
from pathlib import PurePosixPath

from cli.files import PAGE_SUFFIXES
from cli.studio.pieces.scans import scanned_measures
from cli.studio.pieces.store import PieceStore
from cli.studio.uploads import Added, Upload
from graphomr import Recognition, recognize
from graphomr.page.images import load_pages
from xunpu import InputError, read
from xunpu.formats.musicxml import write_musicxml
from xunpu.formats.reading import SCORE_SUFFIXES


def add_piece(store: PieceStore, upload: Upload) -> Added:
    for path in upload.names:
        if path.suffix not in (*PAGE_SUFFIXES, *SCORE_SUFFIXES * (len(upload.names) == 1)):
            raise InputError(f"{path} is not a scan, a photo, a PDF or a score file")
    result = _recognised(upload) if upload.first.suffix in PAGE_SUFFIXES else None
    score = result.score if result else read(upload.first)
    reading = {
        "notices": list(map(upload.named, score.notices)),
        "measures": scanned_measures(result) if result else [],
    }
    upload.report("Saving")
    title = score.title or PurePosixPath(upload.job.name).stem
    sheets = result.sheets if result else ()
    return Added(store.add_piece(title, write_musicxml(score), reading, sheets))


def _recognised(upload: Upload) -> Recognition:
    total, pages = sum(1 for path in upload.names for _ in load_pages(path, ())), count(1)
    return recognize(
        *upload.names, progress=lambda _: upload.report(f"Reading page {next(pages)} of {total}")
    )
