"""A performance as a Standard MIDI File."""

from dataclasses import replace
from fractions import Fraction

import symusic

from xunpu.performance.perform import Performance, Stroke
from xunpu.score import Metre

TICKS = 960
_SUSTAIN = 64


def _ticks(quarters: float) -> int:
    return round(quarters * TICKS)


def write_midi(performance: Performance) -> bytes:
    file, timeline = symusic.Score(TICKS), performance.timeline
    for time, tempo in timeline.tempos:
        file.tempos.append(symusic.Tempo(_ticks(time), qpm=tempo))
    metre, signature = None, None
    for start, measure in zip(timeline.starts, timeline.measures, strict=False):
        stated = _metre_of(measure.length, measure.metre)
        if stated != metre:
            metre = stated
            file.time_signatures.append(
                symusic.TimeSignature(_ticks(start), metre.count, metre.unit)
            )
        if measure.signatures[-1] != signature and abs(measure.signatures[-1]) <= 7:
            signature = measure.signatures[-1]
            file.key_signatures.append(symusic.KeySignature(_ticks(start), signature, 0))
    for index, part in enumerate(performance.parts):
        track = symusic.Track(part.name, part.program, part.is_drums)
        for stroke in _one_at_a_time([s for s in performance.strokes if s.part == index]):
            onset = _ticks(stroke.onset)
            track.notes.append(
                symusic.Note(
                    onset, max(1, _ticks(stroke.release) - onset), stroke.midi, stroke.velocity
                )
            )
        for time, is_down in performance.pedals[index]:
            track.controls.append(symusic.ControlChange(_ticks(time), _SUSTAIN, 127 * is_down))
        if performance.pedals[index]:
            track.controls.append(symusic.ControlChange(_ticks(timeline.starts[-1]), _SUSTAIN, 0))
        file.tracks.append(track)
    return bytes(file.dumps_midi())


def _metre_of(length: Fraction, written: Metre) -> Metre:
    """MIDI knows no short bars, so a pickup gets a metre of its own and barlines stay true."""
    for unit in (1, 2, 4, 8, 16, 32):
        count = length * unit / 4
        if unit >= written.unit and count.denominator == 1 and count < 256:
            return Metre(int(count), unit)
    return Metre(4, 4)


def _one_at_a_time(strokes: list[Stroke]) -> list[Stroke]:
    """A key must rise before it is struck again; two voices in unison strike it once."""
    kept: list[Stroke] = []
    for stroke in sorted(
        (s for s in strokes if 0 <= s.midi < 128), key=lambda s: (s.midi, s.onset)
    ):
        if kept and kept[-1].midi == stroke.midi and kept[-1].release > stroke.onset:
            before = kept.pop()
            stroke = replace(stroke, release=max(stroke.release, before.release))
            if stroke.onset - before.onset > 0.04:
                kept.append(replace(before, release=stroke.onset))
            else:
                stroke = replace(
                    stroke, onset=before.onset, velocity=max(stroke.velocity, before.velocity)
                )
        kept.append(stroke)
    return sorted(kept, key=lambda stroke: stroke.onset)
