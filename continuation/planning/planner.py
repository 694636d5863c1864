"""The brief for a continuation: where its bars lie, what each should be like, and its bounds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from continuation.controls import Controls
from continuation.encoding.events import DURATIONS, Bar, Step
from continuation.encoding.passage import Passage, blank_plan, key_code
from continuation.encoding.plan import (
    GOALS,
    MOODS,
    TEXTURES,
    Plan,
    attack_class,
    chord_code,
    tempo_class,
    with_texture_of,
)
from continuation.planning.analogy import likely_lags
from xunpu.notation.rhythm import GRID
from xunpu.score import Key, Metre

_RECENT = 8  # bars that set the manner of the new ones
_PHRASE = 8
_ANSWERING = 4  # new bars
_PROGRESSIONS = ("15614455", "14156455", "16451455", "15516455")  # a degree for each bar
# Degree -> its root above the tonic and its quality, in major and in minor.
_TRIADS = {
    "1": ((0, "major"), (0, "minor")),
    "4": ((5, "major"), (5, "minor")),
    "5": ((7, "major"), (7, "major")),
    "6": ((9, "minor"), (8, "major")),
}
_FACTORS = {"sparser": 0.5, "denser": 1.8, "down": 0.65, "up": 1.4, "same": 1.0}
_DIRECTIONS = {"down": -1, "same": 0, "up": 1}
_ENERGY_OF_MOOD = {"happy": 0.5, "tense": 1.0, "sad": -0.5, "calm": -1.0}


@dataclass(frozen=True)
class Setting:
    """What the score settles."""

    bars: list[Bar]
    metre: Metre
    home: Key
    tempo: float
    is_melody: bool
    held: list[Step]  # notes tied over from the reference


@dataclass(frozen=True)
class Brief:
    setting: Setting
    plans: list[Plan]  # a chord that is set in one is required
    keys: list[Key]
    grid: int  # every onset and end is a multiple of one of these, in steps
    triplet_grid: int
    lowest: int
    highest: int
    lean: float  # how much the controls want more notes (above 0) or fewer
    notes_a_bar: float
    lags: list[int]  # see `likely_lags`
    muddy: int = 45  # under this pitch, a chord's notes lie at least a fifth apart

    @property
    def closes(self) -> bool:
        """With one held chord, in the last bar."""
        return len(self.plans) > 1

    @property
    def beat(self) -> int:
        metre = self.setting.metre
        return int(metre.quarters * GRID) // len(metre.beats)


def home_key(reference: Passage, signature: int) -> Key:
    """The key that the last key signature stands for; failing that, the one last heard."""
    keys = reference.keys
    for tolerance in (0, 1):  # old modal signatures lack a flat
        fitting = Counter(
            k for k in keys + 3 * keys[:4] if abs(k.signature - signature) <= tolerance
        )
        if fitting and fitting.most_common(1)[0][1] > 0.2 * len(keys):
            return fitting.most_common(1)[0][0]
    return keys[-1]


def goal_key(home: Key, controls: Controls) -> Key:
    """A sad or tense mood turns a major key to minor, and a happy one a minor key to major."""
    is_minor = {"sad": True, "tense": True, "happy": False}.get(controls.mood, home.is_minor)
    parallel = Key(home.tonic, "minor" if is_minor else "major")
    if abs(parallel.signature) > 7:
        parallel = Key(parallel.tonic - 12 * int(np.sign(parallel.signature)), parallel.mode)
    return controls.to_key or parallel


def make_brief(reference: Passage, setting: Setting, controls: Controls) -> Brief:
    bars, goal = setting.bars, goal_key(setting.home, controls)
    models = [notes for notes in reference.notes if notes][-_RECENT:] or [_plain_bar(bars[-1])]
    last = (
        reference.plans[-1] if reference.plans else Plan(0, 0, 0, 0, texture=TEXTURES.index("solo"))
    )
    # Music that stops in another key is led to the goal in the first half; a new mode is at once.
    is_recoloured = not controls.to_key and goal != setting.home
    arrival = 0 if is_recoloured or not reference.keys else max(len(bars) // 2 - 1, 0)
    keys = [reference.keys[-1] if index < arrival else goal for index in range(len(bars))]
    energy = _DIRECTIONS[controls.energy] or _ENERGY_OF_MOOD.get(controls.mood, 0.0)
    lean = float(np.log(_FACTORS[controls.density]) + energy * np.log(1.45))
    lags, plans = likely_lags(reference.bars, reference.notes, bars[0]), []
    for index, (bar, key) in enumerate(zip(bars, keys, strict=True)):
        phrases_left, bars_left = divmod(len(bars) - 1 - index, _PHRASE)
        is_closed = (controls.ending == "closed") == (phrases_left % 2 == 0)
        progress = (index + 1) / len(bars)
        plan = replace(
            blank_plan(bar, setting.metre),
            key=key_code(key),
            bars_left=bars_left + 1,
            goal=GOALS.index("closed" if is_closed else "open"),
            intensity=int(
                np.clip(round((last.intensity or 4) + energy * (0.6 + 1.6 * progress)), 2, 7)
            )
            if energy
            else last.intensity,
            tempo=tempo_class(setting.tempo)
            if controls.to_tempo or not reference.plans
            else last.tempo,
            mood=MOODS.index(controls.mood) if controls.mood != "same" else 0,
            texture=last.texture,
        )
        # The first bars are like those that they answer; later ones, like the recent ones at large.
        like = reference.notes[index % lags[0] - lags[0]] if lags and index < _ANSWERING else []
        plans.append(
            _with_texture(
                plan, [like] if like else models, lean * (0.8 + 0.4 * progress), round(energy)
            )
        )
    if arrival and controls.to_key and keys[0] != goal:
        plans[arrival - 1] = replace(
            plans[arrival - 1], second_chord=chord_code(goal.pitch_class + 7, "seventh")
        )
        plans[arrival] = replace(plans[arrival], chord=_tonic(goal))
    if not reference.plans:
        plans = _with_progression(plans, goal, controls.seed)
    if len(bars) > 1:
        plans[-2:] = _cadence(plans[-2], plans[-1], goal, controls, setting.is_melody)
    pitches = [step.pitch for notes in reference.notes[-4 * _RECENT :] + models for step in notes]
    reach = (4 if setting.is_melody else 7) + 5 * (energy > 0)
    lowest, highest = max(21, min(*pitches, 96) - reach), min(108, max(*pitches, 33) + reach)
    return Brief(
        setting,
        plans,
        keys,
        *_grids(models, lean > 0.1 or not reference.plans),
        lowest,
        highest,
        lean,
        float(np.exp(lean) * np.mean([len(notes) for notes in models])),
        lags,
    )


def _plain_bar(bar: Bar) -> list[Step]:
    """Stands in for a reference where there is none: a tune over a bass in eighths."""
    eighth, times = DURATIONS.index(GRID // 2), range(0, bar.last, GRID // 2)
    tune = [Step(time, 3, 79, eighth) for index, time in enumerate(times) if index % 3 < 2]
    return sorted([Step(time, 0, 43, eighth) for time in times] + tune)


def _with_texture(plan: Plan, models: Sequence[list[Step]], lean: float, energy: int) -> Plan:
    """As busy, thick and wide as the reference's recent bars, moved by the controls."""
    measured = [with_texture_of(plan, notes) for notes in models]
    factor = np.exp(lean) * (plan.last - plan.first) / max(plan.last, 1)
    upper, lower = (
        np.median(
            [
                len({s.position for s in notes if (s.line > 1) == hand})
                for notes in [*models, *models[-2:]]
            ]
        )
        for hand in (True, False)
    )
    upper, lower = (max(count * factor, float(count > 0)) for count in (upper, lower))
    plan = replace(plan, upper_attacks=attack_class(upper), lower_attacks=attack_class(lower))
    thickness, top, bottom = (
        round(np.median([getattr(p, name) for p in measured]))
        for name in ("thickness", "top", "bottom")
    )
    plan = replace(plan, thickness=min(max(thickness + energy, 1), 8))
    return replace(plan, top=min(top + energy, 44), bottom=max(bottom - energy, 1))


