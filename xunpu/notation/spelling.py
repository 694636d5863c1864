"""Keys and spellings for plain pitches, and the accidentals that spelled notes need."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xunpu.score import Key, Note, Tone
from xunpu.score.pitch import nearest_spelling, signature_alter

ACCIDENTAL_OF_ALTER = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
ALTER_OF_ACCIDENTAL = {name: alter for alter, name in ACCIDENTAL_OF_ALTER.items()}

# Temperley's (2007) shares of passages in which each degree sounds, major and minor.
_PROFILES = np.array(
    [
        [0.748, 0.060, 0.488, 0.082, 0.670, 0.460, 0.096, 0.715, 0.104, 0.366, 0.057, 0.400],
        [0.712, 0.084, 0.474, 0.618, 0.049, 0.460, 0.105, 0.747, 0.404, 0.067, 0.133, 0.330],
    ]
)
_NEIGHBOURS = 12  # tones on each side that pull a spelling their way


def estimate_key(tones: Sequence[Tone]) -> Key:
    weights = np.full(12, 1e-6)
    for tone in tones:
        weights[tone.midi % 12] += min(float(tone.duration), 2.0) ** 0.5
    centred = _PROFILES - _PROFILES.mean(1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    fits = np.array([centred @ np.roll(weights, -tonic) for tonic in range(12)])
    tonic, is_minor = divmod(int(fits.argmax()), 2)
    return Key(nearest_spelling(tonic, 0.4 + 3 * is_minor), "minor" if is_minor else "major")


def spell(tones: Sequence[Tone], keys: Sequence[Key]) -> None:
    """Spell each unspelled tone by its key, its neighbours and where it leads."""
    # A minor key's leading note lies far to the sharp side, and so does its centre.
    homes = np.array([key.signature + (3.2 if key.mode == "minor" else 2.2) for key in keys])
    first = np.array(
        [nearest_spelling(t.midi % 12, home) for t, home in zip(tones, homes, strict=True)]
    )
    for index, (tone, key) in enumerate(zip(tones, keys, strict=True)):
        if tone.fifths is not None:
            continue
        around = first[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1].mean()
        centre = 0.6 * homes[index] + 0.4 * around
        if not -1 <= first[index] - key.signature <= 5:
            later = tones[index + 1 : index + _NEIGHBOURS]
            steps = (t.midi - tone.midi for t in later if t.onset > tone.onset)
            resolution = next((step for step in steps if 0 < abs(step) <= 2), 0)
            centre += {1: 2.0, -1: -1.5}.get(resolution, 0.0)  # sharps rise and flats fall
        tone.fifths = nearest_spelling(tone.midi % 12, min(max(centre, -4), 8))


def with_accidentals(notes: Sequence[Note], signatures: Sequence[int]) -> tuple[Note, ...]:
    """One measure's notes, each given the accidental that it cannot be read without."""
    in_force: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    result = list(notes)
    for index in sorted(range(len(notes)), key=lambda i: (notes[i].onset, not notes[i].grace)):
        note = notes[index]
        if note.pitch is None or note.tie_stop or not note.printed:
            continue
        staff, pitch = in_force[note.part, note.staff], note.pitch
        expected = staff.get(pitch.diatonic, signature_alter(pitch.letter, signatures[note.part]))
        if pitch.alter != expected and not note.accidental:
            result[index] = replace(note, accidental=ACCIDENTAL_OF_ALTER.get(pitch.alter, ""))
        staff[pitch.diatonic] = pitch.alter
    return tuple(result)
