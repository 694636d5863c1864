"""What the structure network can say. Changing anything here means training it anew."""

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
SUSPENSIONS = ("", "64", "4")
CADENCE_NAMES = {
    "PAC": "perfect authentic",
    "IAC": "imperfect authentic",
    "HC": "half",
    "DC": "deceptive",
    "EC": "evaded",
    "PC": "plagal",
}
CADENCES = ("", *CADENCE_NAMES)
PRIORS = ("metric", "motif", "harmony", "cadence", "repetition", "boundary")

# Output -> values for each pitch class. A chord is a root and a type; a key a tonic and a mode.
PITCHED_OUTPUTS = {"key": 2, "tonicised": 2, "chord": len(CHORD_TYPES), "bass": 1}
FRAME_OUTPUTS = {"change": 2, "suspension": len(SUSPENSIONS), "arrival": len(CADENCES), "goal": 2}
MEASURE_OUTPUTS = {"boundary": 2, "cadence": len(CADENCES), "section": 2, "opening": 2}
