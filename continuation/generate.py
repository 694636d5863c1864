"""From a reference to a longer score."""

from bisect import bisect_right
from dataclasses import replace
from fractions import Fraction

import numpy as np

from continuation.candidate import Candidate
from continuation.casting import Casting, cast
from continuation.controls import Controls
from continuation.joining import (
    Room,
    fifths_moved,
    fill,
    make_room,
    open_ties,
    transposition_of,
    without_trailing_silence,
)
from continuation.model import Decoder
from continuation.plan import TEXTURES, style_of, with_texture_of
from continuation.planner import Brief, home_key, make_brief
from continuation.ranking import merit
from continuation.reference import Passage, bars_of, key_code, passage_of, shift_to_home
from continuation.sampling import Manner, Sampler
from continuation.stream import Stream
from continuation.tokens import DURATIONS, LINES, Bar, Step, on_grid, tones_from
from structure.evidence import gather_evidence
from xunpu.errors import InputError
from xunpu.notation.rhythm import GRID
from xunpu.score import Note, Score, Tone, tones_of
from xunpu.score.marks import LEVELS

CANDIDATES = 8
_BARS_HEARD = 32
# Similarity -> how notes are drawn, and how much a returning motif counts in the ranking.
_MANNERS = {
    "low": (Manner(temperature=1.05, copy_penalty=5.0), -2.0),
    "medium": (Manner(temperature=0.85, copy_penalty=2.0), 1.0),
    "high": (Manner(temperature=0.7, copy_penalty=1.5), 4.0),
}


def generate_composition(controls: Controls, prefix: Score) -> Score:
    """`prefix` with new bars after its last note, in its key, metre and tempo.

    Raises `InputError` if it has no pitched notes.
    """
    score = without_trailing_silence(prefix)
    tones = tones_of(score.measures)
    if not any(tone.duration and not tone.is_drum for tone in tones):
        raise InputError("the score has no pitched notes")
    casting, room = cast(score, tones), make_room(score, controls.bars)
    reference = passage_of(score, casting.tones, gather_evidence(score, tones))
    if not any(reference.notes):
        raise InputError("the part to be continued has no notes")
    texture = TEXTURES.index(casting.texture)
    reference = replace(
        reference, plans=[replace(plan, texture=texture) for plan in reference.plans]
    )
    part = min(casting.hands[0][0], len(score.parts) - 1)
    home = home_key(
        reference, score.measures[-1].signatures[part] + fifths_moved(transposition_of(score, part))
    )
    bars, ties = _new_bars(room), open_ties(score, casting)
    held = [_held(note, ties, casting, bars[0]) for note in ties]
    metre, is_melody = score.measures[-1].metre, len(casting.hands) == 1
    brief = make_brief(reference, bars, metre, home, held, controls, is_melody=is_melody)
    new = tones_from([held], bars[:1])
    for tone, note in zip(new, ties, strict=True):
        tone.tied_from_before, tone.fifths = True, note.sounding.fifths if note.sounding else None
    new += _with_last_chord_held(
        tones_from(_write(reference, brief, shift_to_home(key_code(home)), controls), bars), brief
    )
    starts = [Fraction(bar.downbeat + bar.first, GRID) for bar in bars]
    keys = [brief.keys[bisect_right(starts, tone.onset) - 1] for tone in new]
    # The reference's own time was rounded to the grid, so count from where the new bars start.
    origin = starts[0] - room.filled
    for tone in new:
        tone.onset -= origin
    level = LEVELS[brief.plans[0].intensity - 1] if controls.energy != "same" else ""
    return fill(room, casting, new, keys, level).noting(*filter(None, [casting.notice]))


def _new_bars(room: Room) -> list[Bar]:
    start = room.start + room.filled
    bars: list[Bar] = []
    for index, measure in enumerate(room.score.measures[room.first :], room.first):
        past = room.filled if not bars else Fraction(0)
        lead_in = past + room.lead_in if not bars else Fraction(0)
        bars += bars_of(start, measure.length - past, lead_in, measure.metre, index)
        start += measure.length - past
    return bars


def _held(note: Note, ties: list[Note], casting: Casting, bar: Bar) -> Step:
    """An open tie sounds on for a quarter, or through a shorter first bar."""
    assert note.sounding
    voices = [other.voice for other in ties if (other.part, other.staff) == (note.part, note.staff)]
    line = LINES.index(
        (casting.hands.index((note.part, note.staff)) + 1, 1 + (note.voice != min(voices)))
    )
    duration = bisect_right(DURATIONS, min(GRID, bar.last - bar.first)) - 1
    return Step(bar.first, line, note.sounding.midi, duration)


def _with_last_chord_held(tones: list[Tone], brief: Brief) -> list[Tone]:
    bar = brief.bars[-1]
    for tone in tones:
        if brief.closes and on_grid(tone.onset) == bar.downbeat + bar.first:
            tone.duration, tone.marks = Fraction(bar.last - bar.first, GRID), ()
    return tones


def _moved(bars: list[list[Step]], semitones: int) -> list[list[Step]]:
    return [
        [step._replace(pitch=min(max(step.pitch + semitones, 1), 126)) for step in bar]
        for bar in bars
    ]


def _write(reference: Passage, brief: Brief, shift: int, controls: Controls) -> list[list[Step]]:
    """The best candidate's bars. The model works `shift` semitones away, in C major or A minor."""
    known, stream, rows = _moved(reference.notes, shift), Stream(), []
    downbeat = reference.bars[-_BARS_HEARD:][0].downbeat
    for bar, plan, notes in list(zip(reference.bars, reference.plans, known, strict=True))[
        -_BARS_HEARD:
    ]:
        stream.open_bar(with_texture_of(plan.transposed(shift), notes), bar.downbeat - downbeat)
        rows.append(stream.row())
        for step in notes:
            stream.add(step)
            rows.append(stream.row())
        downbeat = bar.downbeat
    plans = [plan.transposed(shift) for plan in brief.plans]
    brief = replace(brief, plans=plans, lowest=brief.lowest + shift, highest=brief.highest + shift)
    decoder = Decoder(rows, style_of(np.array([step for bar in known for step in bar])), CANDIDATES)
    candidates = [Candidate(brief, stream.fork(), downbeat) for _ in range(CANDIDATES)]
    manner, motif_weight = _MANNERS[controls.similarity]
    Sampler(decoder, candidates, known[-_BARS_HEARD:], manner, controls.seed).run()
    best = max(candidates, key=lambda c: merit(c.bars, c.log_chance, known, brief, motif_weight))
    return _moved(best.bars, -shift)
