"""A run's place in the output folder: what is done already, and names that replace nothing."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from importlib.metadata import version
from itertools import count
from pathlib import Path

from cli.batch.first_version import earlier_entries
from cli.batch.jobs import Job, Operation
from cli.batch.ledger import Entry, JobIdentity, Ledger, digest, file_digest
from cli.batch.work import Outcome
from xunpu import XunpuError
from xunpu.files import write_outputs


def content_of(inputs: Sequence[tuple[str, bytes]]) -> str:
    return digest(data for _, data in inputs)


class Results:
    def __init__(self, operation: Operation, jobs: Sequence[Job], ledger: Ledger) -> None:
        self._operation, self._ledger, self._folder = operation, ledger, ledger.folder.resolve()
        self._settings = repr((version("xunpu"), astuple(operation))).encode()
        self._inputs = {_identity(path) for job in jobs for path in job.files} - {None}
        self._adopt_first_version(jobs)
        self._adopt_moved(jobs)
        self._labels = self._distinct_labels(jobs)
        # Each job's first files are named now, so that no further page of another takes the name.
        self._reserved: dict[str, JobIdentity] = {}
        self._stems = {job: self._reserve(job) for job in jobs}

    def key_of(self, job: Job) -> JobIdentity:
        is_same_drive = job.source.drive == self._folder.drive
        source = os.path.relpath(job.source, self._folder) if is_same_drive else job.source
        return JobIdentity(self._operation.verb, Path(source).as_posix())

    def entry(self, job: Job, status: str, message: str = "") -> Entry:
        return Entry(self.key_of(job), self._labels[job], status, message=message)

    def finished(self, job: Job, content: str) -> Entry | None:
        entry = self._ledger.entries.get(self.key_of(job))
        if not entry or entry.fingerprint != self._fingerprint(content):
            return None
        is_there = (
            (self._folder / name).exists() and self._ledger.maker_of(name) == entry.key
            for name in entry.outputs
        )
        return entry if all(is_there) else None

    def deliver(self, job: Job, content: str, outcome: Outcome) -> Entry:
        """Write the outputs, but for those that exist and are not as we left them."""
        stem, further = self._stems[job], outcome.outputs.keys() - self._operation.suffixes
        further_stem = self._free_stem(job, further, stem, stem + job.source.suffix)
        contents = {
            (further_stem if ending in further else stem) + ending: data
            for ending, data in outcome.outputs.items()
        }
        digests = {name: digest([data]) for name, data in contents.items()}
        edited = [
            name
            for name in contents
            if self._ledger.is_edited(name) and file_digest(self._folder / name) != digests[name]
        ]
        (self._folder / stem).parent.mkdir(parents=True, exist_ok=True)
        write_outputs({self._folder / n: data for n, data in contents.items() if n not in edited})
        self._remove_surplus_pages(job, contents)
        return replace(
            self.entry(job, "kept your edit" if edited else "done", outcome.notices),
            outputs=digests,
            content=content,
            fingerprint="" if edited else self._fingerprint(content),
            doubts=outcome.doubts,
            seconds=round(outcome.seconds, 2),
        )

    def _remove_surplus_pages(self, job: Job, written: Collection[str]) -> None:
        """Those of a score that has become shorter, unless the user has changed them."""
        key = self.key_of(job)
        for name in self._ledger.outputs_of(key):
            first_page = re.sub(r"-\d+(?=\.png$)", "", name)
            if name in written or first_page not in written:
                continue
            is_ours = self._ledger.maker_of(name) == key and not self._ledger.is_edited(name)
            if is_ours and _identity(self._folder / name) not in self._inputs:
                (self._folder / name).unlink()

    def _fingerprint(self, content: str) -> str:
        return digest([self._settings, content.encode()])

    def _adopt_first_version(self, jobs: Sequence[Job]) -> None:
        new = [job for job in jobs if self.key_of(job) not in self._ledger.entries]
        for job, entry, is_unchanged in earlier_entries(self._operation, new, self._ledger):
            content = content_of(job.read()) if is_unchanged else ""
            known = replace(entry, key=self.key_of(job), was=entry.key, content=content)
            self._ledger.add(replace(known, fingerprint=content and self._fingerprint(content)))

    def _adopt_moved(self, jobs: Sequence[Job]) -> None:
        """A file of the same name and content as one that is gone is that one."""
        gone = defaultdict(list)
        for key, entry in self._ledger.entries.items():
            if key.verb == self._operation.verb and not (self._folder / key.source).exists():
                gone[Path(key.source).name, entry.content].append(entry)
        names = {name for name, _ in gone}
        for job in jobs:
            if job.source.name in names and self.key_of(job) not in self._ledger.entries:
                with suppress(XunpuError):  # it fails when its turn comes
                    if same := gone.get((job.source.name, content_of(job.read()))):
                        entry = same.pop(0)
                        self._ledger.add(replace(entry, key=self.key_of(job), was=entry.key))

    def _distinct_labels(self, jobs: Sequence[Job]) -> dict[Job, str]:
        """A name that another file has in the tables gets as many of its folders as it takes."""
        sources = {entry.input: key.source for key, entry in self._ledger.entries.items()}
        labels = {}
        for job in jobs:
            key, parts = self.key_of(job), job.source.parts
            known = self._ledger.entries.get(key)
            longer = (
                Path(*parts[-n:]).as_posix() for n in range(job.name.count("/") + 2, len(parts))
            )
            choices = [known.input] if known else [job.name, *longer]
            free = (
                label for label in choices if sources.setdefault(label, key.source) == key.source
            )
            labels[job] = next(free, choices[-1])
        return labels

    def _reserve(self, job: Job) -> str:
        key, suffixes = self.key_of(job), self._operation.suffixes
        known = self._ledger.entries.get(key)
        # The shortest name is a first file's. It stays, whatever else is now in the run.
        had = min(known.outputs, key=len) if known and known.outputs else ""
        is_namesake = self._labels[job] != job.name
        tag = job.source.parent.name if is_namesake else self._operation.verb
        wishes = [had.rpartition(".")[0]] * bool(had) + [job.stem, f"{job.stem}-{tag}"]
        stem = self._free_stem(job, suffixes, *wishes)
        self._reserved |= {(stem + suffix).casefold(): key for suffix in suffixes}
        return stem

    def _free_stem(self, job: Job, endings: Collection[str], *wishes: str) -> str:
        """The first under which no file would be an input, or another job's."""
        key = self.key_of(job)

        def stems() -> Iterator[str]:
            yield from wishes
            yield from (f"{wishes[-1]}-{number}" for number in count(2))

        def is_free(name: str) -> bool:
            owners = {self._ledger.maker_of(name), self._reserved.get(name.casefold())}
            return owners <= {None, key} and _identity(self._folder / name) not in self._inputs

        return next(stem for stem in stems() if all(is_free(stem + end) for end in endings))


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
