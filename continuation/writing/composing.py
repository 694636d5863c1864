"""Continuing a score, and composing from nothing."""

from dataclasses import replace

from continuation.controls import USUAL_BARS, Controls, check_count
from continuation.encoding.ensemble import Ensemble
from continuation.writing.continuing import SectionGoal, blank_reading, fill_ending, reference_of
from continuation.writing.directions import MARK, with_join
from continuation.writing.forms import SHORTEST_SECTION, bars_in_a_return, in_form, section_lengths
from continuation.writing.joining import (
    blank_score,
    extended,
    last_sounding,
    with_chords,
    without_trailing_silence,
)
from continuation.writing.steering import goal_key
from continuation.writing.takes import Take
from xunpu.errors import InputError, OptionError
from xunpu.score import Key, Metre, Score
from xunpu.score.chords import parse_chart
from xunpu.score.marks import closing_tempo
from xunpu.score.model import DEFAULT_TEMPO

_C_MAJOR = Key(0)
_FORM_DECIDES = "A form sets its sections' keys and levels, so no mood, energy or new key was used."
# Each genre's usual metre, and its quarters a minute.
_PACES: dict[str | None, tuple[str, float]] = {
    None: ("4/4", DEFAULT_TEMPO), "waltz": ("3/4", 152), "march": ("2/4", 112),
    "minuet": ("3/4", 116), "mazurka": ("3/4", 132), "polonaise": ("3/4", 92),
    "polka": ("2/4", 108), "gavotte": ("2/2", 132), "sarabande": ("3/4", 60), "jig": ("6/8", 156),
    "reel": ("4/4", 176), "rag": ("2/4", 80), "nocturne": ("4/4", 63), "study": ("4/4", 112),
}  # fmt: skip


def generate_composition(controls: Controls, prefix: Score | None = None) -> Score:
    """`prefix` with new bars after its last note, in its key, metre and tempo; or a new piece.

    Raises `InputError` if `prefix` has no pitched notes.
    """
    return (generate_takes(controls, prefix) if prefix else compose(controls))[0].score


def generate_takes(controls: Controls, prefix: Score, count: int = 1) -> list[Take]:
    """Alternative continuations, the best first. With a form, `prefix` is its first A."""
    check_count(count)
    score = without_trailing_silence(prefix)
    if not any(note.pitch and note.duration for m in score.measures for note in m.notes):
        raise InputError("the score has no pitched notes")
    reference = reference_of(score, controls)
    score = score.noting(*_who_goes_on(score, reference.ensemble), *reference.oddities())
    tempo = controls.to_tempo or closing_tempo(score.measures)
    bars = _bars(controls, score.measures[-1].metre, tempo)
    waiting = len(score.measures) - last_sounding(score)
    if controls.form:
        if waiting:
            raise OptionError("a form starts from bars that are written: fill the empty ones first")
        if controls.chords and "B" not in controls.form:
            raise OptionError(f"the chords are for section B, and {controls.form} has none")
        if controls.to_key or controls.mood != "same" or controls.energy != "same":
            score = score.noting(_FORM_DECIDES)
        lengths = section_lengths(controls.form, bars, bars_in_a_return(score))
        if controls.chords and not bars:
            lengths["B"] = max(_charted(controls), SHORTEST_SECTION)
        return [in_form(Take(score, 0), lengths, own) for own in _seeded(controls, count)]
    gap = extended(score, bars or max(waiting, _charted(controls)) or USUAL_BARS)
    gap = with_join(with_chords(gap, controls.chords), MARK, controls)
    return fill_ending(gap, reference, controls, SectionGoal(), count)


def compose(
    controls: Controls, key: Key = _C_MAJOR, metre: Metre | None = None, count: int = 1
) -> list[Take]:
    """Alternative piano pieces from nothing, at `controls.to_tempo`.

    The metre and tempo are by default the genre's, and else 4/4 and a walking pace.
    """
    check_count(count)
    metre = metre or Metre.parse(_PACES[controls.genre][0])
    tempo = controls.to_tempo or usual_tempo(controls.genre)
    controls = replace(controls, to_tempo=tempo)
    key, bars = goal_key(key, controls), _bars(controls, metre, tempo)
    if controls.form:
        lengths = section_lengths(
            controls.form, bars or _charted(controls) * len(controls.form) or None, None
        )
        first = replace(controls, form="", bars=lengths["A"], seconds=None, ending="closed")
        openings = compose(first, key, metre, count)
        seeded = _seeded(replace(controls, key=key, chords="", to_tempo=None), count)
        return [in_form(take, lengths, own) for take, own in zip(openings, seeded, strict=True)]
    gap = blank_score(bars or _charted(controls) or USUAL_BARS, metre, key)
    gap = with_join(with_chords(gap, controls.chords), "", controls)
    return fill_ending(
        gap, blank_reading(key), controls, SectionGoal(is_theme=True, pattern=0), count
    )


def usual_tempo(genre: str | None) -> float:
    """Quarters a minute, of a piece from nothing."""
    return _PACES.get(genre, _PACES[None])[1]


def _bars(controls: Controls, metre: Metre, tempo: float) -> int | None:
    if controls.seconds is None:
        return controls.bars
    bars = max(1, round(controls.seconds * tempo / 60 / metre.quarters))
    return replace(controls, bars=bars).bars  # which checks the limit


def _charted(controls: Controls) -> int:
    return len(parse_chart(controls.chords)) if controls.chords else 0


def _seeded(controls: Controls, count: int) -> list[Controls]:
    return [replace(controls, seed=controls.seed * count + index) for index in range(count)]


def _who_goes_on(score: Score, ensemble: Ensemble) -> list[str]:
    if ensemble.is_reduction:
        return ["There is no keyboard part, so a piano was added, which goes on from a reduction."]
    going = {part for part, _ in ensemble.staves.values()}
    resting = [
        part.name or "a part" for index, part in enumerate(score.parts) if index not in going
    ]
    return [f"These rest in the new bars: {', '.join(resting)}."] if resting else []
