"""What the network hears in a score of any length, and what its chord symbols say."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from structure.model.frame_features import PITCHED_NOTATION, frame_features
from structure.model.frames import Frames, frames_of
from structure.model.measure_features import measure_features, prints_of
from structure.model.notes import Notes, notes_of, with_blocks
from structure.model.symbols import blocks_of, in_force, printed_chords, type_of
from structure.model.vocabulary import MEASURE_OUTPUTS, OUTPUTS, chord_code
from xunpu.errors import InputError
from xunpu.inference import Array, Network, Threads, load_network, log_softmax
from xunpu.score import Chord, Score, Tone

WEIGHTS = Path(__file__).parents[1] / "weights" / "structure.onnx"
RULED_OUT = -30.0  # in log-odds
# The network reads in windows, so that time and memory grow with length alone.
_MOST_KEPT, _MARGIN = 128, 14  # measures


@dataclass(frozen=True)
class Evidence:
    notes: Notes  # as written, without the chord symbols
    symbols: dict[int, Chord | None]  # by their ticks; None where none is in force
    frames: Frames
    log_odds: dict[str, Array]  # each output's log-probabilities, by frame or by measure
    prints: Array
    embeddings: Array  # of each measure, after attention
    attention: list[tuple[int, int, Array]]  # blocks, each with its first row and column

    def chance(self, name: str) -> Array:
        return np.exp(self.log_odds[name])

    def with_odds(self, **scores: Array) -> "Evidence":
        changed = {name: log_softmax(values) for name, values in scores.items()}
        return replace(self, log_odds=self.log_odds | changed)

    def symbols_by_frame(self) -> list[Chord | None]:
        chords = [None, *self.symbols.values()]
        counts = np.searchsorted(list(self.symbols), self.frames.start, "right")
        return [chords[count] for count in counts.tolist()]


def structure_network() -> Network:
    return load_network(WEIGHTS, Threads.ALL)


def gather_evidence(score: Score, tones: Sequence[Tone] | None = None) -> Evidence:
    """The network hears chord symbols as block chords. Its own chords then give way to them."""
    notes = notes_of(score, tones)
    symbols = in_force(printed_chords(score), notes)
    heard = with_blocks(notes, blocks_of(symbols))
    if not len(heard.midi):
        raise InputError("the score has no pitched notes")
    notes = notes if len(notes.midi) else heard
    opening = score.measures[0].notes
    is_spelled = bool(opening) and not any(note.played for note in opening)
    frames = frames_of(heard, cuts=list(symbols))
    log_odds, embeddings, attention = _answers(heard, frames, is_spelled)
    evidence = Evidence(notes, symbols, frames, log_odds, prints_of(notes), embeddings, attention)
    return _held_to_symbols(evidence) if symbols else evidence


def _answers(
    notes: Notes, frames: Frames, is_spelled: bool
) -> tuple[dict[str, Array], Array, list[tuple[int, int, Array]]]:
    """`is_spelled` is false if we chose the spelling and the signature, and not the composer."""
    prints, count = prints_of(notes), len(notes.lead_in)
    edges = np.linspace(0, count, 2 + (count - 1) // _MOST_KEPT).astype(int).tolist()
    outputs, attention = defaultdict(list), []
    for start, end in pairwise(edges):
        first, stop = max(0, start - _MARGIN), min(count, end + _MARGIN)
        window = frames.only(frames.inside(first, stop))
        inputs = frame_features(notes, window) | measure_features(notes, window, prints)
        inputs["pitched"][..., -PITCHED_NOTATION:] *= is_spelled
        answer = structure_network()(**{name: x[None] for name, x in inputs.items()})
        kept = slice(start - first, end - first)
        for name in (*OUTPUTS, "embedding"):
            rows = kept if name in (*MEASURE_OUTPUTS, "embedding") else window.inside(start, end)
            outputs[name].append(answer[name][0, rows])
        attention.append((start, first, answer["attention"][0, kept]))
    log_odds = {name: log_softmax(np.concatenate(outputs[name])) for name in OUTPUTS}
    return log_odds, np.concatenate(outputs["embedding"]), attention


def _held_to_symbols(evidence: Evidence) -> Evidence:
    chords, basses = (evidence.log_odds[name].copy() for name in ("chord", "bass"))
    for frame, chord in enumerate(evidence.symbols_by_frame()):
        if chord:
            chords[frame] = basses[frame] = RULED_OUT
            chords[frame, chord_code(chord.root, type_of(chord))] = 0
            basses[frame, chord.lowest * 7 % 12] = 0
    return evidence.with_odds(chord=chords, bass=basses)
