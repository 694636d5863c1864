"""The studio's pieces, in one SQLite file. A call that has returned is on the disk.

A piece is the MusicXML that was imported and the list of edits made to it, of which the first
`cursor` are in force. Nothing that was imported or composed is ever rewritten.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from xunpu import OutputError, XunpuError

VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE pieces (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, musicxml BLOB NOT NULL,
    reading TEXT NOT NULL, revision INTEGER NOT NULL DEFAULT 0, cursor INTEGER NOT NULL DEFAULT 0,
    changed TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
CREATE TABLE sheets (
    piece INTEGER REFERENCES pieces ON DELETE CASCADE, number INTEGER, png BLOB NOT NULL,
    PRIMARY KEY (piece, number));
CREATE TABLE edits (
    piece INTEGER REFERENCES pieces ON DELETE CASCADE, position INTEGER, edit TEXT NOT NULL,
    PRIMARY KEY (piece, position));
CREATE TABLE takes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, piece INTEGER REFERENCES pieces ON DELETE CASCADE,
    round INTEGER NOT NULL, summary TEXT NOT NULL, kept INTEGER NOT NULL, musicxml BLOB NOT NULL);
PRAGMA user_version = {VERSION};
COMMIT;
"""
Json = dict[str, Any]


class MissingError(XunpuError):
    """There is no such piece, page or take."""


class ConflictError(XunpuError):
    """The piece has changed since the page last saw it."""


class Store:
    def __init__(self, home: Path) -> None:
        self._path = home / "studio.sqlite3"
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"cannot use {home}: {error.strerror}") from error
        with self._transaction() as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if not version:
                database.executescript(_SCHEMA)
            elif version > VERSION:
                raise OutputError(f"{self._path} is from a later Xunpu, which is needed to open it")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=20)) as database, database:
                database.row_factory = sqlite3.Row
                database.execute("PRAGMA foreign_keys = ON")
                yield database
        except sqlite3.Error as error:
            raise OutputError(f"cannot use {self._path}: {error}") from error

    def _all(self, query: str, *values: object) -> list[Json]:
        with self._transaction() as database:
            return [dict(row) for row in database.execute(query, values)]

    def _one(self, query: str, *values: object) -> Json:
        if not (rows := self._all(query, *values)):
            raise MissingError("That is no longer in the studio.")
        return rows[0]

    def pieces(self) -> list[Json]:
        return self._all("SELECT id, title, changed FROM pieces ORDER BY changed DESC, id DESC")

    def add_piece(self, title: str, musicxml: bytes, reading: Json, sheets: Sequence[bytes]) -> int:
        with self._transaction() as database:
            query = "INSERT INTO pieces (title, musicxml, reading) VALUES (?, ?, ?) RETURNING id"
            piece = database.execute(query, (title, musicxml, json.dumps(reading))).fetchone()[0]
            database.executemany(
                "INSERT INTO sheets VALUES (?, ?, ?)",
                [(piece, *sheet) for sheet in enumerate(sheets, 1)],
            )
        return piece

    def delete_piece(self, piece: int) -> None:
        self._all("DELETE FROM pieces WHERE id = ?", piece)

    def original(self, piece: int) -> tuple[bytes, Json]:
        row = self._one("SELECT musicxml, reading FROM pieces WHERE id = ?", piece)
        return row["musicxml"], json.loads(row["reading"])

    def history(self, piece: int) -> Json:
        """The piece's `title`, `revision`, `cursor` and all its `edits`, as of one moment."""
        ordered = "SELECT edit FROM edits WHERE piece = ?1 ORDER BY position"
        edits = f"SELECT json_group_array(json(edit)) FROM ({ordered})"
        row = self._one(
            f"SELECT title, revision, cursor, ({edits}) AS edits FROM pieces WHERE id = ?1", piece
        )
        return row | {"edits": json.loads(row["edits"])}

    def move(self, piece: int, revision: int, cursor: int, edit: Json | None = None) -> None:
        """Set the cursor; with an edit, make that the last one in force, and forget the undone."""
        with self._transaction() as database:
            changes = "revision = revision + 1, cursor = ?, changed = CURRENT_TIMESTAMP"
            if not database.execute(
                f"UPDATE pieces SET {changes} WHERE id = ? AND revision = ?",
                (cursor, piece, revision),
            ).rowcount:
                raise ConflictError
            if edit:
                database.execute(
                    "DELETE FROM edits WHERE piece = ? AND position >= ?", (piece, cursor)
                )
                database.execute(
                    "INSERT INTO edits VALUES (?, ?, ?)", (piece, cursor, json.dumps(edit))
                )

    def sheet(self, piece: int, number: int) -> bytes:
        return self._one("SELECT png FROM sheets WHERE piece = ? AND number = ?", piece, number)[
            "png"
        ]

    def add_takes(self, piece: int, summary: str, kept: int, documents: Sequence[bytes]) -> None:
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            count = database.execute(
                "SELECT ifnull(max(round), 0) FROM takes WHERE piece = ?", (piece,)
            ).fetchone()[0]
            rows = [(piece, count + 1, summary, kept, document) for document in documents]
            database.executemany("INSERT INTO takes VALUES (NULL, ?, ?, ?, ?, ?)", rows)

    def takes(self, piece: int) -> list[Json]:
        return self._all(
            "SELECT id, round, summary FROM takes WHERE piece = ? ORDER BY round DESC, id", piece
        )

    def take(self, piece: int, take: int) -> tuple[bytes, int]:
        """Its MusicXML, and how many measures of it were there before."""
        row = self._one("SELECT musicxml, kept FROM takes WHERE piece = ? AND id = ?", piece, take)
        return row["musicxml"], row["kept"]
