"""The studio's recordings and song texts, in the same file as its pieces."""

import json
from collections.abc import Sequence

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

    def review(self, recording: int, revision: int, segments: list[Json], is_done: bool) -> None:
        if not self._database.all(
            "UPDATE recordings SET review = ?, is_reviewed = ?, revision = revision + 1 "
            "WHERE id = ? AND revision = ? RETURNING id",
            *(json.dumps(segments), is_done, recording, revision),
        ):
            raise ConflictError(
                "This recording was changed in another tab, so your change was not made."
            )

    def delete_recording(self, recording: int) -> None:
        self._database.all("DELETE FROM recordings WHERE id = ?", recording)

    def put_texts(self, source: str, texts: Sequence[Text]) -> None:
        """In place of those that came from a file of the same name."""
        with self._database.transaction() as database:
            database.execute("DELETE FROM texts WHERE source = ?", (source,))
            rows = [(source, text.id, text.text, text.title) for text in texts]
            database.executemany("INSERT INTO texts VALUES (?, ?, ?, ?)", rows)

    def sources(self) -> list[Json]:
        return self._database.all("SELECT source, count(*) AS texts FROM texts GROUP BY source")

    def texts(self) -> list[Text]:
        return [Text(**row) for row in self._database.all("SELECT id, text, title FROM texts")]


def _parsed(row: Json, *columns: str) -> Json:
    return row | {column: json.loads(row[column]) for column in columns}
