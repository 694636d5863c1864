"""Sampling several continuations side by side."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from continuation.decoding.draft import Candidate
from continuation.decoding.transformer import Decoder
from continuation.encoding.events import BARLINE, DURATIONS, LINES, Step
from continuation.encoding.note_rows import CHOICES, PITCHES
from xunpu.inference import Array, log_softmax

_LEAST_SHARE = 0.04  # of the likeliest value's chance; rarer values are never drawn
_SHORT = 6  # a sixteenth
_LOG_DURATIONS = np.log(np.add(DURATIONS, _SHORT))


@dataclass(frozen=True)
class Manner:
    temperature: float
    copy_penalty: float  # on the pitch that would carry on an exact copy of a known bar
    style_weight: float  # of the whole reference's style vector
    motif_weight: float  # in the ranking
    guidance: float  # towards the bars that the first new ones answer


class Sampler:
    def __init__(
        self,
        decoder: Decoder,
        candidates: list[Candidate],
        known: list[list[Step]],
        manner: Manner,
        random: np.random.Generator,
    ) -> None:
        """`known` are the reference's bars."""
        self._decoder, self._candidates, self._known, self._manner = (
            decoder,
            candidates,
            known,
            manner,
        )
        self._random = random
        self._chosen = np.zeros((len(candidates), len(CHOICES)), np.int64)

    def run(self) -> None:
        while active := [i for i, c in enumerate(self._candidates) if not c.is_finished]:
            self._decoder.hear([candidate.stream.row() for candidate in self._candidates])
            self._step(active)

    def _step(self, active: list[int]) -> None:
        candidates, chosen = self._candidates, self._chosen
        chosen[:] = 0
        chosen[:, :2] = [
            (candidate.plan.chord, candidate.plan.second_chord) for candidate in candidates
        ]
        opening = [index for index in active if not candidates[index].bars[-1]]
        self._choose("chord", opening, lambda c, _: c.chords(c.plan.chord))
        self._choose("second_chord", opening, lambda c, _: c.chords(c.plan.second_chord))
        for index in opening:
            candidates[index].set_chords(*chosen[index, :2].tolist())
        self._choose("position", active, lambda c, _: c.positions(), self._position_bias)
        playing = [index for index in active if chosen[index, 2] != BARLINE]
        self._choose("line", playing, lambda c, at: c.lines(at[0]), self._line_bias)
        for index in playing:
            chosen[index, 4:6] = candidates[index].stream.surroundings(*chosen[index, 2:4].tolist())
        self._choose("pitch", playing, lambda c, at: c.pitches(*at), self._pitch_bias)
        self._choose("duration", playing, lambda c, at: c.durations(*at), self._duration_bias)
        self._choose("touch", playing, lambda c, at: np.array(True))
        for index in active:
            position, line, _, _, *rest = chosen[index, 2:].tolist()
            candidates[index].take(Step(position, line, *rest))

    def _choose(
        self,
        choice: str,
        indices: list[int],
        allowed: Callable[[Candidate, list[int]], Array],
        bias: Callable[[Candidate, list[int]], Array] | None = None,
    ) -> None:
        """Both functions are given a candidate, and the position and line chosen for it."""
        if not indices:
            return
        odds = log_softmax(self._decoder.logits(choice, self._chosen)[indices])
        scores = odds / self._manner.temperature
        for row, index in enumerate(indices):
            candidate, at = self._candidates[index], self._chosen[index, 2:4].tolist()
            scores[row] += np.where(
                allowed(candidate, at), bias(candidate, at) if bias else 0, -1e4
            )
        scores[scores < scores.max(1, keepdims=True) + np.log(_LEAST_SHARE)] = -np.inf
        drawn = (scores + self._random.gumbel(size=scores.shape)).argmax(1)
        self._chosen[indices, CHOICES.index(choice)] = drawn
        for row, index in enumerate(indices):
            self._candidates[index].log_chance += float(odds[row, drawn[row]])

    def _towards_guide(self, candidate: Candidate, at: list[int], field: int, size: int) -> Array:
        """For the guide's value of a field, if the choices in `at` have followed it."""
        bias, step = np.zeros(size), candidate.guided()
        if step and list(step[: len(at)]) == at:
            bias[step[field]] = self._manner.guidance
        return bias

    def _position_bias(self, candidate: Candidate, _: list[int]) -> Array:
        now = candidate.bars[-1][-1].position if candidate.bars[-1] else 0
        waits = np.minimum(np.arange(BARLINE + 1), 3 * candidate.plan.last) - now
        return self._towards_guide(candidate, [], 0, BARLINE + 1) - candidate.haste() * np.log(
            np.maximum(waits, 0) + _SHORT
        )

    def _line_bias(self, candidate: Candidate, at: list[int]) -> Array:
        return self._towards_guide(candidate, at[:1], 1, len(LINES))

    def _pitch_bias(self, candidate: Candidate, at: list[int]) -> Array:
        return self._towards_guide(candidate, at, 2, PITCHES) + self._against_copying(candidate, at)

    def _duration_bias(self, candidate: Candidate, at: list[int]) -> Array:
        return (
            self._towards_guide(candidate, at, 3, len(DURATIONS))
            - 2 * candidate.haste() * _LOG_DURATIONS
        )

    def _against_copying(self, candidate: Candidate, at: list[int]) -> Array:
        """The further a bar has followed a known one note for note, the less it may go on."""
        bias, written = np.zeros(PITCHES), [step[:3] for step in candidate.bars[-1]]
        count = len(written)
        for bar in (*self._known, *candidate.bars[:-1]):
            if (
                len(bar) > count
                and list(bar[count][:2]) == at
                and [step[:3] for step in bar[:count]] == written
            ):
                bias[bar[count].pitch] = (
                    -self._manner.copy_penalty * ((count + 1) / len(bar)) ** 0.5
                )
        return bias
