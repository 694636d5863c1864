"""What an analysis says about a score. `measure` is a position in the score, counted from 1."""

from dataclasses import dataclass
from fractions import Fraction

from xunpu.score.pitch import Key

CADENCE_NAMES = {
    "PAC": "perfect authentic",
    "IAC": "imperfect authentic",
    "HC": "half",
    "DC": "deceptive",
    "EC": "evaded",
    "PC": "plagal",
}


@dataclass(frozen=True)
class Boundary:
    """A phrase ends in measure `after`."""

    after: int
    probability: float
    reasons: tuple[str, ...] = ()

    def __index__(self) -> int:
        return self.after


@dataclass(frozen=True)
class Cadence:
    measure: int
    onset: Fraction
    type: str  # one of CADENCE_NAMES


@dataclass(frozen=True)
class Harmony:
    """A chord, which lasts until the next one."""

    measure: int
    onset: Fraction
    key: Key
    numeral: str
    root: str
    bass: str
    type: str


@dataclass(frozen=True)
class Section:
    start: int
    end: int
    label: str  # A, B, ...; a prime marks a varied return
    role: str = ""  # in the form, such as "development"


@dataclass(frozen=True)
class Analysis:
    key: Key
    boundaries: tuple[Boundary, ...]
    cadences: tuple[Cadence, ...]
    harmony: tuple[Harmony, ...]
    sections: tuple[Section, ...]
    form: str
    phrase_end_probabilities: tuple[float, ...]  # one for each measure
    pentatonic: str = ""  # if it keeps to five notes, their mode: gong, shang, jue, zhi or yu
