"""The church modes and the pentatonic ones. The network knows only major and minor."""

from dataclasses import dataclass

import numpy as np

from structure.model.evidence import RULED_OUT, Evidence
from structure.model.notes import Notes, with_blocks
from structure.model.symbols import blocks_of
from structure.model.vocabulary import CHORD_TYPES, chord_code, key_code
from xunpu.inference import Array
from xunpu.score import Key, Score
from xunpu.score.concert import fifths_to_sounding, last_pitched_part
from xunpu.score.pitch import MODES

# Mode -> the note, in fifths above its tonic, that sets it apart from major or minor.
_TELLING_NOTES = {"dorian": 3, "mixolydian": -2, "phrygian": -5, "lydian": 6}
_PENTATONIC = ("gong", "zhi", "shang", "yu", "jue")  # by the tonic's place in the five fifths
_FEWEST_PENTATONIC_NOTES = 16  # fewer may lack two degrees by chance
# Shares of the time that may lie outside the scale.
_STRAY_IN_A_TUNE, _STRAY_IN_CHORDS, _STRAY_PENTATONIC = 0.04, 0.01, 0.02
_SIGNATURE_TRUST = 0.03  # as a share of the time, for each accidental that a scale differs by
# What speaks for a tune's tonic, in log-odds. They were fitted to folk tunes, whole and cut short.
_MODE_ODDS = {"major": 1.6, "mixolydian": 0.7, "dorian": 0.6, "minor": 0.6, "lydian": -1.0,
              "phrygian": -1.4}  # fmt: skip
_TIME_ON_TONIC, _TIME_ON_THIRD_OR_FIFTH = 10.0, 7.0
_OPENS_IN_THE_TRIAD, _ENDS_ON_IT, _PENTATONIC_ENDS_ON_IT = 1.4, 4.0, 6.0
_FRAGMENT, _WHOLE_TUNE = 4, 10  # measures, between which a last note comes to be trusted
_STATED_BONUS = 1.5  # for each frame of the key that the file names
_TONIC_BONUS = 1.0  # for the mode's own tonic chord, which the network hears as another key's
_FOREIGN_CHORD = -6.0


@dataclass(frozen=True)
class Mode:
    key: Key
    holds_throughout: bool = True  # or else the music may modulate
    is_pentatonic: bool = False


def find_mode(score: Score, evidence: Evidence) -> Mode | None:
    """The one that the file names, or that the music keeps to. None leaves it to the network."""
    notes = with_blocks(evidence.notes, blocks_of(evidence.symbols))
    is_tune = notes.is_tune
    signature = _scale(notes, _STRAY_IN_A_TUNE if is_tune else _STRAY_IN_CHORDS)
    stated = _stated_key(score)
    if stated and (is_tune or stated.mode != "minor"):
        key = stated
    elif signature is None:
        return None
    elif is_tune:
        key = _key_of_tune(notes, signature)
    elif modal := _mode_of_chords(notes, signature):
        key = modal
    else:
        return None
    return Mode(key, signature is not None, bool(pentatonic_mode(evidence.notes, key)))


def held_to_mode(evidence: Evidence, mode: Mode) -> Evidence:
    key, odds = mode.key, evidence.log_odds
    if not mode.holds_throughout:
        bonus = _STATED_BONUS * (np.arange(24) == key_code(key))
        return evidence.with_odds(key=odds["key"] + bonus)
    only = np.full_like(odds["key"], RULED_OUT)
    only[:, key_code(key)] = 0
    if key.mode not in _TELLING_NOTES and not mode.is_pentatonic:
        return evidence.with_odds(key=only)
    scale = key.places
    fits = np.full(odds["chord"].shape[1], _FOREIGN_CHORD)
    for root in scale:
        for kind, tones in CHORD_TYPES.items():
            if all(root + tone in scale for tone in tones):
                fits[chord_code(root, kind)] = _TONIC_BONUS * (root == key.tonic)
    return evidence.with_odds(key=only, tonicised=only, chord=odds["chord"] + fits)


def pentatonic_mode(notes: Notes, key: Key) -> str:
    """Its Chinese name, if the notes are five neighbours on the line of fifths."""
    lowest = _lowest_of_five(notes)
    return "" if lowest is None else _pentatonic_on(key, lowest)


