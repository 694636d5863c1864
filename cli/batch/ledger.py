"""The record of what every run into a folder made: one line of JSON for each job or table."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from xunpu import OutputError

VERSION = 2


class JobIdentity(NamedTuple):
    """What makes two jobs the same one."""

    verb: str
    source: str  # the input's path from the output folder, so that both may move together


@dataclass(frozen=True, slots=True)
class Entry:
    key: JobIdentity
    input: str  # its name in the tables
    status: str
    outputs: dict[str, str] = field(default_factory=dict)  # each one's digest, by its name
    content: str = ""  # a digest of the input
    fingerprint: str = ""  # of that and the settings; empty if it has to be done again
    doubts: str = ""
    seconds: float | None = None
    message: str = ""
    was: JobIdentity | None = None  # its key before the input moved, or in the first version

    @property
    def is_of_first_version(self) -> bool:
        return self.key.verb.startswith(".")


def first_version_key(name: str, outputs: Iterable[str]) -> JobIdentity:
    """That version noted neither verb nor path, so the formats and the name stand for them."""
    return JobIdentity("".join(sorted({PurePosixPath(output).suffix for output in outputs})), name)


def digest(parts: Iterable[bytes]) -> str:
    digests = b"".join(hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(digests).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """As `digest` of its bytes, without holding them."""
    with path.open("rb") as file:
        return hashlib.sha256(hashlib.file_digest(file, "sha256").digest()).hexdigest()[:32]


class Ledger:
    """Lines are added as jobs finish, and the latest for each job counts."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / ".xunpu-batch.jsonl"
        self.entries: dict[JobIdentity, Entry] = {}
        self.first_version: list[Entry] = []  # all of its lines, outdated ones too
        self.has_tables = False
        # Each job's outputs, in order.
        self._made: dict[JobIdentity, dict[str, None]] = defaultdict(dict)
        # By an output's name in lower case, as some disks see it.
        self._makers: dict[str, JobIdentity] = {}
        self._ours: set[tuple[str, str]] = set()  # every file ever written, with its digest
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError):  # a kill may cut a line off, and a power cut garble it
                self._read(json.loads(line))

    def _read(self, line: dict[str, Any]) -> None:
        version = line.pop("version")
        if version > VERSION:
            raise OutputError(f"{self.folder} was written by a later Xunpu")
        if version == 1:
            self.first_version.append(
                Entry(first_version_key(line["input"], line["outputs"]), **line)
            )
            self._remember(self.first_version[-1])
        elif "table" in line:
            self.has_tables = True
            self._ours.add((line["table"], line["digest"]))
        else:
            key, was = line.pop("key"), line.pop("was")
            self._remember(Entry(JobIdentity(*key), was=JobIdentity(*was) if was else None, **line))

    def _remember(self, entry: Entry) -> None:
        names = list(entry.outputs)
        if entry.was:
            self.entries.pop(entry.was, None)
            names = [*self._made.pop(entry.was, ()), *names]
        self.entries[entry.key] = entry
        self._made[entry.key] |= dict.fromkeys(names)
        self._makers |= {name.casefold(): entry.key for name in names}
        self._ours |= entry.outputs.items()

    def _append(self, line: dict[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps({"version": VERSION} | line))

    def add(self, entry: Entry) -> None:
        self._append(asdict(entry))
        self._remember(entry)

    def add_table(self, name: str, content_digest: str) -> None:
        if (name, content_digest) not in self._ours:
            self._append({"table": name, "digest": content_digest})
            self._ours.add((name, content_digest))

    def maker_of(self, name: str) -> JobIdentity | None:
        return self._makers.get(name.casefold())

    def outputs_of(self, key: JobIdentity) -> list[str]:
        """Those of all its runs that are still there."""
        return [name for name in self._made.get(key, ()) if (self.folder / name).exists()]

    def is_edited(self, name: str) -> bool:
        """Whether a file is there that we did not write, or not like this."""
        path = self.folder / name
        return path.exists() and (name, file_digest(path)) not in self._ours
