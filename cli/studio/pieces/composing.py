"""From what the page asks for to a round of takes: going on, rewriting or accompanying."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

import continuation
from cli import places
from cli.steering import controls_from
from cli.studio.pieces.edits.base import Words
from cli.studio.pieces.takes import Take, sounding_until
from cli.studio.pieces.workbench import Piece
from cli.studio.wording import plain
from continuation.controls import Density, Energy, Mood, Similarity
from xunpu import Chord, InputError, Key, Score
from xunpu.editing.places import index_of, indices_of
from xunpu.score import Measure
from xunpu.score.marks import closing_tempo

_ALTERNATIVES = 3
_MANNERS = ("similarity", "energy", "density", "mood", "form")


class Brief(BaseModel, extra="forbid"):
    task: Literal["continue", "rewrite", "accompany"] = "continue"
    after: int | None = None  # the measure to go on from; by default the last
    bars: int | None = None
    reference: tuple[int, int] | None = None
    form: Words | None = None
    span: tuple[int, int] | None = None  # the first and last measure to rewrite; by default all
    hand: Literal["left", "right"] | None = None
    part: int | None = None
    style: Literal["piano", "choir"] | None = None
    chords: str | None = None
    prompt: Words = ""
    similarity: Similarity | None = None
    energy: Energy | None = None
    density: Density | None = None
    mood: Mood | None = None


@dataclass(frozen=True)
class Round:
    summary: str
    takes: list[Take]
    notices: list[str]


def compose(piece: Piece, brief: Brief) -> Round:
    brief = _as_the_words_say(brief, piece.score)
    score, names = piece.score, piece.state.names
    if brief.task == "continue":
        kept = sounding_until(score, 1 + index_of(score, brief.after or len(names)))
        if not kept:
            raise InputError("There are no notes to go on from.")
        first, (controls, said) = kept, _controls(piece, brief, kept, kept)
        # Empty bars at the end may hold chord symbols to follow.
        prefix = score if sounding_until(score, len(names)) == kept else score.until(kept)
        made = continuation.generate_takes(controls, prefix, _ALTERNATIVES)
        takes = [Take.following(take.score, score, names, kept) for take in made]
        what = f"{made[0].bars} bars after bar {score.measures[kept - 1].number}"
    else:
        span = indices_of(score, *brief.span or (1, len(names)))
        first, (controls, said) = span.start, _controls(piece, brief, span.start, span.stop)
        made, what = _written_over(score, brief, controls, span)
        takes = [Take.written_over(take.score, score, names, span) for take in made]
    asked = [
        *([f"in the manner of {_bars(score, *brief.reference)}"] if brief.reference else []),
        *(f"{name} {value}" for name in _MANNERS if (value := getattr(brief, name))),
        "to your chords" * bool(controls.chords),
        brief.prompt,
    ]
    # A form lays its own chords, so it cannot be written again to others.
    again = None if controls.form else brief.model_dump() | {"bars": made[0].bars or None}
    for rank, (take, own) in enumerate(zip(takes, made, strict=True)):
        stop = first + len(take.document.measures) - take.placement.context
        told = {"chords": _chart(own, range(first, stop), bool(controls.form)), "brief": again}
        takes[rank] = replace(take, placement=take.placement.model_copy(update=told))
    notices = [*said, *(n for n in made[0].score.notices if n not in score.notices)]
    return Round(", ".join(filter(None, [what, *asked])), takes, list(map(plain, notices)))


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


def _controls(
    piece: Piece, brief: Brief, before: int, until: int
) -> tuple[continuation.Controls, list[str]]:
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
    controls, said = controls_from(given, brief.prompt, tempo)
    return controls, [re.sub(r" --([a-z-]+)", _as_words, line).replace(":,", ":") for line in said]


def _as_words(option: re.Match[str]) -> str:
    return ", " + option[1].replace("-", " ")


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


def _written_over(
    score: Score, brief: Brief, controls: continuation.Controls, span: range
) -> tuple[list[continuation.Take], str]:
    """And what they are, in words."""
    if brief.task == "accompany":
        style = brief.style or "piano"
        return continuation.accompany(
            controls, score, style, _ALTERNATIVES
        ), f"{style} accompaniment"
    measures = range(span.start + 1, span.stop + 1)
    made = continuation.rewrite(controls, score, measures, brief.hand, brief.part, _ALTERNATIVES)
    part = brief.part and (score.parts[brief.part - 1].name or f"part {brief.part}")
    whose = f"{brief.hand} hand of " if brief.hand else f"{part} in " if part else ""
    return made, f"{whose}{_bars(score, measures[0], measures[-1])} rewritten"


def _bars(score: Score, first: int, last: int) -> str:
    one, other = (score.measures[index_of(score, measure)].number for measure in (first, last))
    return f"bar {one}" if first == last else f"bars {one} to {other}"


def _chart(take: continuation.Take, new: range, is_form: bool) -> tuple[tuple[int, str], ...]:
    """The chords of each new bar but an upbeat, as a chart that gives the same again.

    The bars that return in a form are copies, and have no planned chords.
    """
    planned = {measure - 1 for measure, _, _ in take.chords}
    return tuple(
        (index - new.start, _in_bar(take.score.measures[index], index + 1, take.chords))
        for index in new
        if planned and not take.score.lead_in(index) and (index in planned or not is_form)
    )


def _in_bar(measure: Measure, position: int, chords: Sequence[tuple[int, Fraction, Chord]]) -> str:
    """One chord, or one to each half of the bar, or else one to each beat."""
    names = [
        next((str(c) for m, at, c in reversed(chords) if (m, at) <= (position, beat)), "N.C.")
        for beat in measure.metre.beats
    ]
    first, second = names[: len(names) // 2], names[len(names) // 2 :]
    if len(set(names)) == 1:
        return names[0]
    if len(first) == len(second) and len(set(first)) == len(set(second)) == 1:
        return f"{first[0]} {second[0]}"
    return " ".join("/" if name == before else name for before, name in pairwise(["", *names]))
