"""What a worker does. Files come and go as bytes, so it needs no disk in common with the client."""

import os
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from cli import places
from cli.batch.jobs import Operation
from cli.sources import read_source
from continuation import accompany, generate_composition, rewrite
from continuation.writing.joining import up_to_last_phrase_end
from graphomr import split_pieces
from structure.analyze import interpret
from structure.audio import segment
from structure.audio.exports import EXPORTS
from structure.model.evidence import gather_evidence
from structure.report.exports import analysis_files
from xunpu import Score, XunpuError
from xunpu.writing import render

_STEM = "result"


@dataclass(frozen=True)
class Outcome:
    outputs: dict[str, bytes] = field(default_factory=dict)  # by what follows the stem in its name
    doubts: str = ""
    notices: str = ""
    error: str = ""
    seconds: float = 0.0


def work(operation: Operation, inputs: list[tuple[str, bytes]]) -> Outcome:
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "in", name) for name, _ in inputs]
        paths[0].parent.mkdir()
        for path, (_, data) in zip(paths, inputs, strict=True):
            path.write_bytes(data)

        def plain(message: str) -> str:
            return message.replace(f"{paths[0].parent}{os.sep}", "")

        try:
            outcome = (
                _segmented(operation, paths[0])
                if operation.verb == "segment"
                else _scored(operation, paths)
            )
        except XunpuError as error:
            outcome = Outcome(error=plain(str(error)))
        return replace(
            outcome, notices=plain(outcome.notices), seconds=time.perf_counter() - started
        )


def _segmented(operation: Operation, path: Path) -> Outcome:
    segments = segment(path).segments
    return Outcome({suffix: EXPORTS[suffix](segments).encode() for suffix in operation.suffixes})


def _scored(operation: Operation, paths: list[Path]) -> Outcome:
    score, result = read_source(*paths)
    pieces = split_pieces(result) if result and operation.verb == "omr" else [score]
    contents: dict[Path, bytes] = {}
    notices = list(score.notices)
    for number, piece in enumerate(pieces, 1):
        stem = paths[0].parent.with_name(_STEM + f"-piece{number}" * (number > 1))
        contents |= _made(
            operation, piece, [stem.with_suffix(suffix) for suffix in operation.suffixes], notices
        )
    doubts = " ".join(dict.fromkeys(doubt.bar for doubt in result.doubts)) if result else ""
    outputs = {path.name.removeprefix(_STEM): data for path, data in contents.items()}
    return Outcome(outputs, doubts, " ".join(dict.fromkeys(notices)))


def _made(
    operation: Operation, score: Score, paths: list[Path], notices: list[str]
) -> dict[Path, bytes]:
    if operation.verb == "analyze":
        evidence = gather_evidence(score)
        return analysis_files(score, interpret(score, evidence), evidence, paths, notices.append)
    if operation.verb == "continue":
        prefix = up_to_last_phrase_end(score) if operation.from_boundary else score
        score = generate_composition(operation.controls, prefix)
    elif operation.verb == "rewrite":
        measures = places.span(score, operation.bars) if operation.bars else places.every(score)
        score = rewrite(operation.controls, score, measures, operation.hand)[0].score
    elif operation.verb == "accompany":
        score = accompany(operation.controls, score, operation.style)[0].score
    notices.extend(score.notices)
    return render(score, paths, notify=notices.append)
