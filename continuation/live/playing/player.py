"""One player with a part: a groove that is kept, ornamented a little, and ended in phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from continuation.live.listening.features import FRAMES_A_SECOND
from continuation.live.listening.hearing import CHUNK, WEIGHTS
from continuation.live.listening.listener import Beat, Cue
from continuation.live.playing.grooves import (
    STRAIGHT,
    SWUNG,
    Groove,
    Stroke,
    endings_for,
    fitted,
    grooves_for,
    is_swung,
)
from continuation.live.playing.steps import (
    REGISTERS,
    STEPS,
    accents_on_steps,
    register_of,
    scorer_inputs,
)
from continuation.live.playing.voicing import DRUM_KEYS, keys_of
from continuation.live.sounds import Sound
from xunpu.inference import Array, load_network

CANDIDATES = 8
PHRASE_BARS = 4
_SECTION_BARS = 2 * PHRASE_BARS  # for which a groove is kept
_CRASH = Stroke(0, "c", 0.5)  # with which drums open a section
_ORNAMENTS = {"drums": "kks", "bass": "R5", "piano": "C", "guitar": "C"}
_EAGERNESS = 1.2  # added to each stroke's score: the likeliest part by itself is nearly silent
_LOYALTY = 3.0  # by how much another groove must score better
_STRUM = 0.007  # seconds from one string to the next
_WHIM = 0.4  # in nats, so that the best groove does not always win
_ADDED_BEATS = 0.25
# Velocities:
_ON_THE_DOWNBEAT, _ON_A_BEAT, _OFF_THE_BEAT = 12.0, 4, 10
_SWELL, _CYMBAL = 5, 14
_USUAL_VELOCITY, _UNEVENNESS = 84, 2.5
_HELD = 0.93  # of a stroke's length

_Option = TypeVar("_Option")


@dataclass(frozen=True)
class PlayedStroke:
    sound: Sound
    beat: Beat
    stroke: Stroke


class Player:
    def __init__(
        self,
        part: str,
        seed: int = 0,
        reference: Groove | None = None,
        *,
        is_compound: bool = False,
        selects: bool = True,
    ) -> None:
        """Without `selects`, any of the candidates is played, as the evaluation needs."""
        self._part, self._reference, self._selects = part, reference, selects
        self._is_compound, self._random = is_compound, np.random.default_rng(seed)
        self._scorer = load_network(WEIGHTS / "scorer/network.onnx")
        self._groove: Groove = frozenset()
        self._plan: Groove = frozenset()  # for the present bar
        self._last_bar: Groove = frozenset()
        self._beat: Beat | None = None
        self._bars = 0

    def play(self, cue: Cue) -> list[PlayedStroke]:
        """The notes that start in the cue's chunk."""
        if not cue.is_playing:
            self._beat, self._bars = None, 0
            return []
        played: list[PlayedStroke] = []
        ends = [*(beat.time for beat in cue.beats), cue.start + CHUNK]
        if self._beat:
            played += self._span(cue, self._beat, ends[0])
        for beat, end in zip(cue.beats, ends[1:], strict=True):
            if not self._beat or beat.place == 0 or beat.bar_length != self._beat.bar_length:
                self._open_bar(cue, beat)
            if self._part != "drums" and (not self._beat or beat.chord != self._beat.chord):
                self._mark_change(beat)
            self._beat = beat
            played += self._span(cue, beat, end)
        return played

    def _open_bar(self, cue: Cue, beat: Beat) -> None:
        is_fresh = not self._beat or beat.bar_length != self._beat.bar_length
        self._bars = int(beat.place == 0) if is_fresh else self._bars + 1
        self._last_bar = frozenset() if is_fresh else self._groove
        opens_section = self._bars % _SECTION_BARS == 1
        if is_fresh or opens_section:
            options = grooves_for(self._part, beat.bar_length, is_compound=self._is_compound)
            options = [fitted(self._reference, beat.bar_length)] if self._reference else options
            scores = self._scores(cue, beat, range(beat.bar_length), None) + _EAGERNESS
            bonus = [_LOYALTY * (option == self._groove) for option in options]
            self._groove = self._best(
                options, scores, bonus + self._random.gumbel(0, _WHIM, len(options))
            )
        self._plan = self._groove
        if self._bars and self._bars % PHRASE_BARS == 0:
            self._plan = self._any_of(endings_for(self._part, self._groove, beat.bar_length))
        elif self._part == "drums" and opens_section and self._bars > 1:
            replaced = {stroke for stroke in self._plan if not stroke.step and stroke.voice in "hr"}
            self._plan = self._plan - replaced | {_CRASH}

    def _mark_change(self, beat: Beat) -> None:
        """A new chord is played from its root, and at once if the groove would leave it unsaid."""
        first = beat.place * len(STEPS)
        own = {stroke for stroke in self._plan if first <= stroke.step < first + len(STEPS)}
        low = {stroke for stroke in own if stroke.step == first and stroke.voice in "358"}
        self._plan = self._plan - low | {stroke._replace(voice="R") for stroke in low}
        if beat.place and not own:
            voices = {"bass": "R", "piano": "RC", "guitar": "C"}[self._part]
            self._plan |= {Stroke(first, voice, beat.chord_lasts) for voice in voices}

    def _span(self, cue: Cue, beat: Beat, end: float) -> Iterator[PlayedStroke]:
        """Choose and play the part of one beat that lies in the chunk, and before `end`."""
        first = beat.place * len(STEPS)
        times = dict(enumerate((beat.time + beat.period * STEPS).tolist(), first))
        steps = [step for step, time in times.items() if cue.start <= time < end]
        planned = frozenset(stroke for stroke in self._plan if stroke.step in steps)
        is_ending = self._bars % PHRASE_BARS == 0 and beat.place == beat.bar_length - 1
        feel = SWUNG if is_swung(self._groove) else STRAIGHT
        free = [step for step in steps if step - first in feel[1:] and not is_ending]
        strokes = self._ornamented(cue, beat, planned, free) if free else planned
        for stroke in sorted(strokes):
            yield from self._sounds(beat, stroke, times[stroke.step])

    def _ornamented(self, cue: Cue, beat: Beat, planned: Groove, steps: list[int]) -> Groove:
        """The best of the plan and a few variations of it on these steps."""
        options = [planned, *(self._varied(planned, steps) for _ in range(CANDIDATES - 1))]
        scores = self._scores(cue, beat, [beat.place], self._last_bar or self._groove)
        return self._best(options, scores + _EAGERNESS / 2, np.zeros(len(options)))

    def _varied(self, strokes: Groove, steps: list[int]) -> Groove:
        """With one stroke off the beat added or taken away."""
        added = Stroke(self._any_of(steps), self._any_of(_ORNAMENTS[self._part]), _ADDED_BEATS)
        register = self._register(added)
        there = {s for s in strokes if s.step == added.step and self._register(s) == register}
        return strokes - there if there else strokes | {added}

    def _any_of(self, options: Sequence[_Option]) -> _Option:
        return options[int(self._random.integers(len(options)))]

    def _register(self, stroke: Stroke) -> int:
        if self._part == "drums":
            return register_of("drums", DRUM_KEYS[stroke.voice])
        return int(self._part != "bass" and stroke.voice in "Cabc")

    def _best(self, options: Sequence[Groove], scores: Array, bonus: Array) -> Groove:
        if not self._selects:
            return self._any_of(options)
        totals = [
            sum(scores[s.step, self._register(s)] for s in option if s.step < len(scores))
            for option in options
        ]
        return options[int(np.argmax(totals + bonus))]

    def _scores(self, cue: Cue, beat: Beat, places: Sequence[int], before: Groove | None) -> Array:
        """The log odds that a player strikes, by step and register, from earlier bars alone."""
        own = np.zeros((beat.bar_length * len(STEPS), REGISTERS))
        for stroke in before or ():
            own[stroke.step, self._register(stroke)] = 1
        length, known = beat.bar_length * beat.period, len(cue.accents) / FRAMES_A_SECOND
        scores = np.zeros_like(own)
        for place in places:
            start = beat.time + (place - beat.place) * beat.period - (cue.start - CHUNK - known)
            earlier = [s for s in start - length * np.arange(1, 5) if 0 <= s <= known - beat.period]
            heard = [accents_on_steps(cue.accents, s, beat.period) for s in earlier[:2] or [0]]
            rows = slice(place * len(STEPS), (place + 1) * len(STEPS))
            inputs = scorer_inputs(
                *(self._part, place, beat.bar_length, beat.period, np.mean(heard, 0)),
                own[rows] if before else None,
            )
            scores[rows] = self._scorer(frames=inputs[None])["logits"][0]
        return scores

    def _sounds(self, beat: Beat, stroke: Stroke, time: float) -> Iterator[PlayedStroke]:
        on_a_beat = _ON_A_BEAT if stroke.step else _ON_THE_DOWNBEAT
        weight = -_OFF_THE_BEAT if stroke.step % len(STEPS) else on_a_beat
        weight += _SWELL * ((self._bars - 1) % PHRASE_BARS) / PHRASE_BARS
        weight -= _CYMBAL * (stroke.voice in "hor")
        velocity = round(_USUAL_VELOCITY + weight + self._random.normal(0, _UNEVENNESS))
        if self._part != "drums":  # nothing rings on into the next chord
            left = beat.chord_lasts - float(STEPS[stroke.step % len(STEPS)])
            stroke = stroke._replace(beats=min(stroke.beats, left))
        end = time + _HELD * stroke.beats * beat.period
        for string, key in enumerate(keys_of(self._part, stroke.voice, beat.chord, beat.doubted)):
            start = time + _STRUM * string * (self._part == "guitar")
            yield PlayedStroke(Sound(start, end, key, velocity), beat, stroke)
