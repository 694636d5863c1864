"""The studio's one SQLite file. A call that has returned is on the disk."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from xunpu import OutputError, XunpuError

Json = dict[str, Any]
# A file of version n has had the first n of these. Add to the list, and never change an entry.
MIGRATIONS = (
    """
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
""",
    """
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, digest TEXT NOT NULL UNIQUE,
    automatic TEXT NOT NULL, review TEXT NOT NULL DEFAULT 'null',
    is_reviewed INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0,
    peaks TEXT NOT NULL, sound BLOB NOT NULL);
CREATE TABLE texts (
    source TEXT NOT NULL, id TEXT NOT NULL, text TEXT NOT NULL, title TEXT NOT NULL);
""",
    """
ALTER TABLE edits ADD COLUMN musicxml BLOB;
ALTER TABLE edits ADD COLUMN reading TEXT NOT NULL DEFAULT 'null';
UPDATE edits SET (musicxml, edit) = (
    SELECT takes.musicxml, json_object(
        'kind', 'accepted', 'take', id, 'first', kept, 'removed', NULL, 'is_migrated', 1)
    FROM takes WHERE id = json_extract(edit, '$.take'))
WHERE json_extract(edit, '$.kind') = 'accept';
ALTER TABLE takes ADD COLUMN placement TEXT NOT NULL DEFAULT '';
UPDATE takes SET placement = json_object(
    'version', 1, 'after', CAST(kept AS TEXT), 'position', kept, 'context', kept);
ALTER TABLE takes DROP COLUMN kept;
ALTER TABLE pieces ADD COLUMN corrected_title TEXT;
UPDATE pieces SET reading = json_set(reading, '$.notices', (
    SELECT json_group_array(json_object(
        'topic', CASE WHEN value LIKE '% --meter sets another.' THEN 'unread metre'
            WHEN value LIKE '% --pickup correct this.' THEN 'found beats' END,
        'finding', replace(replace(value, ' --meter sets another.', ''),
            ' --meter, --tempo and --pickup correct this.', '')))
    FROM json_each(reading, '$.notices')))
WHERE json_array_length(reading, '$.notices');
UPDATE recordings SET name = recordings.name || ' (' || namesakes.place || ')'
FROM (SELECT id, row_number() OVER (PARTITION BY name ORDER BY id) AS place FROM recordings)
    AS namesakes
WHERE namesakes.id = recordings.id AND namesakes.place > 1;
""",
)


class MissingError(XunpuError):
    """There is no such piece, page, take or recording."""


class ConflictError(XunpuError):
    """It has changed since the page last saw it."""


class Database:
    def __init__(self, home: Path) -> None:
        self._path = home / "studio.sqlite3"
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"cannot use {home}: {error.strerror}") from error
        with self.transaction() as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                raise OutputError(f"{self._path} is from a later Xunpu, which is needed to open it")
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                database.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=20)) as database, database:
                database.row_factory = sqlite3.Row
                database.execute("PRAGMA foreign_keys = ON")
                yield database
        except sqlite3.Error as error:
            raise OutputError(f"cannot use {self._path}: {error}") from error

    def all(self, query: str, *values: object) -> list[Json]:
        with self.transaction() as database:
            return [dict(row) for row in database.execute(query, values)]

    def one(self, query: str, *values: object) -> Json:
        if not (rows := self.all(query, *values)):
            raise MissingError("That is no longer in the studio.")
        return rows[0]
