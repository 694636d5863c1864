"""The manifest and the corpus tables of all runs into a folder, as CSV."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from cli.batch.first_version import is_as_written
from cli.batch.ledger import Entry, JobIdentity, Ledger, file_digest
from cli.files import say
from xunpu.files import replacing
from xunpu.reporting.tables import write_csv

_MANIFEST = ("input", "status", "outputs", "doubts", "seconds", "message")
# Table -> the analysis's list, and its columns.
_CORPUS = {
    "harmonies": ("harmony", ("measure", "onset", "key", "numeral", "root", "bass", "type")),
    "cadences": ("cadences", ("measure", "onset", "type")),
    "phrases": ("boundaries", ("after", "probability")),
}
_Rows = Iterable[Sequence[object]]


def write_manifest(ledger: Ledger, run: Mapping[JobIdentity, Entry]) -> Path:
    """Earlier runs keep their rows, for as long as a result or an input that failed is there."""

    def rows() -> _Rows:
        earlier = {key: entry for key, entry in ledger.entries.items() if key not in run}
        for key, entry in (earlier | dict(run)).items():
            outputs = ledger.outputs_of(key)
            has_failed = entry.status == "failed" and (ledger.folder / key.source).exists()
            if outputs or has_failed or key in run:
                yield _manifest_row(entry, outputs)

    return _write(ledger, "manifest", _MANIFEST, rows())


def _manifest_row(entry: Entry, outputs: Iterable[str]) -> Sequence[object]:
    return entry.input, entry.status, "; ".join(outputs), entry.doubts, entry.seconds, entry.message


def claim_first_version_tables(ledger: Ledger) -> None:
    """Note those that are unedited, before a run renews the results by which that is known."""
    entries = ledger.first_version
    if not entries or ledger.has_tables:
        return
    either = (*entries, *(replace(entry, status="unchanged") for entry in entries))
    tables: dict[str, tuple[Sequence[str], _Rows]] = {
        "manifest": (_MANIFEST, (_manifest_row(entry, entry.outputs) for entry in either))
    }
    for table, (_, columns) in _CORPUS.items():
        tables[table] = ("input", "bar", *columns), _corpus_rows(ledger, entries, table, set())
    for table, (header, rows) in tables.items():
        path = ledger.folder / f"{table}.csv"
        if path.exists() and is_as_written(path, header, rows):
            ledger.add_table(path.name, file_digest(path))


def write_corpus_tables(ledger: Ledger) -> None:
    spoilt: set[Path] = set()
    for table, (_, columns) in _CORPUS.items():
        rows = _corpus_rows(ledger, ledger.entries.values(), table, spoilt)
        _write(ledger, table, ("input", "bar", *columns), rows)
    for path in sorted(spoilt):
        say(f"{path} is no longer an analysis, so the tables leave it out.")


def _corpus_rows(
    ledger: Ledger, entries: Iterable[Entry], table: str, spoilt: set[Path]
) -> Iterator[Sequence[object]]:
    field, columns = _CORPUS[table]
    for entry in (e for e in entries if e.key.verb == "analyze" or e.is_of_first_version):
        paths = (ledger.folder / name for name in entry.outputs if name.endswith(".json"))
        for path in filter(Path.exists, paths):
            try:
                analysis = json.loads(path.read_bytes())
                bars = analysis["bar_numbers"]
                yield from [
                    (entry.input, bars[item[columns[0]] - 1], *(item[name] for name in columns))
                    for item in analysis[field]
                ]
            except (ValueError, LookupError, TypeError):
                if not entry.is_of_first_version:  # whose JSON may be a recording's segments
                    spoilt.add(path)


def _write(ledger: Ledger, table: str, header: Sequence[str], rows: _Rows) -> Path:
    """A table that was edited stays as it is, and the new one goes beside it."""
    names = (f"{table}{f'-{number}' * (number > 1)}.csv" for number in count(1))
    path = ledger.folder / next(name for name in names if not ledger.is_edited(name))
    with replacing(path) as draft:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            write_csv(file, header, rows)
        ledger.add_table(path.name, file_digest(draft))
    if path.stem != table:
        say(f"Kept your edits to {table}.csv; the new table is {path}")
    return path
