"""What ABC's decorations and quoted texts mean in the score model."""

import re
from fractions import Fraction

from xunpu.formats.abc.text import unescaped
from xunpu.formats.musicxml.names import DYNAMICS
from xunpu.formats.signs import chord_or_words
from xunpu.score import Direction

SHORTHANDS = {".": "!staccato!", "~": "!roll!", "H": "!fermata!", "L": "!accent!",
              "M": "!lowermordent!", "O": "!coda!", "P": "!uppermordent!", "S": "!segno!",
              "T": "!trill!", "u": "!upbow!", "v": "!downbow!"}  # fmt: skip
MARKS = {
    "staccato": "staccato", "dot": "staccato", "wedge": "staccatissimo", "tenuto": "tenuto",
    ">": "accent", "accent": "accent", "emphasis": "accent", "^": "strong-accent",
    "marcato": "strong-accent", "fermata": "fermata", "invertedfermata": "fermata",
    "trill": "trill-mark", "trill(": "trill-mark", "lowermordent": "mordent", "mordent": "mordent",
    "uppermordent": "inverted-mordent", "pralltriller": "inverted-mordent", "roll": "turn",
    "turn": "turn", "turnx": "inverted-turn", "invertedturn": "inverted-turn",
    "invertedturnx": "turn", "arpeggio": "arpeggiate",
    "/": "tremolo-1", "//": "tremolo-2", "///": "tremolo-3",
}  # fmt: skip
# The octaves that the notes under a line sound above their letters.
OCTAVE_LINES = {"8va(": 1, "8vb(": -1, "8va)": 0, "8vb)": 0}
MEANINGLESS = ("nil", "none", "trill)")

_DIRECTIONS = {
    **{level: ("dynamic", level) for level in DYNAMICS},
    **dict.fromkeys(("crescendo(", "<("), ("wedge", "crescendo")),
    **dict.fromkeys(("diminuendo(", ">("), ("wedge", "diminuendo")),
    **dict.fromkeys(("crescendo)", "<)", "diminuendo)", ">)"), ("wedge", "stop")),
    **dict.fromkeys(("d.c.", "dacapo"), ("jump", "dacapo")),
    **dict.fromkeys(("d.s.", "dalsegno"), ("jump", "dalsegno")),
    **{
        f"{back}al{goal}".lower(): ("words", f"{back} al {goal}")
        for back in ("D.C.", "D.S.")
        for goal in ("Fine", "Coda")
    },
    **dict.fromkeys(("dacoda", "tocoda"), ("jump", "tocoda")),
    **{name: ("jump", name) for name in ("segno", "coda", "fine")},
    **{"ped": ("pedal", "start"), "ped(": ("pedal", "start")},
    **dict.fromkeys(("ped-up", "ped)"), ("pedal", "stop")),
    **{"8va(": ("octave", "8va"), "8vb(": ("octave", "8vb")},
    **dict.fromkeys(("8va)", "8vb)"), ("octave", "stop")),
}


def is_decoration(name: str) -> bool:
    return name in MARKS or name in _DIRECTIONS


def direction_of(name: str) -> Direction | None:
    meaning = _DIRECTIONS.get(name.lower())
    return Direction(Fraction(0), *meaning) if meaning else None


def quoted_direction(text: str) -> Direction | None:
    """A chord symbol, or an annotation if it starts with a sign for its place."""
    if text.startswith(("^", "_", "<", ">", "@")):
        words = unescaped(re.sub(r"^(@-?[\d.]+,-?[\d.]+|.)", "", text))
        return Direction(Fraction(0), "words", words, is_below=text[0] == "_") if words else None
    # Of symbols stacked one over another, the upper is the one to play.
    plain = re.sub(r"\\([b#=])", lambda sign: sign[1].strip("="), text)
    upper = chord_or_words(Fraction(0), unescaped(re.split(r"(?<!\\);|\\n", plain)[0]))
    if upper.kind == "chord":
        return upper
    return Direction(Fraction(0), "words", words) if (words := unescaped(text)) else None
