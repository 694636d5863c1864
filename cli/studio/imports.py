"""Bringing a file into the studio, in the background."""

import logging
import tempfile
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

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


class Importer:
    def __init__(self, store: Store) -> None:
        self._store, self._worker = store, ThreadPoolExecutor(1)
        self.jobs: list[Job] = []

    def start(self, name: str, data: bytes) -> int:
        """Returns the job's index."""
        self.jobs.append(job := Job())
        self._worker.submit(self._run, job, PurePosixPath(name), data)
        return len(self.jobs) - 1

    def _run(self, job: Job, name: PurePosixPath, data: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "upload" + name.suffix.lower())

            def named(message: object) -> str:
                return str(message).replace(str(path), name.name)

            def report(page: str) -> None:
                job.progress = f"Reading {named(page)}"
                if job.is_cancelled:
                    raise CancelledError

            try:
                if path.suffix not in (*PAGE_SUFFIXES, *SCORE_SUFFIXES):
                    raise InputError(
                        f"{name.name} is not a scan, photo, PDF, MusicXML or MIDI file"
                    )
                path.write_bytes(data)
                report(name.name)
                result = recognize(path, progress=report) if path.suffix in PAGE_SUFFIXES else None
                score = result.score if result else read(path)
                reading = {
                    "notices": list(map(named, score.notices)),
                    "measures": _places(result) if result else [],
                }
                report(name.name)
                job.piece = self._store.add_piece(
                    score.title or name.stem,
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
                job.error = f"Xunpu failed on {name.name}. The terminal shows why."


def _places(result: Recognition) -> list[Json]:
    """For each measure: its page and box, its doubt, and its notes' places."""
    doubts, places = {doubt.measure: doubt.reason for doubt in result.doubts}, []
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
            {"page": node.page, "box": node.box, "doubt": doubts.get(position, ""), "notes": notes}
        )
    return places
