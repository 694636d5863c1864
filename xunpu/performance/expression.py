"""How pianists play a note, given its place in the music: a model fitted to real performances."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xunpu.inference import Array, load_network, sigmoid
from xunpu.performance.features import SHORT_MARKS, features_of
from xunpu.performance.timeline import Timeline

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
    accents = [sum(_ACCENTS.get(mark, 0) for mark in set(tone.marks)) for tone in tones]
    ends_slur = np.array(["slur-stop" in tone.marks for tone in tones])
    # The data has no slurs, and a pianist's pedal hides gaps that another instrument would leave.
    held = np.clip(np.exp(held), _LEAST_HELD, _MOST_HELD)
    held = np.where(
        [bool(SHORT_MARKS & set(t.marks)) for t in tones],
        np.minimum(held, _MOST_HELD_IF_SHORT),
        held**_LEGATO,
    )
    return Expression(velocity + accents - _SLUR_END * ends_slur, delay, held, sigmoid(pedal))
