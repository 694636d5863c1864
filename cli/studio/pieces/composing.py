"""From a brief to a round of takes: going on, rewriting or accompanying."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import continuation
from cli import places
from cli.steering import controls_from
from cli.studio.pieces.briefs import Brief
from cli.studio.pieces.charts import Chart, chart_of, joined
from cli.studio.pieces.takes import Take
from cli.studio.pieces.workbench import Piece
from cli.studio.wording import Notice
from continuation import Controls
from continuation.writing.joining import last_sounding
from xunpu import InputError, Key, Score
from xunpu.editing.places import index_of, indices_of
from xunpu.score.marks import closing_tempo

_ALTERNATIVES = 3
_MANNERS = ("similarity", "energy", "density", "mood", "form")


@dataclass(frozen=True)
class Round:
    summary: str
    takes: list[Take]
    notices: list[str]


def compose(piece: Piece, brief: Brief) -> Round:
    brief = _as_the_words_say(brief, piece.score)
    return _going_on(piece, brief) if brief.task == "continue" else _written_over(piece, brief)


def compose_again(piece: Piece, take: Take, chords: Sequence[str]) -> Round:
    """To these chords, one entry for each bar of the take's chart."""
    brief, chart = take.placement.brief, take.placement.chords
    if not brief or len(chords) != len(chart):
        raise InputError("These are not the chords of this take. Reload the page.")
    if brief.form:
        changed = tuple((bar, text) for (bar, _), text in zip(chart, chords, strict=True))
        return _form_revised(piece, take, brief, changed)
    trial = piece.trying(take)
    where = {"span": (trial.first + 1, trial.new.stop)} if trial.is_in_place else {}
    update = {"after": trial.first, "chords": joined(chords), **where}
    return compose(piece, brief.model_copy(update=update))


def _going_on(piece: Piece, brief: Brief) -> Round:
    score = piece.score
    kept = last_sounding(score.until(1 + index_of(score, brief.after or len(score.measures))))
    if not kept:
        raise InputError("There are no notes to go on from.")
    controls, said = _controls(piece, brief, kept, kept)
    # Empty bars at the end may hold chord symbols to follow.
    prefix = score if kept == last_sounding(score) else score.until(kept)
    made = continuation.generate_takes(controls, prefix, _ALTERNATIVES)
    again = brief.model_copy(update={"bars": made[0].bars or None, "form": controls.form})
    takes = []
    for own in made:
        chart = chart_of(own, range(kept, len(own.score.measures)), bool(controls.form))
        takes.append(
            Take.following(own.score, score, piece.state.names, kept).made_to(again, chart)
        )
    what = f"{made[0].bars} bars after {_bars(score, kept, kept)}"
    return Round(_summary(what, brief, score), takes, said + _new_notices(score, made[0].score))


def _written_over(piece: Piece, brief: Brief) -> Round:
    score = piece.score
    span = indices_of(score, *brief.span or (1, len(score.measures)))
    controls, said = _controls(piece, brief, span.start, span.stop)
    if brief.task == "accompany":
        style = brief.style or "piano"
        made = continuation.accompany(controls, score, style, _ALTERNATIVES)
        what = f"{style} accompaniment"
    else:
        measures = range(span.start + 1, span.stop + 1)
        made = continuation.rewrite(
            controls, score, measures, brief.hand, brief.part, _ALTERNATIVES
        )
        what = f"{_whose(brief, score)}{_bars(score, measures[0], measures[-1])} rewritten"
    takes = []
    for own in made:
        take = Take.written_over(own.score, score, piece.state.names, span)
        takes.append(take.made_to(brief, chart_of(own, span, is_form=False)))
    return Round(_summary(what, brief, score), takes, said + _new_notices(score, made[0].score))


