"""Recognising the jobs and tables of a record of version 1, which said less about them."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from cli.batch.jobs import Job, Operation
from cli.batch.ledger import Entry, Ledger, digest, first_version_key
from xunpu import XunpuError
from xunpu.reporting.tables import inert


def earlier_entries(
    operation: Operation, jobs: Sequence[Job], ledger: Ledger
) -> Iterable[tuple[Job, Entry, bool]]:
    """The jobs that it knew, each with its entry and whether it is unchanged since.

    A name alone may be another folder's, so changed files count only if as many are unchanged.
    """
    formats = ["output" + suffix for suffix in operation.suffixes]
    named = [
        (job, entry, entry.fingerprint == _fingerprint(operation, job))
        for job in jobs
        if (entry := ledger.entries.get(first_version_key(job.name, formats)))
    ]
    unchanged = [(job, entry, True) for job, entry, is_same in named if is_same]
    return named if 2 * len(unchanged) >= len(named) else unchanged


def _fingerprint(operation: Operation, job: Job) -> str | None:
    unsteered = (None, "medium", "same", "same", "same", "closed", None, None, None)
    controls = (operation.controls.bars or 8, *unsteered, operation.controls.seed)
    settings = repr(
        ("0.1.0", (operation.verb, operation.suffixes, controls, operation.from_boundary))
    )
    try:
        contents = [data for _, data in job.read()]
    except XunpuError:
        return None
    return digest([settings.encode(), job.stem.encode(errors="replace"), *contents])


def is_as_written(path: Path, header: Sequence[str], known: Iterable[Sequence[object]]) -> bool:
    """It kept no digest of a table, so one is unedited if it has no row that we would not write."""
    ours = {tuple("" if cell is None else str(inert(cell)) for cell in row) for row in known}
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file)
        return next(rows, None) == list(header) and all(
            tuple(row) in ours or (len(row) == len(header) and row[1] in ("failed", "not reached"))
            for row in rows
        )
