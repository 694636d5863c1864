"""From a request to a round of takes: going on, rewriting or accompanying."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import continuation
from cli import places
from cli.steering import controls_from
from cli.studio.pieces.charts import TakeChords, chart_of, joined
from cli.studio.pieces.requests import TakeRequest
from cli.studio.pieces.takes import StoredTake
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
    takes: list[StoredTake]
    notices: list[str]


def compose(piece: Piece, request: TakeRequest) -> Round:
    request = _as_the_words_say(request, piece.score)
    return (
        _going_on(piece, request) if request.task == "continue" else _written_over(piece, request)
    )


def compose_again(piece: Piece, take: StoredTake, chords: Sequence[str]) -> Round:
    """To these chords, one entry for each bar of the take's chart."""
    request, chart = take.placement.request, take.placement.chords
    if not request or len(chords) != len(chart):
        raise InputError("These are not the chords of this take. Reload the page.")
    if request.form:
        changed = tuple((bar, text) for (bar, _), text in zip(chart, chords, strict=True))
        return _form_revised(piece, take, request, changed)
    trial = piece.trying(take)
    where = {"span": (trial.first + 1, trial.new.stop)} if trial.is_in_place else {}
    update = {"after": trial.first, "chords": joined(chords), **where}
    return compose(piece, request.model_copy(update=update))


def _going_on(piece: Piece, request: TakeRequest) -> Round:
    score = piece.score
    kept = last_sounding(score.until(1 + index_of(score, request.after or len(score.measures))))
    if not kept:
        raise InputError("There are no notes to go on from.")
    controls, said = _controls(piece, request, kept, kept)
    # Empty bars at the end may hold chord symbols to follow.
    prefix = score if kept == last_sounding(score) else score.until(kept)
    made = continuation.generate_takes(controls, prefix, _ALTERNATIVES)
    again = request.model_copy(update={"bars": made[0].bars or None, "form": controls.form})
    takes = []
    for own in made:
        chart = chart_of(own, range(kept, len(own.score.measures)), bool(controls.form))
        takes.append(
            StoredTake.following(own.score, score, piece.state.names, kept).made_to(again, chart)
        )
    what = f"{made[0].bars} bars after {_bars(score, kept, kept)}"
    return Round(_summary(what, request, score), takes, said + _new_notices(score, made[0].score))


def _written_over(piece: Piece, request: TakeRequest) -> Round:
    score = piece.score
    span = indices_of(score, *request.span or (1, len(score.measures)))
    controls, said = _controls(piece, request, span.start, span.stop)
    if request.task == "accompany":
        style = request.style or "piano"
        made = continuation.accompany(controls, score, style, _ALTERNATIVES)
        what = f"{style} accompaniment"
    else:
        measures = range(span.start + 1, span.stop + 1)
        made = continuation.rewrite(
            controls, score, measures, request.hand, request.part, _ALTERNATIVES
        )
        what = f"{_whose(request, score)}{_bars(score, measures[0], measures[-1])} rewritten"
    takes = []
    for own in made:
        take = StoredTake.written_over(own.score, score, piece.state.names, span)
        takes.append(take.made_to(request, chart_of(own, span, is_form=False)))
    return Round(_summary(what, request, score), takes, said + _new_notices(score, made[0].score))


def _form_revised(piece: Piece, take: StoredTake, request: TakeRequest, chart: TakeChords) -> Round:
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
        revised = StoredTake.following(score, piece.score, piece.state.names, trial.first)
        takes.append(revised.made_to(request, chart))
    what = f"form {request.form} after {_bars(trial.score, trial.first, trial.first)}"
    return Round(f"{what}, with your chords", takes, [])


def _runs(numbers: Sequence[int]) -> Iterator[range]:
    """Of rising numbers, those that follow on each other."""
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        yield range(run[0], run[-1] + 1)


def _as_the_words_say(request: TakeRequest, score: Score) -> TakeRequest:
    """Words such as "rewrite the left hand of bars 3-4" or "for choir" choose the task."""
    words = continuation.parse_prompt(request.prompt)
    if request.task == "accompany":
        return request.model_copy(update={"style": words.style or request.style, "span": None})
    if not (words.bars or words.hand):
        return request
    span = places.span(score, words.bars) if words.bars else None
    return request.model_copy(
        update={
            "task": "rewrite",
            "span": (span[0], span[-1]) if span else request.span,
            "hand": words.hand or request.hand,
        }
    )


def _controls(
    piece: Piece, request: TakeRequest, before: int, until: int
) -> tuple[Controls, list[str]]:
    """For music that follows so many measures, and is to be in the key of measure `until`."""
    corrections = piece.state.corrections
    given = request.model_dump(include={*_MANNERS, "chords"}) | {
        "bars": request.bars if request.task == "continue" else None,
        "reference": request.reference and range(request.reference[0], request.reference[1] + 1),
        "key": _known_key(piece, until, is_rewritten=request.task == "rewrite"),
    }
    if corrections.boundaries:
        given["phrase_ends"] = tuple(end.after for end in piece.analysis().boundaries)
    # "Slower" is slower than what comes before the new bars, however often they are written.
    tempo = closing_tempo(piece.score.measures[: before or 1])
    heeded = ("chords", "style") if request.task == "accompany" else None
    return controls_from(given, request.prompt, tempo, as_options=False, heeded=heeded)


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


def _summary(what: str, request: TakeRequest, score: Score) -> str:
    asked = [what]
    if request.reference:
        asked.append(f"in the manner of {_bars(score, *request.reference)}")
    asked += [f"{name} {value}" for name in _MANNERS if (value := getattr(request, name))]
    if request.chords:
        asked.append("to your chords")
    return ", ".join(filter(None, [*asked, request.prompt]))


def _whose(request: TakeRequest, score: Score) -> str:
    if request.hand:
        return f"{request.hand} hand of "
    if request.part:
        return f"{score.parts[request.part - 1].name or f'part {request.part}'} in "
    return ""


def _new_notices(old: Score, new: Score) -> list[str]:
    return [str(Notice.of(notice)) for notice in new.notices if notice not in old.notices]


def _bars(score: Score, first: int, last: int) -> str:
    one, other = (score.measures[index_of(score, measure)].number for measure in (first, last))
    return f"bar {one}" if first == last else f"bars {one} to {other}"
