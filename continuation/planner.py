"""The brief for a continuation: where its bars lie, what each should be like, and its bounds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from continuation.controls import Controls
from continuation.plan import GOALS, Plan, attack_class, chord_code, with_texture_of
from continuation.reference import Passage, blank_plan, key_code
from continuation.tokens import DURATIONS, Bar, Step
from xunpu.score import Key, Metre

_RECENT = 8  # bars that set the manner of the new ones
_PHRASE = 8
_FACTORS = {"sparser": 0.5, "denser": 1.8, "down": 0.65, "up": 1.4, "same": 1.0}


@dataclass(frozen=True)
class Brief:
    bars: list[Bar]
    plans: list[Plan]  # a chord that is set in one is required
    keys: list[Key]
    closes: bool  # with one held chord, in the last bar
    is_melody: bool
    held: list[Step]  # notes tied over from the reference
    grid: int  # every onset and end is a multiple of one of these, in steps
    triplet_grid: int
    lowest: int
    highest: int
    lean: float  # how much the controls want more notes (above 0) or fewer


def home_key(reference: Passage, signature: int) -> Key:
    """The key that the last key signature stands for; failing that, the one last heard."""
    keys = reference.keys
    for tolerance in (0, 1):  # old modal signatures lack a flat
        fitting = Counter(
            key for key in keys + 3 * keys[:4] if abs(key.signature - signature) <= tolerance
        )
        if fitting and fitting.most_common(1)[0][1] > 0.2 * len(keys):
            return fitting.most_common(1)[0][0]
    return keys[-1]


def make_brief(
    reference: Passage,
    bars: list[Bar],
    metre: Metre,
    home: Key,
    held: list[Step],
    controls: Controls,
    *,
    is_melody: bool,
) -> Brief:
    models = [notes for notes in reference.notes if notes][-_RECENT:]
    closes = len(bars) > 1
    # A reference that stops in another key is led home in the first half.
    keys = [
        reference.keys[-1] if index < len(bars) // 2 - 1 else home for index in range(len(bars))
    ]
    plans = []
    for index, (bar, key) in enumerate(zip(bars, keys, strict=True)):
        phrases_left, bars_left = divmod(len(bars) - 1 - index, _PHRASE)
        is_closed = (controls.ending == "closed") == (phrases_left % 2 == 0)
        last = reference.plans[-1]
        plan = replace(
            blank_plan(bar, metre), tempo=last.tempo, intensity=last.intensity, texture=last.texture
        )
        plan = replace(
            plan,
            key=key_code(key),
            bars_left=bars_left + 1,
            goal=GOALS.index("closed" if is_closed else "open"),
        )
        plans.append(_with_texture(plan, models, controls))
    if closes:
        plans[-2:] = _cadence(plans[-2], plans[-1], home, controls, is_melody)
    pitches = [step.pitch for notes in reference.notes[-4 * _RECENT :] + models for step in notes]
    reach = (4 if is_melody else 7) + 5 * (controls.energy == "up")
    lean = float(np.log(_FACTORS[controls.density] * _FACTORS[controls.energy]))
    return Brief(
        *(bars, plans, keys, closes, is_melody, held, *_grids(models, lean > 0)),
        *(max(21, min(*pitches, 96) - reach), min(108, max(*pitches, 33) + reach), lean),
    )


def _with_texture(plan: Plan, models: Sequence[list[Step]], controls: Controls) -> Plan:
    """As busy, thick and wide as the reference's recent bars, moved by the controls."""
    measured = [with_texture_of(plan, notes) for notes in models]
    factor = _FACTORS[controls.density] * _FACTORS[controls.energy]
    share = (plan.last - plan.first) / max(plan.last, 1)
    upper, lower = (
        np.median(
            [
                len({s.position for s in notes if (s.line > 1) == hand})
                for notes in [*models, *models[-2:]]
            ]
        )
        for hand in (True, False)
    )
    upper, lower = (max(count * factor * share, count > 0) for count in (upper, lower))
    plan = replace(plan, upper_attacks=attack_class(upper), lower_attacks=attack_class(lower))
    step = {"down": -1, "same": 0, "up": 1}[controls.energy]
    thickness, top, bottom = (
        round(np.median([getattr(p, name) for p in measured]))
        for name in ("thickness", "top", "bottom")
    )
    plan = replace(plan, thickness=min(max(thickness + step, 1), 8))
    if step:
        intensity = min(max((plan.intensity or 4) + 2 * step, 2), 7)
        plan = replace(
            plan, top=min(top + step, 44), bottom=max(bottom - step, 1), intensity=intensity
        )
    return plan


def _cadence(before: Plan, last: Plan, key: Key, controls: Controls, is_melody: bool) -> list[Plan]:
    tonic, quality = key.pitch_class, "minor" if key.is_minor else "major"
    if controls.ending == "closed":
        approach, goal = chord_code(tonic + 7, "seventh"), chord_code(tonic, quality)
    else:
        approach, goal = chord_code(tonic + 5, quality), chord_code(tonic + 7, "major")
    attacks = {"upper_attacks": attack_class(1), "lower_attacks": attack_class(not is_melody)}
    last = replace(last, chord=goal, second_chord=goal, thickness=1 if is_melody else 4, **attacks)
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
