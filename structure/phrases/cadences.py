"""Cadences. Each one's kind, place and key are chosen together with the chords that it needs."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from structure.model.evidence import RULED_OUT, Evidence
from structure.model.notes import TICKS
from structure.model.vocabulary import CADENCES, CHORD_TYPES, chord_code, key_code
from structure.phrases.boundaries import find_boundaries, phrase_end_chances
from structure.phrases.songs import breaths, felt_onsets, is_song
from xunpu.inference import Array, log_softmax
from xunpu.score import Key
from xunpu.score.analysis import Cadence

# These were chosen on the validation pieces.
CADENCE_THRESHOLD = 0.45
_HARMONY_WEIGHT = 0.8  # of how well the chords fit a cadence, beside the network's odds for it
_KEY_BONUS = 2.0  # for a cadence's key, in the frames that lead to it
_LEAD_UP = 3  # frames
# In a song each phrase end is asked for its cadence, and the chords answer more than the network.
_SONG_HARMONY_WEIGHT, _SONG_LEAST_FIT = 2.0, 0.01
_UNLIKELY = 1e-4

_KEYS = sorted((Key(t, mode) for t in range(12) for mode in ("major", "minor")), key=key_code)
_MINOR, _MAJOR = ("m", "mm7"), ("M", "MM7")
# Chords, as their roots in fifths above the tonic and their types.
_Chords = dict[int, tuple[str, ...]]
_TONIC: _Chords = {0: (*_MAJOR, *_MINOR)}
_DOMINANT: _Chords = {1: ("M", "Mm7", "+", "+7")}
_DOMINANTS: _Chords = {1: (*_DOMINANT[1], *_MINOR), 5: ("o", "o7", "%7"), -2: ("M",)}
# Cadence -> the chords that lead to it, if that is fixed, and those that it arrives on.
_PROGRESSIONS: dict[str, tuple[_Chords, _Chords]] = {
    "PAC": ({1: _DOMINANTS[1]}, _TONIC),
    "IAC": (_DOMINANTS, _TONIC),
    "HC": ({}, _DOMINANT),
    "DC": (_DOMINANT, {3: (*_MINOR, "M"), -4: _MAJOR, -1: ("M", "m"), 6: ("o", "o7", "%7")}),
    "EC": (_DOMINANT, dict.fromkeys((0, 2, 3), tuple(CHORD_TYPES))),
    "PC": ({-1: (*_MAJOR, *_MINOR, "Mm7"), 2: (*_MINOR, "%7", "o")}, _TONIC),
}
_KINDS = CADENCES[1:]
# Cadence -> the notes on which a tune alone can make it, in semitones above the tonic.
_TUNE_RESTS_ON = {"PAC": (0,), "IAC": (0, 3, 4, 7), "HC": (2, 7, 10, 11), "PC": (0,)}
_IN_A_KEY_ONLY_TOUCHED = np.where(np.isin(_KINDS, ("PAC", "IAC")), 0.0, -1.5)  # in log-odds


def _members(chords: _Chords) -> Array:
    """(chords, keys): 1 where the network's chord is among these in that key."""
    table = np.zeros((12 * len(CHORD_TYPES), len(_KEYS)), np.float32)
    for column, key in enumerate(_KEYS):
        for root, kinds in chords.items():
            table[[chord_code(key.tonic + root, kind) for kind in kinds], column] = 1
    return table if chords else table + 1


# (kinds, chords, keys)
_APPROACHES, _GOALS = (
    np.array([_members(_PROGRESSIONS[kind][side]) for kind in _KINDS]) for side in (0, 1)
)


@dataclass(frozen=True)
class Close:
    frame: int
    kind: str
    key: int  # as the network codes it

    def as_cadence(self, evidence: Evidence) -> Cadence:
        measure = int(evidence.frames.measure[self.frame])
        onset = evidence.frames.start[self.frame] - evidence.notes.starts[measure]
        return Cadence(measure + 1, Fraction(int(onset), TICKS), self.kind)


def find_cadences(evidence: Evidence) -> tuple[Cadence, ...]:
    return tuple(close.as_cadence(evidence) for close in find_closes(evidence))


