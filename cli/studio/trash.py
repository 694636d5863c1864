"""Deleting from the library, which can be undone for as long as the studio runs."""

import secrets
import sqlite3
from typing import NamedTuple

from cli.studio.database import ConflictError, Database, MissingError

_DELETIONS_KEPT = 20
# What can be deleted -> the tables that hold it, each with the column that names it.
_TABLES = {
    "piece": {"pieces": "id", "sheets": "piece", "edits": "piece", "takes": "piece"},
    "recording": {"recordings": "id"},
    "texts": {"texts": "source"},
}


class _Deleted(NamedTuple):
    kind: str
    name: object
    rows: dict[str, list[sqlite3.Row]]  # by table


class Trash:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._kept: dict[str, _Deleted] = {}  # by ticket

    def delete(self, kind: str, name: object) -> str:
        """Returns the ticket that brings it back."""
        with self._database.transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            rows = {
                table: database.execute(
                    f"SELECT * FROM {table} WHERE {key} = ?", (name,)
                ).fetchall()
                for table, key in _TABLES[kind].items()
            }
            for table, key in _TABLES[kind].items():
                database.execute(f"DELETE FROM {table} WHERE {key} = ?", (name,))
        ticket = secrets.token_hex(8)
        self._kept[ticket] = _Deleted(kind, name, rows)
        for oldest in list(self._kept)[:-_DELETIONS_KEPT]:
            del self._kept[oldest]
        return ticket

    def restore(self, ticket: str) -> None:
        if ticket not in self._kept:
            raise MissingError("That can no longer be brought back.")
        kind, name, rows = self._kept[ticket]
        again = ConflictError("It has been added again since. Delete that one first.")
        with self._database.transaction() as database:
            for table, key in _TABLES[kind].items():
                if database.execute(f"SELECT 1 FROM {table} WHERE {key} = ?", (name,)).fetchone():
                    raise again
                for row in rows[table]:
                    places = ", ".join("?" * len(row))
                    try:
                        database.execute(f"INSERT INTO {table} VALUES ({places})", tuple(row))
                    except sqlite3.IntegrityError as error:
                        raise again from error
        del self._kept[ticket]
