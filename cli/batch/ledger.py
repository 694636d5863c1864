"""What earlier runs made, so that nothing is done twice and nothing of the user's is replaced."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cli.batch.jobs import Job
from cli.batch.work import Outcome
from xunpu import OutputError
from xunpu.files import write_outputs

VERSION = 1
Entry = dict[str, Any]


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[
        :32
    ]


class Ledger:
    """One line of JSON for each finished job, added as it finishes. The latest counts."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / ".xunpu-batch.jsonl"
        self._entries: dict[str, Entry] = {}
        self._ours: set[tuple[str, str]] = set()  # every output ever written, with its digest
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(json.JSONDecodeError):  # a kill may cut the last line off
                self._remember(json.loads(line))

    def _remember(self, entry: Entry) -> None:
        if entry["version"] > VERSION:
            raise OutputError(f"{self._folder} was written by a later Xunpu")
        self._entries[entry["input"]] = entry
        self._ours |= set(entry["outputs"].items())

    def finished(self, job: Job, fingerprint: str) -> Entry | None:
        entry = self._entries.get(job.name)
        is_same = entry and entry["fingerprint"] == fingerprint
        return (
            entry
            if entry
            and is_same
            and all((self._folder / name).exists() for name in entry["outputs"])
            else None
        )

    def deliver(self, job: Job, fingerprint: str, outcome: Outcome) -> Entry:
        """Write the outputs, but for those that exist and are not as we left them."""
        contents = {job.stem + ending: data for ending, data in outcome.outputs.items()}
        digests = {name: digest([data]) for name, data in contents.items()}
        edited = [
            name
            for name in contents
            if (path := self._folder / name).exists()
            if (found := digest([path.read_bytes()])) != digests[name]
            and (name, found) not in self._ours
        ]
        (self._folder / job.stem).parent.mkdir(parents=True, exist_ok=True)
        write_outputs(
            {self._folder / name: data for name, data in contents.items() if name not in edited}
        )
        entry = {
            "version": VERSION,
            "input": job.name,
            "fingerprint": "" if edited else fingerprint,
            "outputs": digests,
        }
        entry |= {
            "status": "kept your edit" if edited else "done",
            "seconds": round(outcome.seconds, 2),
        }
        entry |= {"doubts": outcome.doubts, "message": outcome.notices}
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(entry))
        self._remember(entry)
        return entry
