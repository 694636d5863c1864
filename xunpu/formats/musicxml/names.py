"""MusicXML's names for values and marks."""

from collections.abc import Iterable
from fractions import Fraction

_TYPES = ("maxima", "long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th",
          "128th", "256th", "512th", "1024th")  # fmt: skip
BASE_OF_TYPE = {name: Fraction(32, 2**index) for index, name in enumerate(_TYPES)}
TYPE_OF_BASE = {base: name for name, base in BASE_OF_TYPE.items()}

ARTICULATIONS = ("staccato", "staccatissimo", "accent", "strong-accent", "tenuto")
ORNAMENTS = (
    *("trill-mark", "shake", "mordent", "inverted-mordent"),
    *("turn", "inverted-turn", "vertical-turn", "delayed-turn", "delayed-inverted-turn"),
)
ORNAMENT_ACCIDENTALS = ("flat-flat", "flat", "natural", "sharp", "double-sharp")
OTHER_MARKS = ("fermata", "arpeggiate")
JUMPS = ("segno", "coda", "dacapo", "dalsegno", "tocoda", "fine")
DYNAMICS = (
    *("pppp", "ppp", "pp", "p", "mp", "mf", "f", "ff", "fff", "ffff"),
    *("sf", "sfp", "sfz", "sffz", "fz", "fp", "rf", "rfz"),
)

# What MuseScore 4 calls a new score and its composer. Typing on the page doesn't change them.
_PLACEHOLDERS = ("Untitled score", "Untitled Score", "Composer / arranger")

FORTE = 90  # the MIDI velocity of which a file's `dynamics` are percentages

# An analysis's labels carry this in their `id`, so that annotating again can replace them.
LABEL_ID = "xunpu-label"


def first_real(texts: Iterable[str]) -> str:
    """Of titles or of composers, the first that is neither empty nor a placeholder."""
    return next((text for text in texts if text and text not in _PLACEHOLDERS), "")
