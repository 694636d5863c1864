"""From frame-by-frame evidence to spelled chords."""

from fractions import Fraction

import numpy as np

from structure.harmony.keys import spellings_in
from structure.harmony.numerals import numeral
from structure.harmony.paths import best_path, runs
from structure.model.evidence import Evidence
from structure.model.frames import TICKS
from structure.model.vocabulary import CHORD_TYPES, SUSPENSIONS
from xunpu.inference import Array
from xunpu.score import Key
from xunpu.score.analysis import Harmony
from xunpu.score.pitch import name_of, nearest_spelling

_TYPES = list(CHORD_TYPES)
# Every chord in every inversion: root's pitch class, type, inversion, bass's pitch class.
_STATES = np.array(
    [
        (root, kind, inversion, (root + 7 * tone) % 12)
        for root in range(12)
        for kind, tones in enumerate(CHORD_TYPES.values())
        for inversion, tone in enumerate(tones)
    ]
)


def find_harmony(evidence: Evidence, keys: list[Key]) -> tuple[Harmony, ...]:
    odds, frames = evidence.log_odds, evidence.frames
    chords = _STATES[:, 0] * len(_TYPES) + _STATES[:, 1]
    costs = np.maximum(0.6 * (odds["change"][:, 0] - odds["change"][:, 1]) + 0.8, 0.1)
    path = best_path(odds["chord"][:, chords] + 0.8 * odds["bass"][:, _STATES[:, 3]], costs)
    suspensions = best_path(odds["suspension"], costs)
    key_codes = np.array([2 * key.tonic + key.is_minor for key in keys])
    found: list[Harmony] = []
    for first, last in runs(path, suspensions, key_codes):
        root_class, kind, inversion, _ = _STATES[path[first]].tolist()
        key, tones = keys[first], CHORD_TYPES[_TYPES[kind]]
        tonicised = _tonicised(odds["tonicised"][first:last].mean(0), key, root_class)
        root = _spelled_root(root_class, tones, tonicised, spellings_in(evidence, first, last))
        label = numeral(
            root, _TYPES[kind], inversion, SUSPENSIONS[suspensions[first]], key, tonicised
        )
        measure = int(frames.measure[first])
        onset = Fraction(int(frames.start[first] - evidence.notes.starts[measure]), TICKS)
        names = name_of(root), name_of(root + tones[inversion])
        found.append(Harmony(measure + 1, onset, key, label, *names, _TYPES[kind]))
    return tuple(found)


def _tonicised(log_odds: Array, key: Key, root_class: int) -> Key:
    tonic, is_minor = divmod(int(log_odds.argmax()), 2)
    # Only a dominant or a leading-note chord is called applied.
    if tonic == key.pitch_class or (root_class - tonic) % 12 not in (7, 11):
        return key
    return Key(nearest_spelling(tonic, key.signature + 1.2), "minor" if is_minor else "major")


def _spelled_root(root_class: int, tones: tuple[int, ...], key: Key, written: Array) -> int:
    """The spelling whose chord is the written one, and failing that the nearest to the key."""
    centre = key.signature + 2.6 - sum(tones) / len(tones)
    nearest, seen = nearest_spelling(root_class, centre), set(written.tolist())
    return max(
        (nearest, nearest - 12, nearest + 12),
        key=lambda root: sum(root + tone in seen for tone in tones) - abs(root - centre) / 5,
    )
