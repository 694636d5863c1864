"""Reading inputs, and writing outputs so that a failure leaves nothing behind."""

import csv
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from xunpu import limits
from xunpu.errors import InputError, OutputError

Row = dict[str, str]


def read_input(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than {limit // 10**6} MB, which is the limit")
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` if all goes well."""
    draft = _draft_for(path)
    try:
        yield draft
        draft.replace(path.resolve())
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_outputs(contents: Mapping[Path, bytes]) -> None:
    """Write every file in full before any of them takes its name."""
    with ExitStack() as drafts:
        for path, content in contents.items():
            drafts.enter_context(replacing(path)).write_bytes(content)


def _draft_for(path: Path) -> Path:
    return path.resolve().with_name(f".{uuid.uuid4().hex}.part")
