"""Running the network over a score of any length."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from structure.model import features
from structure.model.frames import Frames, Notes, frames_of, notes_of
from structure.model.vocabulary import FRAME_OUTPUTS, MEASURE_OUTPUTS, PITCHED_OUTPUTS
from xunpu.errors import InputError
from xunpu.inference import Array, load_network, log_softmax
from xunpu.score import Score, Tone

WEIGHTS = Path(__file__).parents[1] / "weights"
# The network reads windows as long as its training passages, so time grows with length alone.
_KEPT, _MARGIN = 48, 12  # measures


@dataclass(frozen=True)
class Evidence:
    notes: Notes
    frames: Frames
    log_odds: dict[str, Array]  # each output's log-probabilities, by frame or by measure
    prints: Array
    embeddings: Array  # of each measure, after attention
    attention: list[tuple[int, int, Array]]  # blocks, each with its first row and column

    def chance(self, name: str) -> Array:
        return np.exp(self.log_odds[name])


def gather_evidence(score: Score, tones: Sequence[Tone] | None = None) -> Evidence:
    notes = notes_of(score, tones)
    if not len(notes.midi):
        raise InputError("the score has no pitched notes")
    frames = frames_of(notes)
    inputs = features.features_of(notes, frames)
    if not score.measures[0].notes or any(n.played for n in score.measures[0].notes):
        inputs["pitched"][..., -features.PITCHED_NOTATION :] = 0  # spelled by us, not its composer
    network, count = load_network(WEIGHTS / "structure.onnx"), len(score.measures)
    outputs, embeddings, attention = defaultdict(list), [], []
    for start in range(0, count, _KEPT):
        last = min(count, start + _KEPT + _MARGIN)
        first = max(0, min(start - _MARGIN, last - _KEPT))
        inside = slice(*np.searchsorted(frames.measure, [first, last]))
        measure_of, measures = frames.measure[inside], np.arange(first, last)
        answer = network(
            pitched=inputs["pitched"][inside],
            frame=inputs["frame"][inside],
            measure=inputs["measure"][first:last],
            prints=inputs["prints"][:, first:last],
            member=(measure_of == measures[:, None]).astype(np.float32),
        )
        for name in (*PITCHED_OUTPUTS, *FRAME_OUTPUTS, *MEASURE_OUTPUTS):
            rows = measures if name in MEASURE_OUTPUTS else measure_of
            outputs[name].append(answer[name][(rows >= start) & (rows < start + _KEPT)])
        kept = slice(start - first, start - first + _KEPT)
        embeddings.append(answer["embedding"][kept])
        attention.append((start, first, answer["attention"][kept]))
    log_odds = {name: log_softmax(np.concatenate(parts)) for name, parts in outputs.items()}
    return Evidence(
        notes, frames, log_odds, inputs["prints"], np.concatenate(embeddings), attention
    )
