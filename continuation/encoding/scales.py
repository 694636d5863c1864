"""Pitches as staff steps in a key, so that a figure can be moved without leaving the key."""

from functools import cache

from xunpu.score import Key, Pitch
from xunpu.score.pitch import LETTERS, nearest_spelling, signature_alter

PITCHES = 128


def spelled(pitch_class: int, key: Key) -> int:
    """The usual spelling in this key, in fifths. Minor keys lean to the sharp side."""
    return nearest_spelling(pitch_class, key.centre)


@cache
def steps_in(key: Key) -> tuple[int, ...]:
    """Each pitch's staff step."""
    return tuple(Pitch.spelled(midi, spelled(midi % 12, key)).diatonic for midi in range(PITCHES))


@cache
def _scale(key: Key) -> tuple[int, ...]:
    alters = [signature_alter(letter, key.signature) for letter in LETTERS]
    return tuple(Pitch.at(step, alters[step % 7]).midi for step in range(7))


def pitch_at(step: int, key: Key) -> int:
    return _scale(key)[step % 7] + 12 * (step // 7)


def moved(pitch: int, steps: int, source: Key, key: Key) -> int:
    """A pitch of the key `source`, so many steps higher in `key`. It keeps its accidental where
    it only changes octave, or where the key moves with it."""
    step = steps_in(source)[pitch]
    is_parallel = source.tonic == key.tonic and source.mode != key.mode
    if steps % 7 == 0 and not is_parallel:
        return pitch + 12 * (steps // 7)
    is_carried = source.mode == key.mode and (4 * (key.tonic - source.tonic) - steps) % 7 == 0
    return pitch_at(step + steps, key) + (pitch - pitch_at(step, source)) * is_carried
