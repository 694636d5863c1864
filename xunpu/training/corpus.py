"""Caching what is prepared from training files."""

import hashlib
import multiprocessing
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import numpy as np

from xunpu.errors import OptionError, XunpuError
from xunpu.inference import Array
from xunpu.training.provenance import is_current, stamp

Arrays = dict[str, Array]
Report = Callable[[str], None]


def prepare_each(
    jobs: Sequence[tuple[str, Any]], prepare: Callable[[Any], Arrays], folder: Path, report: Report
) -> None:
    """Save `prepare(job)` for each named job that has not been tried yet by today's code.

    Each job gets a process of its own, because Verovio aborts on a few files in any large corpus.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if not is_current(folder):
        for outdated in (*folder.glob("*.npz"), *folder.glob("*.failed")):
            outdated.unlink()
        stamp(folder, prepare.__module__)
    running: dict[Any, multiprocessing.Process] = {}
    for count, (name, job) in enumerate(jobs):
        path = folder / f"{hashlib.sha1(name.encode()).hexdigest()[:16]}.npz"
        if path.exists() or path.with_suffix(".failed").exists():
            continue
        if len(running) >= (os.cpu_count() or 1):
            for sentinel in wait(list(running)):
                running.pop(sentinel).join()
        process = multiprocessing.Process(target=_prepare_one, args=(prepare, job, name, path))
        process.start()
        running[process.sentinel] = process
        if count % 100 == 0:
            report(f"preparing {folder.name}: {count} of {len(jobs)}")
    for process in running.values():
        process.join()
    failures = len(list(folder.glob("*.failed")))
    report(f"prepared {folder.name}; {failures} inputs were unusable (see {folder}/*.failed)")


def _prepare_one(prepare: Callable[[Any], Arrays], job: Any, name: str, path: Path) -> None:
    failed = path.with_suffix(".failed")
    failed.write_text(name)
    try:
        arrays = prepare(job)
    except XunpuError as error:
        failed.write_text(f"{name}: {error}")
        return
    except KeyboardInterrupt:
        failed.unlink()
        return
    with failed.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
    failed.replace(path)


def prepared_files(folder: Path) -> list[Path]:
    if any(folder.glob("*.npz")) and not is_current(folder):
        raise OptionError(f"{folder} was prepared by code that has changed since: give --data")
    return sorted(folder.glob("*.npz"))


def load_prepared(folder: Path) -> Iterator[Arrays]:
    for path in prepared_files(folder):
        with np.load(path) as arrays:
            yield dict(arrays)


def stored_together(pieces: Sequence[Arrays]) -> Arrays:
    """For one file, with the arrays named "piece/name"."""
    return {f"{index}/{name}": x for index, own in enumerate(pieces) for name, x in own.items()}


def load_prepared_pieces(folder: Path) -> Iterator[Arrays]:
    """Of files that hold several pieces each, with their arrays named "piece/name"."""
    for arrays in load_prepared(folder):
        pieces: dict[str, Arrays] = defaultdict(dict)
        for path, values in arrays.items():
            piece, name = path.split("/")
            pieces[piece][name] = values
        yield from pieces.values()
