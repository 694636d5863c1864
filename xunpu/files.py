"""Reading inputs, and writing outputs so that a failure leaves nothing behind."""

import csv
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock

from xunpu import limits
from xunpu.errors import InputError, OutputError

Row = dict[str, str]
Content = bytes | Callable[[Path], None]  # or, for what is too large to hold, what writes it
# PDFium must not be called from two threads at once, even for different documents.
pdfium_lock = RLock()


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
    """A draft to write, which takes the place and the permissions of `path` if all goes well."""
    draft = _draft_for(path)
    try:
        if path.exists():
            _take_permissions(draft, path)
        yield draft
        _flush(draft)
        draft.replace(path.resolve())
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_outputs(contents: Mapping[Path, Content]) -> None:
    """Write every file in full before any of them takes its name."""
    with ExitStack() as drafts:
        for path, content in contents.items():
            draft = drafts.enter_context(replacing(path))
            if isinstance(content, bytes):
                draft.write_bytes(content)
            else:
                content(draft)
            _flush(draft)  # a full disk may say so only now


def as_bytes(content: Content) -> bytes:
    if isinstance(content, bytes):
        return content
    with TemporaryDirectory() as folder:
        write_outputs({(path := Path(folder, "content")): content})
        return path.read_bytes()


def _take_permissions(draft: Path, path: Path) -> None:
    """Before anything is written, so that a private file's content is never open to others."""
    draft.touch(0o600)
    if hasattr(os, "chown"):  # Windows has none
        old = path.stat()
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(draft, owner, group)
    shutil.copystat(path, draft)


def _flush(draft: Path) -> None:
    """Or a power cut after the rename could leave an empty file in place of the old one."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())


def _draft_for(path: Path) -> Path:
    return path.resolve().with_name(f".{uuid.uuid4().hex}.part")