def pentatonic_in(key: Key, old_name: str, old_key: Key) -> str:
    """The mode that the same five notes make on another tonic, if that is one of them."""
    if old_name not in _PENTATONIC:
        return ""
    return _pentatonic_on(key, old_key.tonic - _PENTATONIC.index(old_name))


def _pentatonic_on(key: Key, lowest: int) -> str:
    return _PENTATONIC[key.tonic - lowest] if 0 <= key.tonic - lowest < len(_PENTATONIC) else ""


def _lowest_of_five(notes: Notes) -> int | None:
    if len(notes.midi) >= _FEWEST_PENTATONIC_NOTES:
        for lowest in np.unique(notes.fifths).tolist():
            shares = [_share(notes, place, place) for place in range(lowest, lowest + 5)]
            if min(shares) > 0 and sum(shares) >= 1 - _STRAY_PENTATONIC:
                return int(lowest)
    return None


def _stated_key(score: Score) -> Key | None:
    """Many programs write "major" whatever the music is, so that alone is not believed."""
    part = last_pitched_part(score)
    stated = {(measure.signatures[part], measure.mode) for measure in score.measures}
    signature, mode = stated.pop()
    if stated or mode not in MODES or mode == "major":
        return None
    return Key.of_signature(signature + fifths_to_sounding(score, part), mode)


def _share(notes: Notes, lowest: int, highest: int) -> float:
    """Of the time, spent on these places of the line of fifths."""
    is_inside = (notes.fifths >= lowest) & (notes.fifths <= highest)
    return float(np.average(is_inside, weights=notes.end - notes.onset))


def _scale(notes: Notes, stray: float) -> int | None:
    """The signature of the seven notes that the music keeps to, if it does."""
    printed = int(notes.signature[0])
    shares = {own: _share(notes, own - 1, own + 5) for own in range(-7, 8)}
    best = max(shares, key=lambda own: shares[own] - _SIGNATURE_TRUST * abs(own - printed))
    return best if shares[best] >= 1 - stray else None


def _key_of_tune(notes: Notes, signature: int) -> Key:
    measures = notes.measure_at(notes.onset)
    on_downbeats = (notes.onset == notes.starts[measures]) & (notes.lead_in[measures] == 0)
    first, last = notes.fifths[on_downbeats.argmax()], notes.fifths[-1]
    is_whole = np.interp(measures[-1] + 1, (_FRAGMENT, _WHOLE_TUNE), (0, 1))
    ending = _ENDS_ON_IT if _lowest_of_five(notes) is None else _PENTATONIC_ENDS_ON_IT

    def odds(key: Key) -> float:
        triad = [key.tonic + tone for tone in CHORD_TYPES["m" if key.is_minor else "M"]]
        tonic, third, fifth = (_share(notes, place, place) for place in triad)
        return float(
            _MODE_ODDS[key.mode]
            + _TIME_ON_TONIC * tonic
            + _TIME_ON_THIRD_OR_FIFTH * (third + fifth)
            + _OPENS_IN_THE_TRIAD * (first in triad)
            + ending * is_whole * (last == key.tonic)
        )

    return _as_heard(notes, max((Key.of_signature(signature, m) for m in _MODE_ODDS), key=odds))


def _mode_of_chords(notes: Notes, signature: int) -> Key | None:
    """A church mode whose final opens the bass, closes it, and is heard there longest."""
    is_bass = np.diff(notes.onset, prepend=-1) > 0
    is_bass &= np.diff(notes.onset, append=-1) == 0  # a note by itself may be the tune's
    if not is_bass.any():
        return None
    bass = notes.only(is_bass)
    places: Array = np.unique(bass.fifths)
    final = int(max(places, key=lambda place: _share(bass, place, place)))
    mode = next((name for name in _TELLING_NOTES if signature + MODES[name] == final), None)
    first = bass.fifths[np.searchsorted(bass.onset[:-1], notes.starts[int(notes.lead_in[0] > 0)])]
    if not mode or not first == final == bass.fifths[-1]:
        return None
    key = _as_heard(notes, Key(final, mode))
    return key if key.mode == mode else None


def _as_heard(notes: Notes, key: Key) -> Key:
    """Without the note that tells a mode from major or minor, it is not called one."""
    if key.mode in _TELLING_NOTES and key.tonic + _TELLING_NOTES[key.mode] not in notes.fifths:
        return key.plain
    return key
