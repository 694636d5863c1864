"""Writing several drafts side by side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from continuation.decoding.draft import Draft
from continuation.encoding.cursor import Cursor
from continuation.encoding.events import SOPRANO, lines_in
from continuation.encoding.note_rows import CHOICES, COLUMNS, SHOWN, hints_for
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import FURTHEST_MOVE
from continuation.models import Memory, ShippedModel, draw, note_model, resampled
from continuation.task import AVOIDED, Task
from xunpu.inference import Array, log_softmax
from xunpu.progress import counted

_FLOOR = 0.004  # of the likeliest value's chance; rarer values are never drawn
# In nats, for keeping to a source that is moved, and to one that the task asks for.
# The model alone drifts from what it was to repeat.
_SEQUENCING, _RESTATING = 1.5, 4.6
_WORST_STRAIN = 4 * AVOIDED  # that one note can count
_HEARD = 320  # events of the reference; the bars before them are seen only as sources


def write_drafts(
    task: Task, plans: Sequence[Sequence[EncodedBar]], random: np.random.Generator
) -> list[Draft]:
    """A draft for each plan of the new bars."""
    model = note_model()
    drafts, memory = _opened(task, plans, model)
    # Drafts with one plan and one rhythm keep in step, so a better one can replace a worse.
    are_in_step = all(plan is plans[0] for plan in plans) and all(
        bar.allowed & ~bar.given & ~lines_in(bar.pattern) == 0 for bar in task.bars
    )
    active, finished = drafts, list[Draft]()
    weights = np.zeros(len(drafts))
    for bar in counted(range(len(task.bars)), "Composing", len(task.bars)):
        while any(draft.cursor.index <= len(task.before) + bar for draft in active):
            going = [index for index, draft in enumerate(active) if not draft.is_finished]
            if len(going) < len(active):
                finished += [draft for draft in active if draft.is_finished]
                active, weights = [active[index] for index in going], weights[going]
                memory.keep(np.array(going))
            rows = np.array([draft.cursor.row() for draft in active])
            states = memory.advance(rows[:, None, : len(SHOWN)])[:, 0]
            weights += _step(active, rows, states, model, random)
            if are_in_step and (kept := resampled(weights, random)) is not None:
                active, weights = [active[index].fork() for index in kept], np.zeros(len(kept))
                memory.keep(kept)
    return finished + active if are_in_step else drafts


def _opened(
    task: Task, plans: Sequence[Sequence[EncodedBar]], model: ShippedModel
) -> tuple[list[Draft], Memory]:
    """The reference is read once for all drafts, but for its last bar, which sees their plans."""
    after = [replace(bar, given=bar.plan.lines) for bar in task.after[:1]]
    versions = [[*task.before, *plan, *after] for plan in plans]
    sounding = [index for index, bar in enumerate(task.before) if bar.events]
    if not sounding:
        drafts = [
            Draft(task, bars, Cursor(bars, task.style, len(task.before), task.unsaid))
            for bars in versions
        ]
        return drafts, Memory(model, np.zeros((0, len(SHOWN))), len(drafts))
    counts = np.cumsum([len(bar.events) for bar in reversed(task.before)])
    first = min(len(task.before) - int(np.searchsorted(counts, _HEARD, "right")), sounding[-1])
    cursor = Cursor(versions[0], task.style, first, task.unsaid)
    shared = np.array([row[: len(SHOWN)] for row, _, _ in cursor.read(sounding[-1])])
    drafts = [Draft(task, bars, cursor.fork(bars)) for bars in versions]
    memory = Memory(model, shared, len(drafts))
    own = [[row for row, _, _ in draft.cursor.read(len(task.before))] for draft in drafts]
    memory.advance(np.array(own)[:, -_HEARD:, : len(SHOWN)])
    return drafts, memory


def _step(
    drafts: list[Draft],
    rows: Array,
    states: Array,
    model: ShippedModel,
    random: np.random.Generator,
) -> Array:
    """Give each draft an event; the result is how readily each kept within its masks."""
    given = [draft.given() for draft in drafts]
    chosen = np.array([event or (0, 0, 0) for event in given])
    free = [index for index, event in enumerate(given) if event is None]
    own, kept_within = [drafts[index] for index in free], np.zeros(len(drafts))
    rows, states = rows[free], states[free]
    named = [dict(zip(COLUMNS, row, strict=True)) for row in rows.tolist()]
    for draft in own:
        draft.look()
    for column, choice in enumerate(CHOICES if free else ()):
        pitches = chosen[free, 0].tolist()
        bias = np.array([_bias(d, choice, pitch) for d, pitch in zip(own, pitches, strict=True)])
        if ((bias > AVOIDED).sum(1) == 1).all() and choice != "pitch":
            chosen[free, column] = bias.argmax(1)
            continue
        logits = model.logits(choice, states, hints_for(choice, rows, chosen[free]))
        for its_logits, draft, row in zip(logits, own, named, strict=True):
            wanted, nats = _as_in_the_source(choice, draft, row)
            if 0 < wanted < len(its_logits):
                its_logits[wanted] += nats
        chances = log_softmax(logits)
        drawn, kept = draw(chances, bias, own[0].task.freedom.temperature, _FLOOR, random)
        chosen[free, column] = drawn
        if choice == "pitch":
            kept_within[free] = kept.clip(_WORST_STRAIN)
            for draft, its_kept in zip(own, kept_within[free], strict=True):
                draft.strain, draft.choices = draft.strain - its_kept, draft.choices + 1
    for draft, event in zip(drafts, chosen.tolist(), strict=True):
        draft.cursor.add(*event)
    return kept_within


def _as_in_the_source(choice: str, draft: Draft, row: dict[str, int]) -> tuple[int, float]:
    """In a bar that is made from another: the value that keeps to it, or 0, and its gain."""
    is_moved = (row["move"] - 1 - FURTHEST_MOVE) % 7 > 0
    recall = draft.task.freedom.recall
    nats = (_SEQUENCING if is_moved else recall) + _RESTATING * draft.is_restating
    if choice != "pitch":
        return row[f"source_{choice}"], nats
    # A figure keeps its shape from wherever it starts. The chords may lead other lines away.
    shaped = row["source_moved_pitch"] * is_moved
    if row["line"] <= SOPRANO:
        return shaped or row["restated_pitch"], nats
    return shaped if is_moved else row["restated_pitch"], recall


def _bias(draft: Draft, choice: str, pitch: int) -> Array:
    if choice == "pitch":
        return draft.pitch_bias()
    return draft.tick_bias(pitch) if choice == "ticks" else draft.finish_bias(pitch)
