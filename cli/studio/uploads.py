"""Bringing files into the studio, in the background, whatever they hold."""

import logging
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import accumulate, count, pairwise
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Query, Request

from cli.studio.database import Json
from cli.studio.guard import RowId
from cli.studio.wording import explained, sentence
from xunpu import InputError, XunpuError

Shelf = Literal["pieces", "recordings", "lyrics"]
_LONGEST_SUFFIX = 12


@dataclass
class UploadJob:
    id: int
    shelf: Shelf
    name: str
    extends: int | None = None  # the id of the piece that it goes at the end of
    progress: str = "Waiting"
    is_done: bool = False
    is_cancelled: bool = False
    made: int | None = None  # the id of the piece
    remark: str = ""
    error: str = ""


class Added(NamedTuple):
    made: int | None = None
    remark: str = ""


@dataclass(frozen=True)
class Upload:
    """Files that make one thing: a score or its pages, a recording, or some texts."""

    names: dict[Path, str]  # where each file is for now, and the user's name for it
    job: UploadJob

    @property
    def first(self) -> Path:
        return next(iter(self.names))

    def named(self, text: str) -> str:
        """With the user's own names for the files."""
        for path, name in self.names.items():
            text = text.replace(str(path), name)
        return text

    def remark_on(self, kept_as: str, is_new: bool) -> str:
        """What the user should know of the name under which the file is kept."""
        name = self.job.name
        if kept_as == name:
            return "" if is_new else f"{name} was here already."
        if is_new:
            return f"Another {name} was here, so this one is {kept_as}."
        return f"{name} was here already, as {kept_as}."

    def report(self, progress: str) -> None:
        """This is also where a cancelled job stops."""
        self.job.progress = progress
        if self.job.is_cancelled:
            raise CancelledError


Adder = Callable[[Upload], Added]


def _safe_suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if suffix[1:].isalnum() and len(suffix) <= _LONGEST_SUFFIX else ""


def _run(job: UploadJob, add: Adder, files: Sequence[tuple[str, bytes]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        upload = Upload({}, job)
        try:
            for number, (name, data) in enumerate(files):
                path = Path(folder, f"{number}-upload{_safe_suffix(name)}")
                path.write_bytes(data)
                upload.names[path] = name
            upload.report("Reading")
            job.made, job.remark = add(upload)
        except CancelledError:
            pass
        except XunpuError as error:
            job.error = sentence(upload.named(explained(error)))
        except Exception:
            logging.getLogger(__name__).exception("adding a file failed")
            job.error = f"Xunpu failed on {job.name}. The window that started the studio shows why."
    job.is_done = True


def upload_routes(adders: Mapping[Shelf, Adder]) -> APIRouter:
    routes, numbers = APIRouter(prefix="/uploads/{shelf}"), count(1)
    workers = {shelf: ThreadPoolExecutor(1) for shelf in adders}
    jobs: dict[int, UploadJob] = {}

    @routes.post("")
    async def start(
        request: Request,
        shelf: Shelf,
        name: Annotated[list[str], Query()],
        size: Annotated[list[int] | None, Query()] = None,
        extends: RowId | None = None,
    ) -> Json:
        """Several names are the pages of one piece, whose files follow each other in the body."""
        body = await request.body()
        sizes = size or [len(body)]
        if len(sizes) != len(name) or sum(sizes) != len(body) or min(sizes) < 0:
            raise InputError("The files did not arrive whole.")
        contents = (body[start:end] for start, end in pairwise(accumulate(sizes, initial=0)))
        names = [PurePosixPath(own).name for own in name]
        job = UploadJob(next(numbers), shelf, names[0], extends)
        jobs[job.id] = job
        workers[shelf].submit(_run, job, adders[shelf], list(zip(names, contents, strict=True)))
        return asdict(job)

    @routes.get("")
    def progress(shelf: Shelf) -> list[Json]:
        return [asdict(job) for job in list(jobs.values()) if job.shelf == shelf]

    @routes.delete("/{job}")
    def forget(job: RowId) -> None:
        """Once its outcome has been shown; or before that, to cancel it."""
        if found := jobs.pop(job, None):
            found.is_cancelled = True

    return routes
