"""From frame-by-frame evidence to spelled chords."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from structure.harmony.keys import spellings_in
from structure.harmony.numerals import numeral
from structure.harmony.paths import best_path, runs
from structure.model.evidence import RULED_OUT, Evidence
from structure.model.notes import TICKS
from structure.model.symbols import type_of
from structure.model.vocabulary import CHORD_TYPES, SUSPENSIONS
from xunpu.inference import Array
from xunpu.score import Chord, Key
from xunpu.score.analysis import Harmony
from xunpu.score.pitch import name_of, nearest_spelling

# These were chosen on the validation pieces.
_CHANGE_COST = 0.6, 0.8  # slope and offset, over the network's log-odds against a change
_BASS_WEIGHT = 1.2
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
_OVER_NO_BASS = RULED_OUT * (_STATES[:, 2] > 0)  # a tune alone implies chords, but no inversions
_SUSPENDED_TYPES = ("M", "m", "Mm7")
_DOMINANT_TYPES, _LEADING_TYPES = ("M", "Mm7", "+", "+7"), ("o", "o7", "%7")
_LEAST_CHANGE_COST = 0.1
_TONICS_CENTRE = 1.2  # in fifths above the signature: near keys' tonics lie around it
_CHORDS_CENTRE = 2.6  # and their chords' tones
_FIFTHS_A_TONE = 5  # a spelling so far off weighs as much as one tone that is not written


@dataclass(frozen=True)
class _Chord:
    """Notes are places on the line of fifths."""

    frame: int
    key: Key
    tonicised: Key
    root: int
    kind: str
    bass: int
    suspension: str

    def leads_to(self, tonic: int) -> bool:
        types = {1: _DOMINANT_TYPES, 5: _LEADING_TYPES}.get((self.root - tonic) % 12, ())
        return self.kind in types


def find_harmony(
    evidence: Evidence, keys: list[Key], closes: Mapping[int, int] | None = None
) -> tuple[Harmony, ...]:
    """`closes` has the frames in which cadences arrive, each with the code of its key."""
    odds, symbols, closes = evidence.log_odds, evidence.symbols_by_frame(), closes or {}
    costs = np.maximum(np.polyval(_CHANGE_COST, -np.diff(odds["change"])[:, 0]), _LEAST_CHANGE_COST)
    by_root = odds["chord"][:, _STATES[:, 0] * len(_TYPES) + _STATES[:, 1]]
    is_free = np.array([symbol is None for symbol in symbols])
    by_bass = _OVER_NO_BASS if evidence.notes.is_tune else odds["bass"][:, _STATES[:, 3]]
    path = best_path(by_root + _BASS_WEIGHT * by_bass, costs)
    suspensions = best_path(odds["suspension"], costs)
    printed = np.searchsorted(list(evidence.symbols), evidence.frames.start, "right")
    key_codes = np.array([2 * key.tonic + key.is_minor for key in keys])
    chords = []
    for first, last in runs(path * is_free, suspensions * is_free, printed, key_codes):
        if symbol := symbols[first]:
            chords.append(_printed(symbol, first, keys[first]))
        else:
            heard = _heard(evidence, first, last, keys[first], _STATES[path[first]].tolist())
            is_plain = heard.bass == heard.root and heard.kind in _SUSPENDED_TYPES
            chords.append(replace(heard, suspension=SUSPENSIONS[suspensions[first]] * is_plain))
    for index, chord in enumerate(chords):
        if symbols[chord.frame]:
            chords[index] = _applied(chord, chords[index + 1 : index + 4])
    for frame, key in closes.items():
        _put_in_key(chords, frame, key)
    return tuple(_harmony(evidence, chord) for chord in chords)


def _printed(symbol: Chord, frame: int, key: Key) -> _Chord:
    suspension = symbol.quality.partition("sus")[2]
    return _Chord(frame, key, key, symbol.root, type_of(symbol), symbol.lowest, suspension)


def _heard(evidence: Evidence, first: int, last: int, key: Key, state: list[int]) -> _Chord:
    root_class, kind, inversion, _ = state
    tones = CHORD_TYPES[_TYPES[kind]]
    tonicised = _key_beside(key, int(evidence.log_odds["tonicised"][first:last].sum(0).argmax()))
    if (root_class - tonicised.pitch_class) % 12 not in (7, 11):
        tonicised = key  # only a dominant or a leading-note chord is called applied
    root = _spelled_root(root_class, tones, tonicised, spellings_in(evidence, first, last))
    return _Chord(first, key, tonicised, root, _TYPES[kind], root + tones[inversion], "")


def _key_beside(key: Key, code: int) -> Key:
    tonic, is_minor = divmod(code, 2)
    if tonic == key.pitch_class:
        return key
    return Key(
        nearest_spelling(tonic, key.signature + _TONICS_CENTRE), "minor" if is_minor else "major"
    )


def _spelled_root(root_class: int, tones: tuple[int, ...], key: Key, written: Array) -> int:
    """The spelling whose chord is the written one, and failing that the nearest to the key."""
    centre = key.signature + _CHORDS_CENTRE - sum(tones) / len(tones)
    nearest, seen = nearest_spelling(root_class, centre), set(written.tolist())
    return max(
        (nearest, nearest - 12, nearest + 12),
        key=lambda root: (
            sum(root + tone in seen for tone in tones) - abs(root - centre) / _FIFTHS_A_TONE
        ),
    )


def _applied(chord: _Chord, following: list[_Chord]) -> _Chord:
    """A chord from outside the scale is named for the degree that it leads to, if it does."""
    key = chord.key
    scale = key.places
    if all(chord.root + tone in scale for tone in CHORD_TYPES[chord.kind]):
        return chord
    goal = next((own.root for own in following if own.root != chord.root), None)
    if chord.kind == "Mm7" and chord.root != key.tonic:  # on the tonic it may be a blues
        goal = chord.root - 1
    if goal is None or goal == key.tonic or goal not in scale[:-1] or not chord.leads_to(goal):
        return chord
    is_minor = goal + 4 not in scale and goal != key.tonic + 1
    return replace(chord, tonicised=Key(goal, "minor" if is_minor else "major"))


def _put_in_key(chords: list[_Chord], frame: int, code: int) -> None:
    """A cadence in a key that is only touched reads V7/V I/V, and not V7/V V."""
    index = int(np.searchsorted([chord.frame for chord in chords], frame, "right")) - 1
    goal = chords[index]
    key = _key_beside(goal.key, code)
    if key != goal.key:  # spelled as the chord is
        key = replace(key, tonic=nearest_spelling(key.pitch_class, goal.root))
    chords[index] = replace(goal, tonicised=key)
    while (index := index - 1) >= 0 and chords[index].leads_to(key.tonic):
        own = chords[index].key
        chords[index] = replace(chords[index], tonicised=own if own.tonic == key.tonic else key)


def _harmony(evidence: Evidence, chord: _Chord) -> Harmony:
    measure, tones = int(evidence.frames.measure[chord.frame]), CHORD_TYPES[chord.kind]
    onset = evidence.frames.start[chord.frame] - evidence.notes.starts[measure]
    above = chord.bass - chord.root
    inversion = tones.index(above) if above in tones else 0  # a pedal inverts nothing
    label = numeral(chord.root, chord.kind, inversion, chord.suspension, chord.key, chord.tonicised)
    names = name_of(chord.root), name_of(chord.bass)
    return Harmony(measure + 1, Fraction(int(onset), TICKS), chord.key, label, *names, chord.kind)
