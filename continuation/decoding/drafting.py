"""Drafting many passages to one brief, and keeping the best that differ from each other."""

from dataclasses import replace
from itertools import cycle

import numpy as np

from continuation.controls import Controls
from continuation.decoding.draft import Candidate
from continuation.decoding.ranking import merit, overlap
from continuation.decoding.sampling import Manner, Sampler
from continuation.decoding.transformer import Decoder
from continuation.encoding.events import Step
from continuation.encoding.note_rows import Stream
from continuation.encoding.passage import Passage, key_code, shift_to_home
from continuation.encoding.plan import STYLE_SIZE, style_of, with_texture_of
from continuation.planning.planner import Brief
from continuation.writing.motifs import Motif, variants

CANDIDATES = 8
_BARS_HEARD = 32
_OPENING = 2  # bars
_ACCORD = 4.0
_MANNERS = {
    "low": Manner(
        temperature=1.05, copy_penalty=5.0, style_weight=0.0, motif_weight=-2.0, guidance=0
    ),
    "medium": Manner(
        temperature=0.85, copy_penalty=2.0, style_weight=1.0, motif_weight=1.0, guidance=3.5
    ),
    "high": Manner(
        temperature=0.7, copy_penalty=1.5, style_weight=1.2, motif_weight=4.0, guidance=4
    ),
}

Bars = list[list[Step]]


def draft(
    reference: Passage, brief: Brief, motifs: list[Motif], controls: Controls, count: int
) -> list[Bars]:
    """The model works in C major or A minor; what it writes is moved back."""
    shift, manner = shift_to_home(key_code(brief.keys[-1])), _MANNERS[controls.similarity]
    known, stream, rows = _moved(reference.notes, shift), Stream(), []
    heard = list(zip(reference.bars, reference.plans, known, strict=True))[-_BARS_HEARD:]
    downbeat = heard[0][0].downbeat if heard else 0
    for bar, plan, notes in heard:
        stream.open_bar(with_texture_of(plan.transposed(shift), notes), bar.downbeat - downbeat)
        rows.append(stream.row())
        for step in notes:
            stream.add(step)
            rows.append(stream.row())
        downbeat = bar.downbeat
    plans = [plan.transposed(shift) for plan in brief.plans]
    brief = replace(
        brief,
        plans=plans,
        lowest=brief.lowest + shift,
        highest=brief.highest + shift,
        muddy=brief.muddy + shift,
    )
    steps = np.array([step for bar in known for step in bar])
    style = (
        style_of(steps) * manner.style_weight if len(steps) else np.zeros(STYLE_SIZE, np.float32)
    )
    random = np.random.default_rng(controls.seed)
    # Most drafts open by answering an earlier place, and every second one must quote a motif
    # further on. The ranking then says whether that did them good.
    lags = [*brief.lags[:1] * 2, *brief.lags[1:2], 0] if manner.guidance else [0]
    candidates = []
    for index, lag in zip(range(max(CANDIDATES, 3 * count)), cycle(lags), strict=False):
        guides = [known[bar % lag - lag] for bar in range(_OPENING)] if lag else []
        cues = _cues(brief, motifs, random) if index % 2 and manner.motif_weight > 0 else {}
        cues = {bar: cue for bar, cue in cues.items() if bar >= len(guides)}
        candidates.append(Candidate(brief, stream.fork(), cues, guides))
    Sampler(
        Decoder(rows, style, len(candidates)), candidates, known[-_BARS_HEARD:], manner, random
    ).run()
    merits = {
        c: merit(c.bars, c.log_chance, known, brief, manner.motif_weight) + 0.15 * bool(c.cues)
        for c in candidates
    }
    # An opening that many drafts agree on is the one that the ear expects.
    for c in candidates if manner.guidance else ():
        merits[c] += _ACCORD * np.mean(
            [overlap(c.bars[:_OPENING], o.bars[:_OPENING]) for o in candidates if o is not c]
        )
    chosen: list[Bars] = []
    while len(chosen) < count:
        best = max(
            merits,
            key=lambda c: (
                merits[c] - 4 * max((overlap(c.bars, bars) for bars in chosen), default=0)
            ),
        )
        chosen.append(best.bars)
        del merits[best]
    return [_moved(bars, -shift) for bars in chosen]


def _cues(brief: Brief, motifs: list[Motif], random: np.random.Generator) -> dict[int, Motif]:
    """A form of a motif for one bar in each phrase, where a pair of bars opens."""
    cues = {}
    for index, (bar, plan) in enumerate(zip(brief.setting.bars, brief.plans, strict=True)):
        is_free = not bar.first and (index or not brief.setting.held)
        if motifs and is_free and plan.bars_left in (4, 6, 8) and random.random() < 0.5:
            options = variants(motifs[random.integers(len(motifs))], brief.beat, bar.last)
            if options:
                how = "transposed" if random.random() < 0.5 else random.choice(list(options))
                cues[index] = options.get(how, next(iter(options.values())))
    return cues


def _moved(bars: Bars, semitones: int) -> Bars:
    return [[s._replace(pitch=min(max(s.pitch + semitones, 1), 126)) for s in bar] for bar in bars]
