"""The sound of a piece, a few bars at a time, so that it starts at once however long that is."""

import base64
import io
from collections.abc import Container, Sequence
from dataclasses import replace
from fractions import Fraction

import soundfile
from pydantic import BaseModel, Field

from cli.studio.database import Json
from cli.studio.guard import RowId
from cli.studio.pieces.lines import notes_only_in
from xunpu import Score
from xunpu.audio.synthesis import PLAYING_RATE, play
from xunpu.editing.places import index_of, indices_of
from xunpu.formats.midi.writer import write_midi
from xunpu.performance import Performance, perform
from xunpu.performance.tempo_words import with_tempo_words_played
from xunpu.score.excerpts import played_from, straight_through
from xunpu.score.repeats import playing_order

_FIRST_BARS, _LATER_BARS = 2, 4  # to a passage
_BARS_HELD = 3  # after a passage, through which its tied notes go on sounding
_EARLY = 1e-4  # quarters


class Playback(BaseModel, extra="forbid"):
    first: int  # the measure to start at
    last: int | None = None  # the one to stop after, taking no repeats; else the piece plays on
    step: int = Field(0, ge=0)  # how many bars have been played
    pace: float = Field(1, ge=0.2, le=3)  # what the tempo is multiplied by
    muted: list[str] = []  # lines, by name
    take: RowId | None = None


def passage(score: Score, asked: Playback) -> Json:
    """Its `sound`, which rings on after its `seconds`; the `next` step, if there is one; and
    `marks`, each the time, measure and onset of an attack."""
    order = _order(score, asked)
    start = min(asked.step, len(order) - 1)
    stop = min(start + (_LATER_BARS if start else _FIRST_BARS), len(order))
    lead = min(start, 1)  # with the bar before, what is tied from there is not struck again
    window = order[start - lead : stop + _BARS_HELD]
    muted = notes_only_in(score, asked.muted) if asked.muted else set()
    paced = with_tempo_words_played(score)  # a "rit." may have begun before the passage
    performance = _at_pace(perform(_laid_out(paced, window, muted)), asked.pace)
    timeline = performance.timeline
    begins, ends = timeline.starts[lead], timeline.starts[lead + stop - start]
    notes = [n for n in performance.notes if begins - _EARLY <= n.onset < ends - _EARLY]
    zero = float(timeline.seconds(begins))
    return {
        "sound": _sound(replace(performance, notes=notes), zero) if notes else None,
        "seconds": float(timeline.seconds(ends)) - zero,
        "next": stop if stop < len(order) else None,
        "marks": [
            (float(timeline.seconds(at + float(onset))) - zero, index + 1, float(onset))
            for index, at in zip(order[start:stop], timeline.starts[lead:], strict=False)
            for onset in sorted({Fraction(0), *(n.onset for n in score.measures[index].notes)})
        ],
    }


def _order(score: Score, asked: Playback) -> Sequence[int]:
    if asked.last is not None:
        return indices_of(score, asked.first, asked.last)
    first, order = index_of(score, asked.first), playing_order(score.measures)
    return order[order.index(first) :] if first in order else range(first, len(score.measures))


def _laid_out(score: Score, indices: Sequence[int], muted: Container[str]) -> Score:
    measures = []
    for before, index in zip([None, *indices], indices, strict=False):
        (measure,) = straight_through(replace(score, measures=(score.measures[index],))).measures
        if before != index - 1:
            (measure,) = played_from(score.until(index + 1), index).measures
        notes = (note for note in measure.notes if note.id not in muted)
        measures.append(replace(measure, notes=tuple(notes)))
    return replace(score, measures=tuple(measures), source=None)


def _at_pace(performance: Performance, pace: float) -> Performance:
    tempos = [(time, rate * pace) for time, rate in performance.timeline.tempos]
    return replace(performance, timeline=replace(performance.timeline, tempos=tempos))


def _sound(performance: Performance, from_seconds: float) -> str:
    """A WAV file in Base64. It is not normalised, so that passages are as loud as each other."""
    last = max(note.release for note in performance.notes)
    timeline = performance.timeline
    kept = sum(start <= last for start in timeline.starts[:-1])
    timeline = replace(
        timeline, measures=timeline.measures[:kept], starts=timeline.starts[: kept + 1]
    )
    pedals = {
        part: {
            control: [press for press in presses if press[0] <= timeline.starts[-1]]
            for control, presses in own.items()
        }
        for part, own in performance.pedals.items()
    }
    wave = play(write_midi(replace(performance, timeline=timeline, pedals=pedals)))
    start, output = round(from_seconds * PLAYING_RATE), io.BytesIO()
    samples, _ = soundfile.read(io.BytesIO(wave), start=start, dtype="float32")
    soundfile.write(output, samples, PLAYING_RATE, format="WAV")
    return base64.b64encode(output.getvalue()).decode()
