"""Keys and spellings for plain pitches."""

from collections.abc import Sequence
from statistics import correlation, fmean

from xunpu.score import Key, Tone
from xunpu.score.pitch import nearest_spelling

# Temperley's (2007) shares of passages in which each degree sounds, major and minor.
_PROFILES = (
    (0.748, 0.060, 0.488, 0.082, 0.670, 0.460, 0.096, 0.715, 0.104, 0.366, 0.057, 0.400),
    (0.712, 0.084, 0.474, 0.618, 0.049, 0.460, 0.105, 0.747, 0.404, 0.067, 0.133, 0.330),
)
_NEIGHBOURS = 12  # tones on each side that pull a spelling their way
_NEIGHBOURS_SAY = 0.4  # against the key's
# In fifths:
_PULL_OF_RESOLUTION = {1: 2.0, -1: -1.5}  # by the next step in semitones: sharps rise, flats fall
_FLATTEST_CENTRE, _SHARPEST_CENTRE = -4, 8  # beyond which double accidentals would be usual


def estimate_key(tones: Sequence[Tone]) -> Key:
    weights = [0.0] * 12
    for tone in tones:
        weights[tone.midi % 12] += min(float(tone.duration), 2.0) ** 0.5
    if len(set(weights)) == 1:
        return Key(0)
    fits = {
        (tonic, is_minor): correlation(profile, weights[tonic:] + weights[:tonic])
        for tonic in range(12)
        for is_minor, profile in enumerate(_PROFILES)
    }
    tonic, is_minor = max(fits, key=fits.__getitem__)
    return Key(nearest_spelling(tonic, 0.4 + 3 * is_minor), "minor" if is_minor else "major")


def spell(tones: Sequence[Tone], keys: Sequence[Key]) -> None:
    """Spell each unspelled tone by its key, its neighbours and where it leads."""
    first = [nearest_spelling(t.midi % 12, key.centre) for t, key in zip(tones, keys, strict=True)]
    for index, (tone, key) in enumerate(zip(tones, keys, strict=True)):
        if tone.fifths is not None:
            continue
        around = fmean(first[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1])
        centre = (1 - _NEIGHBOURS_SAY) * key.centre + _NEIGHBOURS_SAY * around
        is_in_the_scale = -1 <= first[index] - key.signature <= 5
        if not is_in_the_scale:
            later = tones[index + 1 : index + _NEIGHBOURS]
            steps = (t.midi - tone.midi for t in later if t.onset > tone.onset)
            resolution = next((step for step in steps if 0 < abs(step) <= 2), 0)
            centre += _PULL_OF_RESOLUTION.get(resolution, 0.0)
        centre = min(max(centre, _FLATTEST_CENTRE), _SHARPEST_CENTRE)
        tone.fifths = nearest_spelling(tone.midi % 12, centre)
