"""One continuation being written, and what it may do next.

The masks here make every bar add up, stay on the keyboard and lie under two hands.
"""

from dataclasses import replace

import numpy as np

from continuation.encoding.events import BARLINE, DURATIONS, LINES, Step
from continuation.encoding.note_rows import PITCHES, Stream
from continuation.encoding.plan import CHORDS, QUALITIES, chord_tones
from continuation.planning.planner import Brief
from continuation.writing.motifs import Motif, degrees
from xunpu.inference import Array

_SPAN = 12  # semitones that one hand strikes at once
_FINGERS = 4
_POSITIONS, _PITCHES, _DURATIONS = np.arange(BARLINE + 1), np.arange(PITCHES), np.array(DURATIONS)
_MELODY = len(LINES) - 1


class Candidate:
    def __init__(
        self, brief: Brief, stream: Stream, cues: dict[int, Motif], guides: list[list[Step]]
    ) -> None:
        """`cues` are the motifs that the melody must open with, by the index of the new bar.

        `guides` are earlier bars, which the first new ones lean towards.
        """
        self._brief, self.stream, self.cues, self._guides = brief, stream, cues, guides
        self.bars: list[list[Step]] = []
        self.log_chance, self.is_finished = 0.0, False
        self._open_bar(brief.setting.bars[0].downbeat)
        stream.ends = [0] * len(LINES)
        for step in brief.setting.held:
            stream.ends[step.line] = step.position + DURATIONS[step.duration]

    def _open_bar(self, downbeat_before: int) -> None:
        index = len(self.bars)
        self._bar, self.plan = self._brief.setting.bars[index], self._brief.plans[index]
        self._is_closing = self._brief.closes and index == len(self._brief.plans) - 1
        self.bars.append([])
        self.stream.open_bar(self.plan, self._bar.downbeat - downbeat_before)
        cue = self.cues.get(index)
        is_possible = cue and self.stream.ends[_MELODY] <= cue.positions[0]
        # Where each of the motif's notes is still to come, and its move from the one before.
        self._due = (
            dict(zip(cue.positions, (None, *cue.moves), strict=True)) if cue and is_possible else {}
        )

    def set_chords(self, chord: int, second_chord: int) -> None:
        self.plan = replace(self.plan, chord=chord, second_chord=second_chord)
        self.stream.revise(self.plan)

    def take(self, step: Step) -> None:
        if step.position != BARLINE:
            self.bars[-1].append(step)
            self.stream.add(step)
            if step.line == _MELODY:
                self._due.pop(step.position, None)
        elif len(self.bars) < len(self._brief.setting.bars):
            self._open_bar(self._bar.downbeat)
        else:
            self.is_finished = True

    def guided(self) -> Step | None:
        """What the guide has next, if this bar has one."""
        if len(self.bars) > len(self._guides):
            return None
        last = self.bars[-1][-1][:3] if self.bars[-1] else ()
        return next(
            (step for step in self._guides[len(self.bars) - 1] if step[:3] > last), Step(BARLINE)
        )

    def haste(self) -> float:
        """Above 0 if the controls want notes to come faster than they so far have."""
        done = self.bars[:-1]
        behind = np.log((self._brief.notes_a_bar * len(done) + 4) / (sum(map(len, done)) + 4))
        return float(np.clip(self._brief.lean + 2 * behind * bool(self._brief.lean), -2, 2))

    def chords(self, required: int) -> Array:
        return np.arange(CHORDS) == required if required else np.arange(CHORDS) > 0

    def positions(self) -> Array:
        notes, bar = self.bars[-1], self._bar
        free = min(self.stream.ends[line] for line in self._lines_in_use())
        start = max(notes[-1].position + 1 if notes else bar.first, free)
        allowed = (start <= _POSITIONS) & (bar.last > _POSITIONS) & self._on_grid(_POSITIONS, start)
        if self._is_closing:
            allowed &= (bar.first == _POSITIONS) & (not notes)
        if notes:
            allowed[notes[-1].position] = self.lines(notes[-1].position).any()
        is_complete = bool(notes) and (not self._is_closing or notes[-1].line == _MELODY)
        if self._due:
            due = min(self._due)
            allowed[due], allowed[due + 1 :], is_complete = True, False, False
        allowed[BARLINE] = is_complete or not allowed.any()
        return allowed

    def _lines_in_use(self) -> list[int]:
        return (
            [_MELODY]
            if self._brief.setting.is_melody
            else [0, _MELODY]
            if self._is_closing
            else [*range(len(LINES))]
        )

    def _on_grid(self, times: Array, exception: int) -> Array:
        return (
            (times % self._brief.grid == 0)
            | (times % self._brief.triplet_grid == 0)
            | (times == exception)
        )

    def _struck(self, position: int, line: int) -> list[int]:
        """The pitches that this line's hand already strikes here."""
        return [
            s.pitch
            for s in self.bars[-1][-2 * _FINGERS :]
            if s.position == position and s.line // 2 == line // 2
        ]

    def lines(self, position: int) -> Array:
        notes = self.bars[-1]
        latest = notes[-1].line if notes and notes[-1].position == position else -1
        allowed = np.zeros(len(LINES), bool)
        for line in self._lines_in_use():
            is_single = self._brief.setting.is_melody or (
                line == _MELODY and len(self.bars) - 1 in self.cues
            )
            is_chord = line == latest and not is_single
            is_free = line > latest and self.stream.ends[line] <= position
            if (is_chord or is_free) and len(self._struck(position, line)) < _FINGERS:
                allowed[line] = self.pitches(position, line).any()
        if self._due:
            allowed[_MELODY] = position in self._due
            allowed[_MELODY - 1] &= position not in self._due  # it would tie the hand down
        if self._is_closing and not notes and allowed[0]:
            allowed[1:] = False  # the last chord has a bass
        return allowed

    def pitches(self, position: int, line: int) -> Array:
        struck, brief = self._struck(position, line), self._brief
        low = max([brief.lowest, *(pitch - _SPAN for pitch in struck)])
        high = min([brief.highest, *(pitch + _SPAN for pitch in struck)])
        is_chord = self.stream.continues_chord(position, line)
        if is_chord:
            below = self.bars[-1][-1].pitch
            low = max(low, below + (7 if below < brief.muddy else 1))
        allowed = (low <= _PITCHES) & (high >= _PITCHES)
        allowed[self.stream.sounding(position)] = False
        if line == _MELODY and (move := self._due.get(position)) is not None:
            scale = degrees(_PITCHES, self.plan.key)
            quoted = allowed & (scale == scale[self.stream.chords[_MELODY][-1]] + move)
            allowed = quoted if quoted.any() else allowed
        if self._is_closing:
            allowed &= max((step.pitch for step in self.bars[-1]), default=0) < _PITCHES
            allowed &= brief.highest - 12 * (line < _MELODY) > _PITCHES  # room for the tune
            root = (self.plan.chord - 1) // len(QUALITIES)
            needs_root = brief.setting.is_melody or (line == 0 and not is_chord)
            allowed &= np.isin(
                _PITCHES % 12, [root] if needs_root else list(chord_tones(self.plan.chord))
            )
        return allowed

    def durations(self, position: int, line: int) -> Array:
        if self.stream.continues_chord(position, line):
            return np.arange(len(DURATIONS)) == self.bars[-1][-1].duration
        # Nothing is held into the closing chord, or past the end.
        bars = self._brief.setting.bars
        is_before_close = self._brief.closes and not self._is_closing
        limit = (
            bars[-1].downbeat
            + (bars[-1].first if is_before_close else bars[-1].last)
            - self._bar.downbeat
        )
        if line == _MELODY:
            limit = min([limit, *(due for due in self._due if due > position)])
        ends = position + _DURATIONS
        allowed = (ends <= limit) & self._on_grid(ends, limit)
        allowed[0] |= not allowed.any()
        return allowed
