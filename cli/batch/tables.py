"""The manifest and the corpus tables, as CSV that a spreadsheet opens safely."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cli.batch.ledger import Entry
from xunpu import InputError
from xunpu.files import replacing
from xunpu.reporting.tables import write_csv

_MANIFEST = ("input", "status", "outputs", "doubts", "seconds", "message")
# Table -> the analysis's list, and its columns.
_CORPUS = {
    "harmonies": ("harmony", ("measure", "onset", "key", "numeral", "root", "bass", "type")),
    "cadences": ("cadences", ("measure", "onset", "type")),
    "phrases": ("boundaries", ("after", "probability")),
}


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        write_csv(file, header, rows)


def write_manifest(folder: Path, entries: Iterable[Entry]) -> None:
    rows = (entry | {"outputs": "; ".join(entry.get("outputs", ()))} for entry in entries)
    _write(
        folder / "manifest.csv",
        _MANIFEST,
        ([row.get(name, "") for name in _MANIFEST] for row in rows),
    )


def write_corpus_tables(folder: Path, entries: Sequence[Entry]) -> None:
    def rows(field: str, columns: Sequence[str]) -> Iterator[list[object]]:
        for entry in entries:
            for name in (name for name in entry.get("outputs", ()) if name.endswith(".json")):
                try:
                    analysis = json.loads((folder / name).read_bytes())
                    found = [
                        [analysis["bar_numbers"][item[columns[0]] - 1], *(item[c] for c in columns)]
                        for item in analysis[field]
                    ]
                except (ValueError, LookupError, TypeError) as error:
                    raise InputError(f"{folder / name} is no longer an analysis") from error
                yield from ([entry["input"], *row] for row in found)

    for table, (field, columns) in _CORPUS.items():
        _write(folder / f"{table}.csv", ("input", "bar", *columns), rows(field, columns))
