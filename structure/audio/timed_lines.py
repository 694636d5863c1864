"""When each line of a song is sung, from LRC, SRT or a table."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from structure.audio.features import FRAMES_A_SECOND
from xunpu import InputError
from xunpu.inference import Array
from xunpu.reporting.tables import read_sheet, read_text

_NEAR = FRAMES_A_SECOND * 3 // 2
_INSIDE_A_LINE = -4  # enough to outweigh any cue from the sound
_USUAL_LINE, _LONGEST_GAP = 4.0, 3  # seconds: of a lone line, and beyond which a gap says no more


class TimedLine(NamedTuple):
    start: float
    end: float | None  # LRC files often give none
    text: str


def read_timed_lines(path: Path) -> list[TimedLine]:
    """A table needs the columns `start` and `text`, and may have `end`."""
    try:
        if reader := {".lrc": _lrc, ".srt": _srt}.get(path.suffix.lower()):
            lines = reader(read_text(path))
        else:
            lines = [
                TimedLine(
                    _seconds(r["start"]), _seconds(r["end"]) if r.get("end") else None, r["text"]
                )
                for r in read_sheet(path, ("start", "text"))
            ]
    except ValueError as error:
        raise InputError(f"in {path}, {error}") from error
    if not lines:
        raise InputError(f"{path} holds no timed lines")
    return sorted(lines, key=lambda line: line.start)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"(\d{1,3}:){0,2}\d{1,5}([.,]\d+)?([eE][+-]?0?\d)?", text):
        raise ValueError(f"{text[:20]!r} is not a time: write it like 83.5 or 1:23.5")
    parts = text.replace(",", ".").split(":")[::-1]
    return sum(float(part) * 60**power for power, part in enumerate(parts))


def _lrc(text: str) -> list[TimedLine]:
    offset = re.search(r"\[offset:\s*([+-]?\d{1,7})\]", text, re.IGNORECASE)
    shift = int(offset[1]) / 1000 if offset else 0  # a positive offset makes the lines earlier
    stamped = sorted(
        (
            _seconds(f"{minutes}:{rest.replace(':', '.')}") - shift,
            re.sub(r"\[.*?\]|<.*?>", "", line).strip(),
        )
        for line in text.split("\n")
        for minutes, rest in re.findall(r"\[(\d+):(\d+(?:[.:]\d+)?)\]", line)
    )
    return [
        TimedLine(start, None if following else end, words)  # a stamp without words ends a line
        for (start, words), (end, following) in zip(stamped, [*stamped[1:], (0, "-")], strict=False)
        if words
    ]


def _srt(text: str) -> list[TimedLine]:
    cues = re.findall(r"([\d:,.]+) *--> *([\d:,.]+).*\n((?:.*\S.*\n?)*)", text)
    return [TimedLine(_seconds(a), _seconds(b), " ".join(words.split())) for a, b, words in cues]


def lyrics_cue(lines: Sequence[TimedLine], novelty: Array) -> Array:
    """Against a boundary inside a line. Its start takes over what the sound has nearby, and gains
    by a longer gap than usual before it.
    """
    cue, starts = np.zeros(len(novelty)), np.array([line.start for line in lines])
    usual = float(np.median(np.diff(starts))) if len(lines) > 1 else _USUAL_LINE
    ends = [
        line.end or min(following, line.start + usual)
        for line, following in zip(lines, [*starts[1:], np.inf], strict=True)
    ]
    gaps = starts - [-np.inf, *ends[:-1]]
    firsts, lasts = (
        np.rint(np.array(t) * FRAMES_A_SECOND).astype(int).clip(0) for t in (starts, ends)
    )
    for first, last in zip(firsts, lasts, strict=True):
        cue[max(first - _NEAR, 0) : last] = _INSIDE_A_LINE
    longer = np.clip(gaps - np.median(gaps[1:] if lines[1:] else 0), 0, _LONGEST_GAP)
    for first, gain in zip(firsts[firsts < len(cue)], longer, strict=False):
        near = novelty[max(first - _NEAR, 0) : first + _NEAR]
        cue[first] = near.max() - novelty[first] + gain
    return cue
