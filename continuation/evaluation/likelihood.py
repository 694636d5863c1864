"""How surprised the models are by a composer's own bars, told nothing of them but their metre."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from continuation.encoding.cursor import Cursor
from continuation.encoding.note_rows import CHOICES, SHOWN, applies, hints_for
from continuation.encoding.outlook import LEFT_TO_THE_NOTES
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import FIELDS, SLOTS, encode
from continuation.encoding.plan_rows import GIVEN_CLASSES, PlanRows, settings_of
from continuation.encoding.style import TEXTURES, Aim, Style
from continuation.models import Memory, ShippedModel, note_model, planner
from continuation.writing.reading import read_passage
from xunpu.inference import Array, log_softmax
from xunpu.score import Key, Score

_COPIES = 64  # of a plan


@dataclass(frozen=True)
class Surprise:
    """In nats. A plan is part of what is written, so its cost counts."""

    plans: float
    notes: float
    struck: int  # notes

    @property
    def a_note(self) -> float:
        return (self.plans + self.notes) / self.struck


def surprise_at(score: Score, known: int) -> Surprise:
    """Of the measures after the first `known`."""
    reading = read_passage(score, range(len(score.measures)), keeps_endings=True)
    first = sum(bar.span.measure < known for bar in reading.bars)
    aim = reading.bars[max(first - 1, 0)].aim
    bars = [replace(bar, aim=Aim(tempo=aim.tempo)) for bar in reading.bars]
    style = Style(TEXTURES.index(reading.ensemble.texture))
    struck = sum(bool(e.pitch) and not e.is_tied for bar in bars[first:] for e in bar.events)
    return Surprise(
        _of_plans(bars, first, style, reading.home), _of_notes(bars, first, style), struck
    )


def _states(model: ShippedModel, rows: Array) -> Array:
    return Memory(model, rows[:0], 1).advance(rows[None])[0]


def _of_plans(bars: Sequence[EncodedBar], first: int, style: Style, home: Key) -> float:
    """The parts that are left to the notes are drawn, as in a continuation, for many copies of the
    plan. The chance of the other parts is the mean over those, which errs towards more nats."""
    model, count, random = planner(), len(bars), np.random.default_rng(0)
    true = np.array([[0] * len(FIELDS), *(encode(bar.plan, home) for bar in bars)])
    nothing = np.zeros((count, SLOTS, GIVEN_CLASSES), int)
    aims = np.array([bar.aim for bar in bars])
    settings = settings_of([bar.span for bar in bars], aims, style, home, nothing[:, 0, 0], nothing)
    memory = Memory(model, PlanRows(true, 1 + np.arange(first), settings[:first]).rows(), _COPIES)
    codes, copies, nats = np.tile(true, (_COPIES, 1, 1)), np.arange(_COPIES), 0.0
    for index in range(first, count):
        places, own = len(true) * copies + 1 + index, np.tile(settings[index], (_COPIES, 1))
        new = PlanRows(codes.reshape(-1, len(FIELDS)), places, own)
        states, weights = memory.advance(new.rows()[:, None])[:, 0], np.zeros(_COPIES)
        for field, kind in enumerate(FIELDS):
            if not new.applies(field).any():
                continue
            chances = model.log_chances(kind, states, new.hints(field))
            if kind in LEFT_TO_THE_NOTES:
                codes[:, 1 + index, field] = (chances + random.gumbel(size=chances.shape)).argmax(1)
            else:
                weights += chances[copies, new.own(field)]
        nats -= np.logaddexp.reduce(weights) - np.log(_COPIES)
        kept = random.choice(copies, _COPIES, p=np.exp(log_softmax(weights)))
        memory.keep(kept)
        codes = codes[kept]
    return float(nats)


def _of_notes(bars: Sequence[EncodedBar], first: int, style: Style) -> float:
    model, steps = note_model(), list(Cursor(bars, style, 0, LEFT_TO_THE_NOTES).read(len(bars)))
    rows, chosen = np.array([row for row, _, _ in steps]), np.array([own for _, own, _ in steps])
    new = slice(sum(len(bar.events) for bar in bars[:first]), None)
    states, nats = _states(model, rows[:, : len(SHOWN)])[new], 0.0
    rows, chosen = rows[new], chosen[new]
    for column, choice in enumerate(CHOICES):
        chances = model.log_chances(choice, states, hints_for(choice, rows, chosen))
        nats -= chances[np.arange(len(rows)), chosen[:, column]][
            applies(choice, rows, chosen)
        ].sum()
    return float(nats)
