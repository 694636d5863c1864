"""Reading inputs, and writing outputs so that a failure leaves nothing behind."""

import csv
import os
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from xunpu.errors import InputError, OutputError

Row = dict[str, str]


def read_input(path: Path) -> bytes:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not data:
        raise InputError(f"{path} is empty")
    return data


def read_table(path: Path) -> list[Row]:
    """A corpus's table: tab-separated, with a header and no quoting."""
    lines = read_input(path).decode("utf-8-sig", errors="replace").split("\n")
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise `OutputError` unless `path` can be written without replacing one of `inputs`."""
    try:
        if path.is_dir():
            raise OutputError(f"cannot write {path}: it is a folder")
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise OutputError(f"cannot write {path}: it is the input")
        if path.exists() and not os.access(path, os.W_OK):
            raise OutputError(f"cannot write {path}: it is read-only")
        draft = _draft_for(path)
        draft.touch()
        draft.unlink()
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error


def write_outputs(contents: Mapping[Path, bytes]) -> None:
    """Write every file in full before any of them takes its name."""
    drafts = {path: _draft_for(path) for path in contents}
    try:
        for path, draft in drafts.items():
            draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()


def _draft_for(path: Path) -> Path:
    return path.resolve().with_name(f".{uuid.uuid4().hex}.part")
