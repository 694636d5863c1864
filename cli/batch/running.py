"""Feeding jobs to Dask a few at a time, so that the client's memory does not grow with them."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from distributed import Future, KilledWorker

from cli.batch.cluster import Cluster, open_cluster
from cli.batch.jobs import Job, Operation
from cli.batch.ledger import Entry, Ledger
from cli.batch.results import Results, content_of
from cli.batch.tables import claim_first_version_tables, write_corpus_tables, write_manifest
from cli.batch.work import Outcome, work
from cli.files import say
from xunpu import OutputError, XunpuError

_QUEUED_A_THREAD = 2


def run_batch(
    operation: Operation,
    jobs: Sequence[Job],
    folder: Path,
    workers: int | None,
    scheduler: str | None,
) -> int:
    """Returns how many jobs failed. The tables are written also after Ctrl-C."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        claim_first_version_tables(ledger := Ledger(folder))
        batch = _Batch(operation, jobs, ledger)
        try:
            with open_cluster(min(workers or os.cpu_count() or 1, len(jobs)), scheduler) as cluster:
                batch.run(cluster)
        finally:
            entries = batch.entries()
            manifest = write_manifest(ledger, {entry.key: entry for entry in entries})
            if operation.verb == "analyze":
                write_corpus_tables(ledger)
    except OSError as error:
        raise OutputError(f"cannot write in {folder}: {error.strerror}") from error
    counts = Counter(entry.status for entry in entries)
    say(", ".join(f"{count} {status}" for status, count in counts.items()) + f". See {manifest}")
    return counts["failed"]


class _Batch:
    def __init__(self, operation: Operation, jobs: Sequence[Job], ledger: Ledger) -> None:
        self._operation, self._jobs, self._ledger = operation, jobs, ledger
        self._results = Results(operation, jobs, ledger)
        self._reached: dict[Job, Entry] = {}

    def entries(self) -> list[Entry]:
        return [
            self._reached.get(job) or self._results.entry(job, "not reached") for job in self._jobs
        ]

    def run(self, cluster: Cluster) -> None:
        waiting = self._undone()
        running: dict[Future, tuple[Job, str]] = {}
        while True:
            room = _QUEUED_A_THREAD * max(cluster.threads(), 1) - len(running)
            for job, content, inputs in islice(waiting, max(room, 0)):
                running[cluster.start(work, self._operation, inputs)] = job, content
            if not running:
                return
            for future, result in cluster.finished(running):
                self._collect(result, *running.pop(future))

    def _undone(self) -> Iterator[tuple[Job, str, list[tuple[str, bytes]]]]:
        for job in self._jobs:
            try:
                inputs = job.read()
            except XunpuError as error:
                self._fail(job, str(error))
                continue
            if entry := self._results.finished(job, content := content_of(inputs)):
                self._reached[job] = replace(entry, status="unchanged")
            else:
                yield job, content, inputs

    def _collect(self, result: Outcome | BaseException, job: Job, content: str) -> None:
        if isinstance(result, KilledWorker):
            self._fail(job, "it ended every worker that tried it")
        elif isinstance(result, BaseException):  # a fault of ours must not cost the other files
            self._fail(job, f"Xunpu failed on it: {result!r}")
        elif result.error:
            self._fail(job, result.error)
        else:
            try:
                self._note(job, self._results.deliver(job, content, result))
            except (XunpuError, OSError) as error:
                self._fail(job, str(error))

    def _fail(self, job: Job, reason: str) -> None:
        self._note(job, self._results.entry(job, "failed", reason), f": {reason}")

    def _note(self, job: Job, entry: Entry, detail: str = "") -> None:
        self._ledger.add(entry)
        self._reached[job] = entry
        say(f"[{len(self._reached)}/{len(self._jobs)}] {entry.input}: {entry.status}{detail}")
