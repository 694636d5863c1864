"""What the symbol network sees and says. Changing anything here means training it anew."""

STAFF_SPACE = 12  # pixels between two staff lines, after scaling
CELL = 4  # pixels to one cell of the centre and attribute maps
MASK_CELL = 2  # pixels to one cell of the masks

ACCIDENTALS = ("sharp", "flat", "natural", "double-sharp", "flat-flat")

# Each family has a map of centres; the `kind` attribute then tells its members apart.
FAMILIES: dict[str, tuple[str, ...]] = {
    "head": ("black", "half", "whole", "breve"),
    "tip": ("plain", "flag", "beam-begin", "beam-continue", "beam-end"),
    "rest": ("breve", "whole", "half", "quarter", "8", "16", "32", "64", "128", "multi"),
    "accidental": (*ACCIDENTALS, "key-sharp", "key-flat", "key-natural"),
    "dot": ("dot",),
    "clef": ("G", "F", "C", "G8", "percussion", "tab"),
    "metre": (*"0123456789", "common", "cut"),
    "barline": ("single", "double", "final", "repeat-start", "repeat-end", "repeat-both"),
    "numeral": (*"0123456789", "fingering"),
    "mark": (
        *("staccato", "staccatissimo", "accent", "tenuto", "strong-accent", "fermata"),
        *("trill-mark", "turn", "mordent", "inverted-mordent", "arpeggiate", "tremolo"),
    ),
    "dynamic": (
        *("ppp", "pp", "p", "mp", "mf", "f", "ff", "fff"),
        *("sf", "sfz", "fz", "fp", "rf", "sfp", "rfz"),
    ),
    "sign": ("pedal-down", "pedal-up", "octave", "segno", "coda", "simile"),
}
KINDS = tuple((family, kind) for family, kinds in FAMILIES.items() for kind in kinds)

LOWEST_STEP, HIGHEST_STEP = -14, 22  # half spaces above a staff's bottom line
STEMS = ("none", "up", "down", "both")

# Attribute -> number of values. All apply to heads; a few to tips and rests as well.
# A tremolo's `beams` are its strokes.
ATTRIBUTES = {
    "kind": len(KINDS),
    "step": HIGHEST_STEP - LOWEST_STEP + 1,
    "on_line": 2,
    "stem": len(STEMS),
    "beams": 6,
    "dots": 3,
    "accidental": 1 + len(ACCIDENTALS),
    "grace": 2,
    "tie_start": 2,
    "tie_stop": 2,
    "tuplet": 2,
}
# The centre's offset within its cell, and the distance from a head to its stem's tip.
MEASURES = ("dx", "dy", "reach")
REACH_UNIT = 4 * STAFF_SPACE

MASKS = ("middle_line", "staff_line", "stem", "beam", "barline", "brace", "curve", "hairpin",
         "bracket", "text")  # fmt: skip
COARSEST_CELL = 16  # pixels: the sides of what the network reads are multiples of this
INKED = 90  # of 255, above which a pixel of a sheet counts as ink

Box = tuple[float, float, float, float]  # left, top, right and bottom, on the straightened sheet
