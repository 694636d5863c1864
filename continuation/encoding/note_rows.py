"""A passage in the making, and what the model is shown of it at each step.

A small model learns slowly to look back for the bar that it should vary. So each step comes with
echoes: what followed at this place one, two and four bars ago, and what followed the last time
that the same rhythm, or the same notes, had just been heard. The model weighs them itself.
"""

from bisect import bisect_right
from copy import copy
from operator import attrgetter

from continuation.encoding.events import BARLINE, DURATIONS, LINES, TOUCHES, Step
from continuation.encoding.plan import PLAN_SIZES, Plan

PITCHES = 128
ECHOES = 5
_BARS_BACK = (1, 2, 4)
_MATCH_LENGTHS = (12, 6, 3, 1)

# The columns of a row, and how many values each takes.
STEP_SIZES = {
    "position": BARLINE + 1,
    "line": len(LINES),
    "pitch": PITCHES,
    "duration": len(DURATIONS),
    "touch": len(TOUCHES),
}
STATE_SIZES = {
    **{"pitch_class": 13, "leap": 49, "upper_done": 33, "lower_done": 33},
    **{f"end{line}": BARLINE + 1 for line in range(len(LINES))},
}
ECHO_SIZES = STEP_SIZES | {"moved": PITCHES, "strength": 1 + len(_MATCH_LENGTHS)}
ROW_SIZES = {
    **STEP_SIZES,
    **STATE_SIZES,
    **PLAN_SIZES,
    **{f"echo{echo}_{name}": size for echo in range(ECHOES) for name, size in ECHO_SIZES.items()},
}
COLUMN = {name: index for index, name in enumerate(ROW_SIZES)}
# What is settled about the next step, in order. `anchor` and `sounding` follow from those before.
CHOICES = (
    "chord",
    "second_chord",
    "position",
    "line",
    "anchor",
    "sounding",
    "pitch",
    "duration",
    "touch",
)

_NO_ECHO = (0,) * len(ECHO_SIZES)
_plan_values = attrgetter(*PLAN_SIZES)


class Stream:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.ends = [0] * len(LINES)  # when each line is free, from this bar's downbeat
        self.chords: list[tuple[int, ...]] = [()] * len(LINES)  # each line's latest pitches
        self._leaps: list[int] = []
        self._barlines: list[int] = []  # indices of steps
        self._plan: tuple[int, ...] = ()
        self._done = [0, 0]  # attacks so far in this bar, upper hand and lower
        self._struck = [-1, -1]
        self._histories: tuple[list[int], list[int]] = ([], [])  # of rhythms, and of notes
        self._followers: dict[int, int] = {}
        self._matches = [(0, 0), (0, 0)]

    def fork(self) -> "Stream":
        other = Stream()
        vars(other).update({name: copy(value) for name, value in vars(self).items()})
        other._histories = (self._histories[0][:], self._histories[1][:])
        return other

    def open_bar(self, plan: Plan, downbeat_moved_by: int) -> None:
        self.ends = [max(0, end - downbeat_moved_by) for end in self.ends]
        self._done, self._struck = [0, 0], [-1, -1]
        self._barlines.append(len(self.steps))
        self.revise(plan)
        self._append(Step(BARLINE), 0)

    def revise(self, plan: Plan) -> None:
        self._plan = _plan_values(plan)

    def continues_chord(self, position: int, line: int) -> bool:
        return self.steps[-1][:2] == (position, line)

    def anchor(self, position: int, line: int) -> int:
        """The pitch that the next note's interval is counted from."""
        chord = self.chords[line] or (48 + 8 * line,)
        return chord[-1] if self.continues_chord(position, line) else chord[0]

    def sounding(self, position: int) -> list[int]:
        return [
            p
            for end, chord in zip(self.ends, self.chords, strict=True)
            if end > position
            for p in chord
        ]

    def surroundings(self, position: int, line: int) -> tuple[int, int]:
        """The anchor, and the sounding pitch classes as bits."""
        classes = 0
        for pitch in self.sounding(position):
            classes |= 1 << pitch % 12
        return self.anchor(position, line), classes

    def add(self, step: Step) -> None:
        position, line, pitch, duration, _ = step
        leap = pitch - self.anchor(position, line)
        self.chords[line] = (
            (*self.chords[line], pitch) if self.continues_chord(position, line) else (pitch,)
        )
        self.ends[line] = position + DURATIONS[duration]
        hand = line < 2
        self._done[hand] += self._struck[hand] != position
        self._struck[hand] = position
        self._append(step, leap)

    def _append(self, step: Step, leap: int) -> None:
        self.steps.append(step)
        self._leaps.append(leap)
        codes = (
            hash((step.position, step.line, step.duration)),
            hash((step.line, step.pitch, step.duration)),
        )
        for kind, history in enumerate(self._histories):
            history.append(codes[kind])
            self._matches[kind] = (0, 0)
            for rank, length in enumerate(reversed(_MATCH_LENGTHS), 1):
                context = hash((kind, length, *history[-length:]))
                if context in self._followers:
                    self._matches[kind] = self._followers[context], rank
                self._followers[context] = len(self.steps)

    def row(self) -> list[int]:
        """The model's input for choosing the step after the latest one."""
        step = self.steps[-1]
        is_note = step.position != BARLINE
        row = [
            *step,
            1 + step.pitch % 12 if is_note else 0,
            min(max(self._leaps[-1], -24), 24) + 24,
        ]
        row += [min(done, 32) for done in self._done]
        row += [min(end, BARLINE) for end in self.ends]
        row += self._plan if is_note else (*self._plan[:-2], 0, 0)  # its chords are yet to choose
        for index, strength in (*map(self._bars_ago, _BARS_BACK), *self._matches):
            if strength:
                echo = self.steps[index]
                position = step.position if echo.position == self.steps[index - 1].position else -1
                moved = self.anchor(position, echo.line) + self._leaps[index]
                row += (*echo, min(max(moved, 1), PITCHES - 2), strength)
            else:
                row += _NO_ECHO
        return row

    def _bars_ago(self, bars: int) -> tuple[int, int]:
        """The step that came after this place then, and how exactly the place was met."""
        if len(self._barlines) <= bars:
            return 0, 0
        first, last = self._barlines[-1 - bars] + 1, self._barlines[-bars]
        step = self.steps[-1]
        if step.position == BARLINE:
            return first, 2
        after = bisect_right(self.steps, (step.position, step.line, PITCHES), first, last)
        same = bisect_right(self.steps, step[:2], first, after)
        depth = len(self.chords[step.line])
        return min(same + depth, after), 2 if same + depth <= after else 1
