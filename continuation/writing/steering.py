"""What the controls ask of new bars: their key, style, motion and level."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp, log
from statistics import fmean

from continuation.controls import Controls
from continuation.encoding.events import HANDS
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import attack_count
from continuation.encoding.style import ERAS, GENRES, MOODS, TEXTURES, Style, tempo_class
from continuation.task import Freedom, NewBar
from xunpu.score import Key

_RECENT = 8  # bars, against which the controls move
_DENSITIES = {"sparser": 0.5, "same": 1.0, "denser": 1.8}
_ENERGIES = {"down": -1.0, "same": 0.0, "up": 1.0}
_ENERGY_OF_MOOD = {"happy": 0.5, "tense": 1.0, "sad": -0.5, "calm": -1.0}
_MOTION_OF_ENERGY = 1.6  # times the attacks
_USUAL_LEVEL, _SOFTEST, _LOUDEST = 4, 2, 7  # mp, pp and ff
_ATTACKS_A_BEAT = (1.4, 1.5, 1.3)  # of each hand, where there is no reference
_FREEDOMS = {
    "low": Freedom(
        1.0, 1.0, steadiness=0.1, source_bias=-6.0, most_restated=0.0, follows_figures=False
    ),
    "medium": Freedom(),
    "high": Freedom(0.95, 0.75, steadiness=1.0, source_bias=3.0, most_restated=0.85, recall=1.5),
}
_ERA_OF_GENRE = {"rag": "popular", "jig": "folk", "reel": "folk", "sarabande": "baroque",
                 "gavotte": "baroque", "minuet": "classical", "study": "classical"}  # fmt: skip
_CLEAR_LEAN = 0.3
_FIRST_LEVELS, _FURTHER_LEVELS = 0.6, 1.6  # dynamic levels gained at once, and by the end
_FIRST_LEAN, _FURTHER_LEAN = 0.8, 0.4  # likewise, of the change in density


def goal_key(home: Key, controls: Controls) -> Key:
    """A sad or tense mood turns a major key to minor, and a happy one a minor key to major."""
    is_minor = {"sad": True, "tense": True, "happy": False}.get(controls.mood, home.is_minor)
    if controls.to_key or is_minor == home.is_minor:
        return controls.to_key or home
    parallel = Key(home.tonic, "minor" if is_minor else "major")
    return Key(home.tonic - 12 * int(parallel.signature / 8), parallel.mode)


def left_behind(home: Key, goal: Key) -> frozenset[int]:
    """The old third, where the mode changes on one tonic."""
    is_recoloured = home.pitch_class == goal.pitch_class and home.is_minor != goal.is_minor
    return frozenset([(home.pitch_class + home.scale[2]) % 12] if is_recoloured else [])


def energy_of(controls: Controls) -> float:
    return _ENERGIES[controls.energy] or _ENERGY_OF_MOOD.get(controls.mood, 0.0)


def lean_of(controls: Controls) -> float:
    """The log of how many times as many attacks are wanted."""
    return log(_DENSITIES[controls.density]) + energy_of(controls) * log(_MOTION_OF_ENERGY)


def freedom_of(controls: Controls) -> Freedom:
    freedom = _FREEDOMS[controls.similarity]
    # A bar that is restated is as busy as it was.
    return replace(freedom, most_restated=0.0) if abs(lean_of(controls)) > _CLEAR_LEAN else freedom


def style_of(texture: str, controls: Controls, is_new_piece: bool) -> Style:
    usual = "romantic" if controls.genre else "classical"
    era = _ERA_OF_GENRE.get(controls.genre or "", usual) if is_new_piece else ""
    return Style(
        TEXTURES.index(texture),
        ERAS.index(era),
        list(GENRES).index(controls.genre or ""),
        MOODS.index(controls.mood) if controls.mood != "same" else 0,
    )


def steered(
    bars: Sequence[NewBar], reference: Sequence[EncodedBar], controls: Controls
) -> list[NewBar]:
    """With the attacks, tempo and levels that the controls want."""
    recent = [bar for bar in reference if bar.events and not bar.span.first][-_RECENT:]
    lean, energy, result = lean_of(controls), energy_of(controls), []
    for index, bar in enumerate(bars):
        progress, aim = (index + 1) / len(bars), bar.aim
        if energy:
            level = round(
                (aim.level or _USUAL_LEVEL) + energy * (_FIRST_LEVELS + _FURTHER_LEVELS * progress)
            )
            aim = aim._replace(level=min(max(level, _SOFTEST), _LOUDEST))
        if controls.to_tempo:
            aim = aim._replace(tempo=tempo_class(controls.to_tempo))
        attacks = bar.attacks
        if lean and not bar.last_notes:
            share = (bar.span.last - bar.span.first) / bar.span.last
            factor = exp(lean * (_FIRST_LEAN + _FURTHER_LEAN * progress)) * share
            attacks = tuple(max(factor * _usual(recent, bar, h), 1.0) for h in range(len(HANDS)))
        result.append(replace(bar, aim=aim, attacks=attacks, spread=energy))
    return result


def _usual(recent: Sequence[EncodedBar], bar: NewBar, hand: int) -> float:
    if not recent:
        return _ATTACKS_A_BEAT[hand] * max(len(bar.span.metre.beats), 3)
    return fmean(attack_count(old.plan.attacks[hand]) for old in recent)
