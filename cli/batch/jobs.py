"""What a batch is to do, to which files, and under which names."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from cli.sources import PAGE_SUFFIXES
from continuation import Controls
from structure.audio.exports import EXPORTS
from structure.report.exports import ANALYSIS_SUFFIXES
from xunpu import InputError, OptionError
from xunpu.audio.recording import RECORDING_SUFFIXES
from xunpu.files import read_input
from xunpu.reading import SCORE_SUFFIXES
from xunpu.writing import OUTPUT_SUFFIXES

_USUAL = {
    "omr": ".musicxml",
    "analyze": ".json",
    "continue": ".musicxml",
    "rewrite": ".musicxml",
    "accompany": ".musicxml",
    "render": ".pdf",
    "segment": ".json",
}
_WRITES = {"analyze": ANALYSIS_SUFFIXES, "segment": tuple(EXPORTS)}
_READS = {"omr": PAGE_SUFFIXES, "segment": RECORDING_SUFFIXES}


@dataclass(frozen=True)
class Operation:
    verb: str
    suffixes: tuple[str, ...]
    controls: Controls
    from_boundary: bool = False
    bars: str = ""  # the printed ones to rewrite; else all
    hand: Literal["left", "right"] | None = None
    style: Literal["piano", "choir"] = "piano"

    @classmethod
    def checked(
        cls, verb: str, formats: Sequence[str], controls: Controls, **rest: Any
    ) -> "Operation":
        suffixes = ["." + name.lower().lstrip(".") for name in formats] or [_USUAL[verb]]
        allowed = _WRITES.get(verb, OUTPUT_SUFFIXES)
        if set(suffixes) - set(allowed):
            raise OptionError(f"{verb} can write {' '.join(allowed)}")
        suffixes += [".json"] * (verb == "analyze")  # the corpus tables are made from these
        return cls(verb, tuple(dict.fromkeys(suffixes)), controls, **rest)


@dataclass(frozen=True, slots=True)
class Job:
    name: str  # its place in the tree of inputs
    source: Path  # the file, or the folder of its pages
    files: tuple[Path, ...]
    stem: str  # that its outputs should have, within the output folder

    def read(self) -> list[tuple[str, bytes]]:
        return [(path.name, read_input(path)) for path in self.files]


def find_jobs(
    operation: Operation, inputs: Sequence[Path], output: Path, per_folder: bool
) -> list[Job]:
    """Hidden files are passed over, and so is the output folder."""
    wanted = _READS.get(operation.verb, (*PAGE_SUFFIXES, *SCORE_SUFFIXES))
    inputs, output = [Path(os.path.abspath(path)) for path in inputs], output.resolve()  # noqa: PTH100
    folders = [path if path.is_dir() else path.parent for path in inputs]
    if any(path.is_dir() and path.resolve() == output for path in inputs):
        raise OptionError("the output folder must not be an input folder")
    root = Path(os.path.commonpath(folders))
    files = {path for path in inputs if not path.is_dir()} | {
        path
        for folder in inputs
        for path in folder.rglob("*")
        if path.suffix.lower() in wanted and not path.is_dir()
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        if folder.resolve().is_relative_to(output)
        or not path.parent.resolve().is_relative_to(output)
    }
    if not files:
        raise InputError(f"nothing that {operation.verb} can read was found")
    groups = defaultdict(list)
    for path in sorted(files, key=_in_natural_order):
        is_page = per_folder and path.suffix.lower() != ".pdf"
        groups[path.parent if is_page else path].append(path)
    names = {
        group: (group.relative_to(root) if group != root else Path(root.name)) for group in groups
    }
    stems = {
        group: name if group.is_dir() else name.with_suffix("") for group, name in names.items()
    }
    # Where a.png and a.jpg meet, each keeps its extension. Some disks ignore case.
    uses = Counter(
        path.as_posix().casefold() for group in groups for path in {names[group], stems[group]}
    )
    return [
        Job(
            name.as_posix(),
            group.resolve(),
            tuple(groups[group]),
            (stems[group] if uses[stems[group].as_posix().casefold()] == 1 else name).as_posix(),
        )
        for group, name in names.items()
    ]


def _in_natural_order(path: Path) -> list[str]:
    """So that page 2 comes before page 10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(12), part) for part in path.parts]
