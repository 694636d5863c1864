"""The chords that the networks tell apart, as numbers: the root's pitch class, 12 more if minor."""

import numpy as np

from xunpu.inference import Array
from xunpu.score import Chord
from xunpu.score.pitch import name_of, nearest_spelling

NO_CHORD = 24
TRIADS = NO_CHORD + 1
# (24, 3): the pitch classes of each triad's root, third and fifth.
TONES = np.array([[root, root + third, root + 7] for third in (4, 3) for root in range(12)]) % 12
SHARED_TONES = (TONES[:, None, :, None] == TONES[None, :, None, :]).sum((2, 3))
_MINOR_THIRD, _MAJOR_THIRD = -3, 4  # on the line of fifths


def triad_of(chord: Chord | None) -> int:
    """What lies beyond the third is dropped, and a chord with no third counts as major."""
    if chord is None:
        return NO_CHORD
    above = {tone - chord.root for tone in chord.tones}
    return chord.root * 7 % 12 + 12 * (_MINOR_THIRD in above and _MAJOR_THIRD not in above)


def chord_of(triad: int, signature: int = 0) -> Chord | None:
    """Spelled as near as can be to a key signature."""
    if triad == NO_CHORD:
        return None
    is_minor = triad >= 12
    centre = signature + 0.5 + 3 * is_minor
    return Chord(nearest_spelling(triad % 12, centre), "m" if is_minor else "")


def transposed(triads: Array, semitones: Array | int) -> Array:
    """Numbers that stand for no triad stay as they are."""
    is_triad = (triads >= 0) & (triads < NO_CHORD)
    return np.where(is_triad, triads // 12 * 12 + (triads + semitones) % 12, triads)


def harte_name(chord: Chord | None) -> str:
    """Of its triad, such as "Eb:min"."""
    if chord is None:
        return "N"
    return f"{name_of(chord.root)}:{'min' if triad_of(chord) >= 12 else 'maj'}"
