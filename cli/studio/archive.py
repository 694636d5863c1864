"""The studio's recordings and song texts, in the same file as its pieces."""

import json
from collections.abc import Sequence
from itertools import chain, count
from pathlib import PurePosixPath

from cli.studio.database import ConflictError, Database, Json
from structure.lyrics import Text


class Archive:
    """What the program found and what a person made of it are separate columns."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add_recording(
        self, name: str, digest: str, sound: bytes, peaks: list[float], segments: list[Json]
    ) -> int:
        """The same file again renews its automatic segments alone."""
        return self._database.one(
            "INSERT INTO recordings (name, digest, peaks, automatic, sound) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (digest) DO UPDATE SET automatic = excluded.automatic RETURNING id",
            *(name, digest, json.dumps(peaks), json.dumps(segments), sound),
        )["id"]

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

    def delete_recording(self, recording: int) -> None:
        self._database.all("DELETE FROM recordings WHERE id = ?", recording)

    def add_texts(self, source: str, texts: Sequence[Text]) -> None:
        """Another file of the same name gets a number. The same file again adds nothing."""
        suffix = PurePosixPath(source).suffix
        stem = source.removesuffix(suffix)
        with self._database.transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            for name in chain([source], (f"{stem} ({number}){suffix}" for number in count(2))):
                # The one text of a .txt file has the file's name for its id.
                rows = [(name, name if t.id == source else t.id, t.text, t.title) for t in texts]
                query = "SELECT * FROM texts WHERE source = ? ORDER BY rowid"
                there = list(map(tuple, database.execute(query, (name,))))
                if not there:
                    database.executemany("INSERT INTO texts VALUES (?, ?, ?, ?)", rows)
                if there in ([], rows):
                    return

    def delete_texts(self, source: str) -> None:
        self._database.all("DELETE FROM texts WHERE source = ?", source)

    def sources(self) -> list[Json]:
        return self._database.all("SELECT source, count(*) AS texts FROM texts GROUP BY source")

    def texts(self) -> list[Text]:
        return [Text(**row) for row in self._database.all("SELECT id, text, title FROM texts")]


def _parsed(row: Json, *columns: str) -> Json:
    return row | {column: json.loads(row[column]) for column in columns}