def _form_revised(piece: Piece, take: Take, brief: Brief, chart: Chart) -> Round:
    """A form plans its own chords, so only the bars whose chords were changed are rewritten."""
    trial = piece.trying(take, replace_later=True)
    changed = {bar: text for bar, text in chart if (bar, text) not in take.placement.chords}
    if not changed:
        raise InputError("Change a chord first: the rest of the form stays as it is.")
    takes = []
    for _ in range(_ALTERNATIVES):
        score = trial.score
        for run in _runs(list(changed)):
            chords = {"chords": joined([changed[bar] for bar in run])}
            controls, _said = controls_from(chords, "", closing_tempo(score.measures))
            measures = range(trial.first + 1 + run.start, trial.first + 1 + run.stop)
            score = continuation.rewrite(controls, score, measures)[0].score
        revised = Take.following(score, piece.score, piece.state.names, trial.first)
        takes.append(revised.made_to(brief, chart))
    what = f"form {brief.form} after {_bars(trial.score, trial.first, trial.first)}"
    return Round(f"{what}, with your chords", takes, [])


def _runs(numbers: Sequence[int]) -> Iterator[range]:
    """Of rising numbers, those that follow on each other."""
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        yield range(run[0], run[-1] + 1)


def _as_the_words_say(brief: Brief, score: Score) -> Brief:
    """Words such as "rewrite the left hand of bars 3-4" or "for choir" choose the task."""
    request = continuation.parse_prompt(brief.prompt)
    if brief.task == "accompany":
        return brief.model_copy(update={"style": request.style or brief.style, "span": None})
    if not (request.bars or request.hand):
        return brief
    span = places.span(score, request.bars) if request.bars else None
    return brief.model_copy(
        update={
            "task": "rewrite",
            "span": (span[0], span[-1]) if span else brief.span,
            "hand": request.hand or brief.hand,
        }
    )


def _controls(piece: Piece, brief: Brief, before: int, until: int) -> tuple[Controls, list[str]]:
    """For music that follows so many measures, and is to be in the key of measure `until`."""
    corrections = piece.state.corrections
    given = brief.model_dump(include={*_MANNERS, "chords"}) | {
        "bars": brief.bars if brief.task == "continue" else None,
        "reference": brief.reference and range(brief.reference[0], brief.reference[1] + 1),
        "key": _known_key(piece, until, is_rewritten=brief.task == "rewrite"),
    }
    if corrections.boundaries:
        given["phrase_ends"] = tuple(end.after for end in piece.analysis().boundaries)
    # "Slower" is slower than what comes before the new bars, however often they are written.
    tempo = closing_tempo(piece.score.measures[: before or 1])
    return controls_from(given, brief.prompt, tempo, as_options=False)


def _known_key(piece: Piece, measure: int, is_rewritten: bool) -> Key | None:
    """The one that the user gave it, or that bars to be rewritten have modulated to."""
    score = piece.score
    own = score.measures[measure - 1]
    has_modulated = is_rewritten and own.signatures != score.measures[0].signatures
    said = [key for at, _, key in piece.state.corrections.keys if at <= measure]
    if not (said or has_modulated):
        return None
    harmony = piece.analysis().harmony
    key = next((h.key for h in reversed(harmony) if h.measure <= measure), harmony[0].key)
    if key in said or (has_modulated and key.signature == own.signatures[-1]):
        return key
    return Key.of_signature(own.signatures[-1], own.mode or key.mode) if has_modulated else None


def _summary(what: str, brief: Brief, score: Score) -> str:
    asked = [what]
    if brief.reference:
        asked.append(f"in the manner of {_bars(score, *brief.reference)}")
    asked += [f"{name} {value}" for name in _MANNERS if (value := getattr(brief, name))]
    if brief.chords:
        asked.append("to your chords")
    return ", ".join(filter(None, [*asked, brief.prompt]))


def _whose(brief: Brief, score: Score) -> str:
    if brief.hand:
        return f"{brief.hand} hand of "
    if brief.part:
        return f"{score.parts[brief.part - 1].name or f'part {brief.part}'} in "
    return ""


def _new_notices(old: Score, new: Score) -> list[str]:
    return [str(Notice.of(notice)) for notice in new.notices if notice not in old.notices]


def _bars(score: Score, first: int, last: int) -> str:
    one, other = (score.measures[index_of(score, measure)].number for measure in (first, last))
    return f"bar {one}" if first == last else f"bars {one} to {other}"
