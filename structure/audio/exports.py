"""Segments as JSON, CSV, Audacity's labels, JAMS, a table to read, and a plot."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from structure.audio.features import FRAMES_A_SECOND
from structure.audio.segmentation import Segment, Segmentation
from xunpu.inference import Array
from xunpu.reporting.drawing import ACCENT, FAINT, FULL_WIDTH, INK, LEFT, SMALL, WIDTH, Drawing
from xunpu.reporting.tables import as_csv

VERSION = 1
COLUMNS = [column.name for column in fields(Segment)]
# The plot's pixels.
_TOP, _MARGINS, _TALL_ROW, _CUE_ROW, _CAPTION = 30, 60, 90, 36, 14
_CAPTION_INDENT, _CAPTION_Y = 3, 10  # from its row's corner
_LINE_TOP, _LINE_OVERHANG = 12, 4  # of a boundary, which runs past the last row
_LETTER_INDENT, _LETTER_Y, _LETTER_SIZE = 4, 24, 15
_TIMES_Y = 18  # below the last row
_MOST_TIMES = 25  # that are printed along it


def as_data(segments: Sequence[Segment]) -> dict[str, Any]:
    return {"version": VERSION, "segments": list(map(asdict, segments))}


def as_row(segment: dict[str, Any]) -> list[object]:
    return [" ".join(segment[name]) if name == "reasons" else segment[name] for name in COLUMNS]


def _jams(segments: Sequence[Segment]) -> str:
    def annotation(namespace: str, value: Callable[[Segment], object]) -> dict[str, Any]:
        rows = [
            {
                "time": s.start,
                "duration": round(s.end - s.start, 3),
                "value": value(s),
                "confidence": s.confidence,
            }
            for s in segments
        ]
        about = {"annotation_tools": "xunpu segment", "data_source": "automatic"}
        return {"namespace": namespace, "annotation_metadata": about, "data": rows}

    annotations = [
        annotation("segment_open", lambda s: s.label),
        annotation("mood_thayer", lambda s: [s.valence, s.arousal]),
    ]
    about = {"duration": segments[-1].end, "jams_version": "0.3.4"}
    return json.dumps({"file_metadata": about, "annotations": annotations}, indent=1)


EXPORTS: dict[str, Callable[[Sequence[Segment]], str]] = {
    ".json": lambda segments: json.dumps(as_data(segments), indent=1),
    ".csv": lambda segments: as_csv(COLUMNS, (as_row(asdict(s)) for s in segments)),
    ".txt": lambda segments: "".join(f"{s.start:.3f}\t{s.end:.3f}\t{s.label}\n" for s in segments),
    ".jams": _jams,
}


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def as_table(segments: Sequence[Segment]) -> str:
    lines = ["   From       To  Label  Valence  Arousal  Sure  Because of"]
    for s in segments:
        why = "inserted: the section was too long" if s.is_inserted else ", ".join(s.reasons[:3])
        lines.append(
            f"{_clock(s.start):>7}  {_clock(s.end):>7}  {s.label:5}  {s.valence:+7.2f}  "
            f"{s.arousal:+7.2f}  {s.confidence:4.0%}  {why}".rstrip()
        )
    return "\n".join([*lines, "Valence and arousal are automatic first guesses."])


def draw_segmentation(result: Segmentation) -> str:
    """The waveform, the novelty and each cue, with the boundaries across them, as SVG."""
    curves = {"waveform": result.peaks, "novelty": result.novelty, **result.cues}
    heights = [_TALL_ROW, _TALL_ROW, *[_CUE_ROW] * len(result.cues)]
    drawing = Drawing(FULL_WIDTH, sum(heights) + _CAPTION * len(heights) + _MARGINS)
    top = _TOP
    for (name, values), height in zip(curves.items(), heights, strict=True):
        drawing.text(LEFT + _CAPTION_INDENT, top + _CAPTION_Y, name, SMALL)
        _draw_curve(drawing, values, top + _CAPTION, height, name == "waveform")
        top += height + _CAPTION
    for s in result.segments:
        x = LEFT + WIDTH * s.start * FRAMES_A_SECOND / len(result.peaks)
        colour = FAINT if s.is_inserted else ACCENT
        drawing.box(x - 0.5, _LINE_TOP, 1, top + _LINE_OVERHANG - _LINE_TOP, colour)
        drawing.text(x + _LETTER_INDENT, _LETTER_Y, s.label, _LETTER_SIZE)
        if s.end - s.start > result.segments[-1].end / _MOST_TIMES:
            drawing.text(x, top + _TIMES_Y, _clock(s.start), SMALL, "middle")
    return drawing.svg()


def _draw_curve(drawing: Drawing, values: Array, top: int, height: int, is_wave: bool) -> None:
    tops = np.maximum.reduceat(values, np.arange(WIDTH) * len(values) // WIDTH)
    shares = (tops - tops.min()) / (np.ptp(tops) + 1e-9)
    xs = np.linspace(LEFT, LEFT + WIDTH, len(tops))
    if is_wave:
        drawing.line(
            xs.repeat(2), top + height / 2 * (1 + np.outer(shares, (1, -1)).ravel()), FAINT
        )
    else:
        drawing.line(xs, top + height * (1 - shares), INK)
