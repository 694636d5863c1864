"""Feeding jobs to Dask a few at a time, so that the client's memory does not grow with them."""

import logging
import os
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path

from distributed import Client, Future, KilledWorker, LocalCluster, as_completed

from cli.batch.jobs import Job, Recipe
from cli.batch.ledger import Entry, Ledger, digest
from cli.batch.tables import write_corpus_tables, write_manifest
from cli.batch.work import Outcome, work
from cli.files import say
from xunpu import OutputError, XunpuError
from xunpu.files import read_input

_QUEUED_A_THREAD = 2


@contextmanager
def _client(workers: int, scheduler: str | None) -> Iterator[Client]:
    if scheduler:
        try:
            remote = Client(scheduler, timeout=10)
        except (OSError, ValueError) as error:
            raise XunpuError(f"no Dask scheduler answers at {scheduler}") from error
        with remote:
            yield remote
        return
    quiet = {
        "dashboard_address": None,
        "silence_logs": logging.CRITICAL,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", memory_limit=0, **quiet
        ) as cluster,
        Client(cluster) as local,
    ):
        local.run(_ignore_ctrl_c)
        yield local


def _ignore_ctrl_c() -> None:
    """A terminal sends it to the workers too, each of which would print a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def run_batch(
    recipe: Recipe, jobs: Sequence[Job], folder: Path, workers: int | None, scheduler: str | None
) -> int:
    """Returns how many jobs failed. The manifest is written also after Ctrl-C."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        batch = _Batch(recipe, jobs, Ledger(folder))
    except OSError as error:
        raise OutputError(f"cannot write in {folder}: {error.strerror}") from error
    try:
        with _client(min(workers or os.cpu_count() or 1, len(jobs)), scheduler) as client:
            batch.run(client)
    finally:
        entries = [
            batch.entries.get(job.name, {"input": job.name, "status": "not reached"})
            for job in jobs
        ]
        write_manifest(folder, entries)
    if recipe.verb == "analyze":
        write_corpus_tables(folder, entries)
    counts = Counter(entry["status"] for entry in entries)
    say(
        ", ".join(f"{count} {status}" for status, count in counts.items())
        + f". See {folder / 'manifest.csv'}"
    )
    return counts["failed"]


class _Batch:
    def __init__(self, recipe: Recipe, jobs: Sequence[Job], ledger: Ledger) -> None:
        self._recipe, self._jobs, self._ledger = recipe, jobs, ledger
        self._settings = repr((version("xunpu"), astuple(recipe))).encode()
        self.entries: dict[str, Entry] = {}

    def run(self, client: Client) -> None:
        waiting, finishing = self._undone(), as_completed()
        running: dict[Future, tuple[Job, str]] = {}
        while True:
            room = _QUEUED_A_THREAD * max(sum(client.nthreads().values()), 1) - len(running)
            for _, (job, fingerprint, inputs) in zip(range(room), waiting, strict=False):
                future = client.submit(work, self._recipe, inputs, pure=False)
                running[future] = job, fingerprint
                finishing.add(future)
            if not running:
                return
            future = next(finishing)
            self._collect(future, *running.pop(future))

    def _undone(self) -> Iterator[tuple[Job, str, list[tuple[str, bytes]]]]:
        for job in self._jobs:
            try:
                inputs = [(path.name, read_input(path)) for path in job.files]
            except XunpuError as error:
                self._fail(job, str(error))
                continue
            fingerprint = digest(
                [self._settings, job.stem.encode(errors="replace"), *(data for _, data in inputs)]
            )
            if entry := self._ledger.finished(job, fingerprint):
                self.entries[job.name] = entry | {"status": "unchanged"}
            else:
                yield job, fingerprint, inputs

    def _collect(self, future: Future, job: Job, fingerprint: str) -> None:
        try:
            outcome: Outcome = future.result()
            if outcome.error:
                raise XunpuError(outcome.error)
            self._note(job, self._ledger.deliver(job, fingerprint, outcome))
        except KilledWorker:
            self._fail(job, "it ended every worker that tried it")
        except (XunpuError, OSError) as error:
            self._fail(job, str(error))
        except Exception as error:  # a fault of ours on one file must not cost the others
            self._fail(job, f"Xunpu failed on it: {error!r}")

    def _fail(self, job: Job, reason: str) -> None:
        self._note(job, {"input": job.name, "status": "failed", "message": reason}, f": {reason}")

    def _note(self, job: Job, entry: Entry, detail: str = "") -> None:
        self.entries[job.name] = entry
        say(f"[{len(self.entries)}/{len(self._jobs)}] {job.name}: {entry['status']}{detail}")