def _tonic(key: Key) -> int:
    return chord_code(key.pitch_class, "minor" if key.is_minor else "major")


def _with_progression(plans: list[Plan], key: Key, seed: int) -> list[Plan]:
    """With nothing to go on from, the model would rest on the tonic."""
    roots = _PROGRESSIONS[seed % len(_PROGRESSIONS)]
    harmonised = []
    for plan, degree in zip(plans, cycle(roots), strict=False):
        semitones, quality = _TRIADS[degree][key.is_minor]
        harmonised.append(replace(plan, chord=chord_code(key.pitch_class + semitones, quality)))
    return harmonised


def _cadence(before: Plan, last: Plan, key: Key, controls: Controls, is_melody: bool) -> list[Plan]:
    tonic = key.pitch_class
    if controls.ending == "closed":
        approach, goal = chord_code(tonic + 7, "seventh"), _tonic(key)
    else:
        approach, goal = _tonic(Key(key.tonic - 1, key.mode)), chord_code(tonic + 7, "major")
    last = replace(last, chord=goal, second_chord=goal, thickness=1 if is_melody else 4)
    last = replace(last, upper_attacks=attack_class(1), lower_attacks=attack_class(not is_melody))
    return [replace(before, second_chord=approach), last]


def _grids(models: Sequence[list[Step]], is_busier: bool) -> tuple[int, int]:
    """No finer than the reference, and triplets only if it has some."""
    times = [
        t
        for notes in models
        for s in notes
        for t in (s.position, s.position + DURATIONS[s.duration])
    ]
    binary = int(np.gcd.reduce([12, *(time for time in times if time % 3 == 0)]))
    binary = max(3, binary // 2) if is_busier else binary
    thirds = [time for time in times if time % 3]
    is_habit = len(thirds) > 0.02 * len(times)
    return binary, max(2, int(np.gcd.reduce([8, *thirds]))) if is_habit else binary
