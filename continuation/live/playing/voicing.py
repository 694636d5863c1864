"""The keys that a groove's voices stand for."""

from xunpu.score import Chord

DRUM_KEYS = dict(zip("ksxhorctmf", (36, 38, 37, 42, 46, 51, 49, 48, 45, 41), strict=True))
_LOWEST = {"bass": (31, 31), "piano": (38, 57), "guitar": (40, 52)}  # for a root, and for a chord
_MOST_TONES = 4


def keys_of(part: str, voice: str, chord: Chord | None, doubted: frozenset[int]) -> list[int]:
    """Chords are voiced within one fixed octave, so that their notes move by small steps.

    A pitch class that is `doubted` gives way to the chord's others.
    """
    if part == "drums":
        return [DRUM_KEYS[voice]]
    if chord is None:
        return []
    (low, high), tones = _LOWEST[part], [7 * tone % 12 for tone in chord.tones]
    safe = [tone for tone in tones if tone not in doubted]
    bass = 7 * chord.lowest % 12
    root = low + ((safe[0] if bass in doubted else bass) - low) % 12
    # Of a large chord the hand takes the third, the seventh and the colours.
    held = safe if len(safe) <= _MOST_TONES else [safe[1], *safe[3:]][-_MOST_TONES:]
    voicing = sorted(high + (tone - high) % 12 for tone in held)
    if voice == "C":
        return [root] * (part == "guitar" and root < voicing[0]) + voicing
    if voice in "abc":
        return [[*voicing, voicing[0] + 12, voicing[-1] + 12]["abc".index(voice)]]
    if voice in "35":
        wanted = tones[min("R35".index(voice), len(tones) - 1)]
        return [root + (wanted - root) % 12 * (wanted not in doubted)]
    return [root + 12 * (voice == "8")]
