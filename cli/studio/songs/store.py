"""The studio's recordings and song texts, in the same file as its pieces."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import PurePosixPath

from cli.studio.database import ConflictError, Database, Json
from structure.lyrics import Text


class SongStore:
    """What the program found and what a person made of it are separate columns."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add_recording(
        self, name: str, digest: str, sound: bytes, peaks: list[float], segments: list[Json]
    ) -> tuple[str, bool]:
        """The name that it is kept under, and whether it is new.

        The same file again renews its automatic segments alone.
        """
        with self._database.transaction() as database:
            query = "UPDATE recordings SET automatic = ? WHERE digest = ? RETURNING name"
            if known := database.execute(query, (json.dumps(segments), digest)).fetchall():
                return known[0]["name"], False
            taken = {row["name"] for row in database.execute("SELECT name FROM recordings")}
            name = next(own for own in _numbered(name) if own not in taken)
            database.execute(
                "INSERT INTO recordings (name, digest, peaks, automatic, sound) "
                "VALUES (?, ?, ?, ?, ?)",
                (name, digest, json.dumps(peaks), json.dumps(segments), sound),
            )
        return name, True

    def recordings(self) -> list[Json]:
        query = "SELECT id, name, automatic, review, is_reviewed FROM recordings ORDER BY name, id"
        return [_parsed(row, "automatic", "review") for row in self._database.all(query)]

    def recording(self, recording: int) -> Json:
        columns = "id, name, peaks, automatic, review, is_reviewed, revision"
        row = self._database.one(f"SELECT {columns} FROM recordings WHERE id = ?", recording)
        return _parsed(row, "peaks", "automatic", "review")

    def sound(self, recording: int) -> bytes:
        return self._database.one("SELECT sound FROM recordings WHERE id = ?", recording)["sound"]

    def review(self, recording: int, revisions: range, segments: list[Json], is_done: bool) -> None:
        """If it is at one of these revisions. It is then at the next after them."""
        if not self._database.all(
            "UPDATE recordings SET review = ?1, is_reviewed = ?2, revision = ?5 "
            "WHERE id = ?3 AND revision >= ?4 AND revision < ?5 RETURNING id",
            *(json.dumps(segments), is_done, recording, revisions.start, revisions.stop),
        ):
            raise ConflictError(
                "This recording was changed in another tab, so your change was not made."
            )

    def add_texts(self, source: str, texts: Sequence[Text]) -> tuple[str, bool]:
        """The name that they are kept under, and whether they are new."""
        with self._database.transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            for name in _numbered(source):
                # The one text of a .txt file has the file's name for its id.
                rows = [(name, name if t.id == source else t.id, t.text, t.title) for t in texts]
                query = "SELECT * FROM texts WHERE source = ? ORDER BY rowid"
                there = list(map(tuple, database.execute(query, (name,))))
                if there in ([], rows):
                    break
            if not there:
                database.executemany("INSERT INTO texts VALUES (?, ?, ?, ?)", rows)
        return name, not there

    def sources(self) -> list[Json]:
        return self._database.all("SELECT source, count(*) AS texts FROM texts GROUP BY source")

    def texts(self) -> tuple[tuple[str, Text], ...]:
        """Each with the name of its file."""
        rows = self._database.all("SELECT * FROM texts ORDER BY rowid")
        return tuple((row.pop("source"), Text(**row)) for row in rows)


def _numbered(name: str) -> Iterator[str]:
    """The name, and then those for other files that have it: "song (2).mp3" and so on."""
    suffix = PurePosixPath(name).suffix
    return chain([name], (f"{name.removesuffix(suffix)} ({n}){suffix}" for n in count(2)))


def _parsed(row: Json, *columns: str) -> Json:
    return row | {column: json.loads(row[column]) for column in columns}