def find_closes(evidence: Evidence) -> list[Close]:
    """At most one for a measure."""
    if is_song(evidence):
        return _closes_of_song(evidence)
    closes, odds = [], evidence.log_odds
    is_likely = 1 - evidence.chance("cadence")[:, 0] > CADENCE_THRESHOLD
    for measure in np.flatnonzero(is_likely).tolist():
        inside = evidence.frames.inside(measure, measure + 1)
        fits = np.array([_fits(evidence, frame) for frame in range(inside.start, inside.stop)])
        where = log_softmax(odds["arrival"][inside, 1:].T).T
        scores = (odds["cadence"][measure, 1:] + where)[..., None]
        scores = scores + _HARMONY_WEIGHT * np.log(fits + _UNLIKELY)
        frame, kind, key = map(int, np.unravel_index(scores.argmax(), scores.shape))
        if fits[frame, kind, key] > _UNLIKELY:
            closes.append(Close(inside.start + frame, _KINDS[kind], key))
    return closes


def _closes_of_song(evidence: Evidence) -> list[Close]:
    notes, frames, closes = evidence.notes, evidence.frames, []
    resting, onsets = breaths(notes)[0], felt_onsets(notes)
    for end in find_boundaries(phrase_end_chances(evidence)):
        note, inside = resting[end.after - 1], frames.inside(end.after - 1, end.after)
        first = inside.start if note < 0 else int(frames.at(onsets[note]))
        # The chord under the resting note, or failing that a later one, which resolves it.
        for frame in range(first, inside.stop):
            fits = _fits(evidence, frame)
            if note >= 0:
                degrees = (notes.midi[note] - np.arange(12).repeat(2)) % 12
                fits[_KINDS.index("PAC")] *= degrees == 0
                if not evidence.symbols and notes.is_tune:
                    fits *= [np.isin(degrees, _TUNE_RESTS_ON.get(kind, ())) for kind in _KINDS]
            fits[_KINDS.index("IAC")] -= fits[_KINDS.index("PAC")]
            fits[_KINDS.index("EC")] = 0
            odds = log_softmax(evidence.log_odds["cadence"][end.after - 1, 1:])[:, None]
            scores = odds + _SONG_HARMONY_WEIGHT * np.log(np.maximum(fits, 0) + _UNLIKELY)
            kind, key = map(int, np.unravel_index(scores.argmax(), scores.shape))
            if fits[kind, key] > _SONG_LEAST_FIT:
                closes.append(Close(frame, _KINDS[kind], key))
                break
    return closes


def _fits(evidence: Evidence, frame: int) -> Array:
    """(kinds, keys): the chance that the key and the chords are those of that cadence."""
    odds, lead_up = evidence.log_odds, _lead_up(evidence, frame)
    goal = np.exp(odds["chord"][frame]) @ _GOALS
    approach = (np.exp(odds["chord"][lead_up]) @ _APPROACHES).max(1)
    touched = odds["tonicised"][[frame, lead_up.stop - 1]].max(0) + _IN_A_KEY_ONLY_TOUCHED[:, None]
    keys = np.maximum(odds["key"][frame], touched)
    fits = goal * approach * np.exp(keys)
    if evidence.symbols or not evidence.notes.is_tune:
        fits[_KINDS.index("PAC")] *= np.exp(odds["bass"][frame]).repeat(2)
    return fits


def _lead_up(evidence: Evidence, frame: int) -> slice:
    """The frames before the chord at `frame` began: a tune may reach its last note over it."""
    chords, measures = evidence.log_odds["chord"], evidence.frames.measure
    goal, earliest = chords[frame].argmax(), measures[frame] - 1
    while frame > 1 and chords[frame - 1].argmax() == goal and measures[frame - 1] >= earliest:
        frame -= 1
    return slice(max(frame - 2, 0), max(frame, 1))


def held_to_closes(evidence: Evidence, closes: list[Close]) -> Evidence:
    """So that the keys and chords that are chosen afterwards agree with the cadences."""
    keys, chords, basses = (evidence.log_odds[name].copy() for name in ("key", "chord", "bass"))
    for close in closes:
        frame, key = close.frame, _KEYS[close.key]
        chords[frame] += RULED_OUT * (1 - _GOALS[_KINDS.index(close.kind), :, close.key])
        keys[max(frame - _LEAD_UP, 0) : frame + 1, close.key] += _KEY_BONUS
        if close.kind == "HC":  # its chord is no tonic, though the next phrase may make it one
            dominant = key_code(Key(key.tonic + 1))
            keys[frame, dominant : dominant + 2] += RULED_OUT
        elif close.kind == "PAC":
            basses[frame] += RULED_OUT * (np.arange(12) != key.pitch_class)
    return evidence.with_odds(key=keys, chord=chords, bass=basses)
