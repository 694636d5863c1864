"""The studio's pieces.

A piece is the MusicXML that was imported and the list of edits made to it, of which the first
`cursor` are in force. Nothing that was imported or composed is ever rewritten.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cli.studio.database import ConflictError, Database, Json

CHANGED_ELSEWHERE = "This piece was changed in another tab. This one has caught up, so try again."


@dataclass(frozen=True)
class Document:
    """What is stored of an import, or with an edit that brings music of its own."""

    musicxml: bytes
    reading: Json = field(default_factory=dict)  # as `State.imported` takes it
    sheets: Mapping[int, bytes] = field(default_factory=dict)  # to store: PNG files, by number


class PieceStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def pieces(self) -> list[Json]:
        return self._database.all(
            "SELECT id, ifnull(corrected_title, title) AS title, changed FROM pieces "
            "ORDER BY changed DESC, id DESC"
        )

    def add_piece(self, title: str, document: Document) -> int:
        query = "INSERT INTO pieces (title, musicxml, reading) VALUES (?, ?, ?) RETURNING id"
        with self._database.transaction() as database:
            values = title, document.musicxml, json.dumps(document.reading)
            piece = database.execute(query, values).fetchone()[0]
            _add_sheets(database, piece, document)
        return piece

    def retitle(self, piece: int, title: str) -> None:
        """For the list. Without a title, it has the one again that it was imported under."""
        self._database.all(
            "UPDATE pieces SET corrected_title = ? WHERE id = ?", title or None, piece
        )

    def original(self, piece: int) -> Document:
        return self._document("pieces WHERE id = ?", piece)

    def document_of_edit(self, piece: int, position: int) -> Document:
        return self._document("edits WHERE piece = ? AND position = ?", piece, position)

    def _document(self, where: str, *values: int) -> Document:
        row = self._database.one(f"SELECT musicxml, reading FROM {where}", *values)
        return Document(row["musicxml"], json.loads(row["reading"]))

    def history(self, piece: int) -> Json:
        """The piece's `title`, `revision`, `cursor` and all its `edits`, as of one moment."""
        ordered = "SELECT edit FROM edits WHERE piece = ?1 ORDER BY position"
        edits = f"SELECT json_group_array(json(edit)) FROM ({ordered})"
        row = self._database.one(
            f"SELECT title, revision, cursor, ({edits}) AS edits FROM pieces WHERE id = ?1", piece
        )
        return row | {"edits": json.loads(row["edits"])}

    def set_cursor(self, piece: int, revision: int, cursor: int) -> None:
        with self._database.transaction() as database:
            _set_cursor(database, piece, revision, cursor)

    def add_edit(
        self, piece: int, revision: int, position: int, edit: Json, document: Document | None = None
    ) -> None:
        """It becomes the last one in force, and those that were undone are forgotten."""
        with self._database.transaction() as database:
            _set_cursor(database, piece, revision, position)
            query = "DELETE FROM edits WHERE piece = ? AND position >= ?"
            database.execute(query, (piece, position))
            musicxml, reading = (document.musicxml, document.reading) if document else (None, None)
            row = piece, position, json.dumps(edit), musicxml, json.dumps(reading)
            database.execute("INSERT INTO edits VALUES (?, ?, ?, ?, ?)", row)
            if document:
                _add_sheets(database, piece, document)

    def sheet_count(self, piece: int) -> int:
        query = "SELECT count(*) AS sheets FROM sheets WHERE piece = ?"
        return self._database.one(query, piece)["sheets"]

    def sheet(self, piece: int, number: int) -> bytes:
        return self._database.one(
            "SELECT png FROM sheets WHERE piece = ? AND number = ?", piece, number
        )["png"]

    def add_takes(self, piece: int, summary: str, takes: Sequence[tuple[bytes, str]]) -> None:
        """A new round. Each take is its MusicXML and its placement."""
        with self._database.transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            count = database.execute(
                "SELECT ifnull(max(round), 0) FROM takes WHERE piece = ?", (piece,)
            ).fetchone()[0]
            rows = [(piece, count + 1, summary, *take) for take in takes]
            database.executemany("INSERT INTO takes VALUES (NULL, ?, ?, ?, ?, ?)", rows)

    def takes(self, piece: int) -> list[Json]:
        return self._database.all(
            "SELECT id, round, summary FROM takes WHERE piece = ? ORDER BY round DESC, id", piece
        )

    def take(self, piece: int, take: int) -> tuple[bytes, str]:
        row = self._database.one(
            "SELECT musicxml, placement FROM takes WHERE piece = ? AND id = ?", piece, take
        )
        return row["musicxml"], row["placement"]


def _set_cursor(database: sqlite3.Connection, piece: int, revision: int, cursor: int) -> None:
    changes = "revision = revision + 1, cursor = ?, changed = CURRENT_TIMESTAMP"
    query = f"UPDATE pieces SET {changes} WHERE id = ? AND revision = ?"
    if not database.execute(query, (cursor, piece, revision)).rowcount:
        raise ConflictError(CHANGED_ELSEWHERE)


def _add_sheets(database: sqlite3.Connection, piece: int, document: Document) -> None:
    rows = [(piece, number, png) for number, png in document.sheets.items()]
    database.executemany("INSERT INTO sheets VALUES (?, ?, ?)", rows)
