"""What the model is told about each bar before it writes it. 0 always means "not said"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log2

import numpy as np

from continuation.encoding.events import BARLINE, DURATIONS, Step
from xunpu.inference import Array

MOODS = ("", "happy", "tense", "sad", "calm")
TEXTURES = ("", "solo", "accompaniment", "pop", "melody")
GOALS = ("", "closed", "open", "other")
QUALITIES = {
    "major": (0, 4, 7),
    "minor": (0, 3, 7),
    "diminished": (0, 3, 6, 9),
    "seventh": (0, 4, 7, 10),
}
CHORDS = 1 + 12 * len(QUALITIES)
STYLE_SIZE = len(DURATIONS) + 8 + 14 + 4 + 6


@dataclass(frozen=True)
class Plan:
    beats: int
    unit: int  # the metre's denominator, as a power of two
    first: int  # the bar's extent, in thirty-seconds
    last: int
    key: int = 0  # 1 + 2 * the tonic's pitch class + 1 if minor
    bars_left: int = 0  # 1 in the bar that ends the phrase
    goal: int = 0  # how that phrase ends
    upper_attacks: int = 0
    lower_attacks: int = 0
    thickness: int = 0
    top: int = 0  # 1 + the highest pitch // 3
    bottom: int = 0
    intensity: int = 0  # 1 for ppp to 8 for fff
    tempo: int = 0
    mood: int = 0
    texture: int = 0
    chord: int = 0  # 1 + the root's pitch class * len(QUALITIES) + the quality
    second_chord: int = 0

    def transposed(self, semitones: int) -> "Plan":
        def moved(code: int, size: int) -> int:
            return code and 1 + (code - 1 + size * semitones) % (12 * size)

        return replace(
            self,
            key=moved(self.key, 2),
            top=self.top and min(max(self.top + round(semitones / 3), 1), 44),
            bottom=self.bottom and min(max(self.bottom + round(semitones / 3), 1), 44),
            chord=moved(self.chord, len(QUALITIES)),
            second_chord=moved(self.second_chord, len(QUALITIES)),
        )


PLAN_SIZES = {
    "beats": 17, "unit": 7, "first": BARLINE // 3 + 1, "last": BARLINE // 3 + 1, "key": 25,
    "bars_left": 10, "goal": len(GOALS), "upper_attacks": 17, "lower_attacks": 17, "thickness": 9,
    "top": 45, "bottom": 45, "intensity": 9, "tempo": 9, "mood": len(MOODS),
    "texture": len(TEXTURES), "chord": CHORDS, "second_chord": CHORDS,
}  # fmt: skip


def chord_code(root: int, quality: str) -> int:
    return 1 + root % 12 * len(QUALITIES) + list(QUALITIES).index(quality)


def chord_tones(code: int) -> set[int]:
    root, quality = divmod(code - 1, len(QUALITIES))
    return {(root + tone) % 12 for tone in list(QUALITIES.values())[quality]}


def second_chord_from(plan: Plan) -> int:
    """The position of the bar's second chord: half way, or on the last beat of three."""
    length = plan.beats * 96 >> plan.unit
    return length * 2 // 3 if plan.beats in (3, 9) else length // 2


def attack_class(count: float) -> int:
    """Exact up to eight attacks, and coarser above."""
    return 1 + (round(count) if count <= 8 else min(15, round(8 + 3 * log2(count / 8))))


def tempo_class(quarters_a_minute: float) -> int:
    return int(np.clip(round(3 * log2(quarters_a_minute / 40)) + 1, 1, 8))


def with_texture_of(plan: Plan, notes: Sequence[Step]) -> Plan:
    """The plan with the density, thickness and register that these notes have."""
    upper, lower = ({s.position for s in notes if (s.line > 1) == hand} for hand in (True, False))
    plan = replace(
        plan, upper_attacks=attack_class(len(upper)), lower_attacks=attack_class(len(lower))
    )
    if not notes:
        return plan
    thickness = min(8, 1 + round(3 * (len(notes) / (len(upper) + len(lower)) - 1)))
    pitches = [step.pitch for step in notes]
    return replace(
        plan, thickness=thickness, top=1 + max(pitches) // 3, bottom=1 + min(pitches) // 3
    )


def style_of(notes: Array) -> Array:
    """A whole reference, as rows of steps, summed up by its rhythms, intervals, lines and touch."""
    position, line, pitch, duration, touch = notes.T
    melody = pitch[line == 3]
    counted = (
        (duration, len(DURATIONS)),
        (position % 24 // 3, 8),
        (np.minimum(np.abs(np.diff(melody)), 13), 14),
        (line, 4),
        (touch, 6),
    )
    shares = [np.bincount(values, minlength=size) / max(len(values), 1) for values, size in counted]
    return np.sqrt(np.concatenate(shares)).astype(np.float32)
