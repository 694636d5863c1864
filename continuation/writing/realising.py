"""The one path from a task to music: plan, draft, and keep the best."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from continuation.decoding.draft import Draft
from continuation.decoding.ranking import best_of
from continuation.decoding.sampling import write_drafts
from continuation.encoding.events import Events
from continuation.encoding.passage import EncodedBar
from continuation.planning.search import search
from continuation.task import Task

_DRAFTS = 6
# Over many bars all drafts come out about as good, so fewer are written: this many bars in all.
_DRAFTED_BARS = 96
_PLANS_A_DRAFT = 8
_PLANS_ACROSS_A_GAP = 24  # since few of them meet the bar after it


def realise(
    task: Task, count: int, random: np.random.Generator, unlike: Sequence[Events] = ()
) -> list[list[EncodedBar]]:
    """Alternatives for the task's new bars, the best first. `unlike` are bars that they replace."""
    group = _PLANS_ACROSS_A_GAP if task.after else _PLANS_A_DRAFT
    affordable = max(_DRAFTED_BARS * count // len(task.bars), count + bool(unlike))
    wanted = min(max(_DRAFTS, 2 * count), affordable)
    plans = search(task, wanted, group, random)
    drafts = write_drafts(task, [plan.bars for plan in plans], random)
    return [_bars(draft) for draft in best_of(drafts, [plan.fit for plan in plans], count, unlike)]


def realise_in_step(task: Task, random: np.random.Generator) -> list[EncodedBar]:
    """For a task whose chords and rhythms are all settled, so that only voicings are sought."""
    plan = search(task, 1, 1, random)[0]
    drafts = write_drafts(
        task, [plan.bars] * (_DRAFTS if task.limits.is_keyboard else 2 * _DRAFTS), random
    )
    return _bars(min(drafts, key=lambda draft: draft.strain))


def _bars(draft: Draft) -> list[EncodedBar]:
    planned = draft.bars[len(draft.task.before) :]
    return [replace(bar, events=own) for bar, own in zip(planned, draft.written, strict=False)]
