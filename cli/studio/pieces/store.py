"""The studio's pieces.

A piece is the MusicXML that was imported and the list of edits made to it, of which the first
`cursor` are in force. Nothing that was imported or composed is ever rewritten.
"""

import json
from collections.abc import Sequence

from cli.studio.database import ConflictError, Database, Json

CHANGED_ELSEWHERE = "This piece was changed in another tab. This one has caught up, so try again."


class PieceStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def pieces(self) -> list[Json]:
        return self._database.all(
            "SELECT id, ifnull(corrected_title, title) AS title, changed FROM pieces "
            "ORDER BY changed DESC, id DESC"
        )

    def add_piece(self, title: str, musicxml: bytes, reading: Json, sheets: Sequence[bytes]) -> int:
        with self._database.transaction() as database:
            query = "INSERT INTO pieces (title, musicxml, reading) VALUES (?, ?, ?) RETURNING id"
            piece = database.execute(query, (title, musicxml, json.dumps(reading))).fetchone()[0]
            database.executemany(
                "INSERT INTO sheets VALUES (?, ?, ?)",
                [(piece, *sheet) for sheet in enumerate(sheets, 1)],
            )
        return piece

    def retitle(self, piece: int, title: str) -> None:
        """For the list. Without a title, it has the one again that it was imported under."""
        self._database.all(
            "UPDATE pieces SET corrected_title = ? WHERE id = ?", title or None, piece
        )

    def original(self, piece: int) -> tuple[bytes, Json]:
        row = self._database.one("SELECT musicxml, reading FROM pieces WHERE id = ?", piece)
        return row["musicxml"], json.loads(row["reading"])

    def history(self, piece: int) -> Json:
        """The piece's `title`, `revision`, `cursor` and all its `edits`, as of one moment."""
        ordered = "SELECT edit FROM edits WHERE piece = ?1 ORDER BY position"
        edits = f"SELECT json_group_array(json(edit)) FROM ({ordered})"
        row = self._database.one(
            f"SELECT title, revision, cursor, ({edits}) AS edits FROM pieces WHERE id = ?1", piece
        )
        return row | {"edits": json.loads(row["edits"])}

    def outcome(self, piece: int, position: int) -> bytes:
        """The piece's MusicXML after the edit there, which accepted a take."""
        query = "SELECT outcome FROM edits WHERE piece = ? AND position = ?"
        return self._database.one(query, piece, position)["outcome"]

    def move(
        self,
        piece: int,
        revision: int,
        cursor: int,
        edit: Json | None = None,
        outcome: bytes | None = None,
    ) -> None:
        """Set the cursor; with an edit, make that the last one in force, and forget the undone."""
        with self._database.transaction() as database:
            changes = "revision = revision + 1, cursor = ?, changed = CURRENT_TIMESTAMP"
            if not database.execute(
                f"UPDATE pieces SET {changes} WHERE id = ? AND revision = ?",
                (cursor, piece, revision),
            ).rowcount:
                raise ConflictError(CHANGED_ELSEWHERE)
            if edit:
                database.execute(
                    "DELETE FROM edits WHERE piece = ? AND position >= ?", (piece, cursor)
                )
                database.execute(
                    "INSERT INTO edits VALUES (?, ?, ?, ?)",
                    (piece, cursor, json.dumps(edit), outcome),
                )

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
