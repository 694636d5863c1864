"""How pianists play a note, given its place in the music: a model fitted to real performances."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xunpu.inference import Array, load_network, sigmoid
from xunpu.performance.features import SHORT_MARKS, features_of
from xunpu.performance.timeline import Timeline
from xunpu.score import Tone

WEIGHTS = Path(__file__).parent / "weights"
# Of velocity, delay in seconds, and the logarithm of the share held: what the network calls 1.
UNITS = np.array([10, 0.03, 0.5, 1], np.float32)
_ACCENTS = {"accent": 8, "strong-accent": 12, "tenuto": 3}  # too rare in the data to be learned
_LEAST_HELD, _MOST_HELD = 0.3, 1.0
_MOST_HELD_IF_SHORT, _LEGATO = 0.5, 0.4  # the power draws other notes towards their full length
_SLUR_END = 4  # of velocity, by which it is softer


@dataclass(frozen=True)
class Expression:
    """One value for each tone."""

    velocity: Array  # above the level of its passage
    delay: Array  # seconds after its place in an even bar
    held: Array  # the share of its written length
    pedal: Array  # the chance that the pedal is down


def predict_expression(timeline: Timeline) -> Expression:
    tones = timeline.tones
    (answer,) = load_network(WEIGHTS / "expression.onnx")(notes=features_of(timeline)).values()
    velocity, delay, held, pedal = (answer * UNITS).T
    marks = _marks_of_chords(tones)
    accents = [sum(_ACCENTS.get(mark, 0) for mark in own) for own in marks]
    ends_slur = np.array(["slur-stop" in tone.marks for tone in tones])
    # The data has no slurs, and a pianist's pedal hides gaps that another instrument would leave.
    held = np.clip(np.exp(held), _LEAST_HELD, _MOST_HELD)
    is_short = np.array([not SHORT_MARKS.isdisjoint(own) for own in marks])
    held = np.where(is_short, np.minimum(held, _MOST_HELD_IF_SHORT), held**_LEGATO)
    # The dot on the last of tied notes says only when to let go.
    is_tied = np.array([_is_tied(tone) for tone in tones])
    held[(is_short & is_tied) | np.array(["fermata" in own for own in marks])] = 1
    return Expression(velocity + accents - _SLUR_END * ends_slur, delay, held, sigmoid(pedal))


def _is_tied(tone: Tone) -> bool:
    return tone.note is not None and 0 < tone.note.duration < tone.duration


def _marks_of_chords(tones: list[Tone]) -> list[set[str]]:
    """For each tone, those of its whole chord, since files write them on its first note alone.

    A tone that was not read from notation is in no chord.
    """
    chords: dict[object, set[str]] = defaultdict(set)
    marks = []
    for tone in tones:
        place = float(tone.onset), float(tone.duration), tone.part, tone.staff, tone.voice
        shared = chords[place, tone.grace] if tone.note else set()
        shared.update(tone.marks)
        marks.append(shared)
    return marks
