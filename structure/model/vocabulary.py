"""What the structure network can say. Changing anything here means training it anew."""

from xunpu.score import Key

# Chord type -> its tones from the root upwards, as places on the line of fifths.
CHORD_TYPES: dict[str, tuple[int, ...]] = {
    "M": (0, 4, 1),
    "m": (0, -3, 1),
    "o": (0, -3, -6),
    "+": (0, 4, 8),
    "Mm7": (0, 4, 1, -2),
    "mm7": (0, -3, 1, -2),
    "MM7": (0, 4, 1, 5),
    "o7": (0, -3, -6, -9),
    "%7": (0, -3, -6, -2),
    "+7": (0, 4, 8, -2),
    "Ger": (0, -10, -6, -9),
    "It": (0, -10, -6),
    "Fr": (0, 4, -6, -2),
}
AUGMENTED_SIXTHS = {"Ger": 6, "It": 6, "Fr": 2}  # each one's root, in fifths above its tonic
SUSPENSIONS = ("", "64", "4")
CADENCES = ("", "PAC", "IAC", "HC", "DC", "EC", "PC")
PRIORS = ("metric", "motif", "harmony", "cadence", "repetition", "boundary")

# Output -> values for each pitch class. A chord is a root and a type; a key a tonic and a mode.
PITCHED_OUTPUTS = {"key": 2, "tonicised": 2, "chord": len(CHORD_TYPES), "bass": 1}
FRAME_OUTPUTS = {
    "change": 2,  # of chord
    "modulation": 2,
    "suspension": len(SUSPENSIONS),
    "arrival": len(CADENCES),
    "goal": 2,  # of a phrase
    "outset": 2,  # of a phrase
}
MEASURE_OUTPUTS = {"boundary": 2, "cadence": len(CADENCES), "section": 2, "opening": 2}
OUTPUTS = (*PITCHED_OUTPUTS, *FRAME_OUTPUTS, *MEASURE_OUTPUTS)


def key_code(key: Key) -> int:
    """Its column in the outputs "key" and "tonicised"."""
    return 2 * key.pitch_class + key.is_minor


def chord_code(root: int, kind: str) -> int:
    """Its column in the output "chord". `root` is a place on the line of fifths."""
    return root * 7 % 12 * len(CHORD_TYPES) + list(CHORD_TYPES).index(kind)
