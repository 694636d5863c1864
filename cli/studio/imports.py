"""Bringing a file into the studio, in the background."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cli.files import PAGE_SUFFIXES
from cli.studio.database import Json
from cli.studio.store import Store
from graphomr import Recognition, recognize
from graphomr.decode.notes import symbol_of
from xunpu import InputError, XunpuError, read
from xunpu.formats.musicxml import write_musicxml
from xunpu.formats.reading import SCORE_SUFFIXES


@dataclass
class Job:
    progress: str = "Waiting"
    piece: int | None = None
    error: str = ""
    is_cancelled: bool = False


class Upload(NamedTuple):
    name: PurePosixPath
    data: bytes


def uploads_in(body: bytes, names: Sequence[str], sizes: Sequence[int]) -> list[Upload]:
    if len(sizes) != len(names) or sum(sizes) != len(body) or min(sizes) < 0:
        raise InputError("The files did not arrive whole.")
    spans = pairwise(accumulate(sizes, initial=0))
    return [
        Upload(PurePosixPath(name), body[start:end])
        for name, (start, end) in zip(names, spans, strict=True)
    ]


class Importer:
    def __init__(self, store: Store) -> None:
        self._store, self._worker = store, ThreadPoolExecutor(1)
        self.jobs: list[Job] = []

    def start(self, uploads: Sequence[Upload]) -> int:
        """One score, or the pages of one. Returns the job's index."""
        self.jobs.append(job := Job())
        self._worker.submit(self._run, job, uploads)
        return len(self.jobs) - 1

    def _run(self, job: Job, uploads: Sequence[Upload]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            files = {
                Path(folder, f"{number}.upload{upload.name.suffix.lower()}"): upload
                for number, upload in enumerate(uploads)
            }

            def named(message: object) -> str:
                text = str(message)
                for path, upload in files.items():
                    text = text.replace(str(path), upload.name.name)
                return text

            def report(page: object) -> None:
                job.progress = f"Reading {named(page)}"
                if job.is_cancelled:
                    raise CancelledError

            first = uploads[0].name
            try:
                for path, upload in files.items():
                    if path.suffix not in (
                        *PAGE_SUFFIXES,
                        *(() if uploads[1:] else SCORE_SUFFIXES),
                    ):
                        raise InputError(f"{path} is not a scan, photo, PDF, MusicXML or MIDI file")
                    path.write_bytes(upload.data)
                report(first.name)
                is_scan = path.suffix in PAGE_SUFFIXES
                result = recognize(*files, progress=report) if is_scan else None
                score = result.score if result else read(path)
                reading = {
                    "notices": list(map(named, score.notices)),
                    "measures": _places(result) if result else [],
                }
                report(first.name)
                job.piece = self._store.add_piece(
                    score.title or first.stem,
                    write_musicxml(score),
                    reading,
                    result.sheets if result else (),
                )
            except CancelledError:
                job.error = "Cancelled."
            except XunpuError as error:
                job.error = named(error)
            except Exception:
                logging.getLogger(__name__).exception("importing failed")
                job.error = f"Xunpu failed on {first.name}. The terminal shows why."


def _places(result: Recognition) -> list[Json]:
    """For each measure: its page and box, its doubt, and its notes' places."""
    doubts, places = defaultdict(list), []
    for doubt in result.doubts:
        doubts[doubt.measure].append(doubt.reason)
    for position, measure in enumerate(result.score.measures, 1):
        node = result.graph.get(measure.id.split("+")[0])
        assert node
        notes = [
            {
                "part": n.part,
                "staff": n.staff,
                "onset": float(n.onset),
                "line": n.pitch.diatonic if n.pitch else None,
                "box": symbol.box,
            }
            for n in measure.notes
            if (symbol := symbol_of(result.graph, n))
        ]
        places.append(
            {
                "page": node.page,
                "box": node.box,
                "doubt": "; ".join(doubts[position]),
                "notes": notes,
            }
        )
    return places
