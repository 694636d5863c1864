"""The spines that are open on a line, as they split, join and end."""

from dataclasses import dataclass, field
from fractions import Fraction

from xunpu.formats.kern.stems import KernToken
from xunpu.notation.beams import beam_levels
from xunpu.score import Value

_ZERO = Fraction(0)


@dataclass(slots=True)
class Spine:
    kind: str
    track: int  # the spine of the opening line that this one descends from
    end: Fraction = _ZERO
    graces: int = 0
    beamed: list[KernToken] = field(default_factory=list)  # under the open beam
    open_beams: int = 0
    tuplet_from: Fraction | None = None

    def beam(self, stem: KernToken, opened: int) -> None:
        """Take a stem under the beam, and finish the beam if all its levels are now closed."""
        first = stem.first
        if first.pitch and first.value and first.value.flags:
            self.beamed.append(stem)
        self.open_beams = max(0, self.open_beams + opened)
        if not self.open_beams:
            stems = [other for other in self.beamed if bool(other.grace) == bool(stem.grace)]
            values = [other.first.value for other in stems if other.first.value]
            for other, words in zip(stems, beam_levels(values), strict=True):
                other.beams = words
            self.beamed = []

    def bracket(self, value: Value, onset: Fraction) -> tuple[str, ...]:
        """Kern marks no tuplets: one ends when its notes add up to a plain length."""
        if not value.tuplet:
            return ()
        if self.tuplet_from is None:
            self.tuplet_from = onset
            return ("tuplet-start",)
        if (self.end - self.tuplet_from).denominator.bit_count() == 1:
            self.tuplet_from = None
            return ("tuplet-stop",)
        return ()


def after(row: list[str], before: list[Spine]) -> list[Spine]:
    """The spines that a line of interpretations leaves open."""
    spines: list[Spine] = []
    for index, (spine, token) in enumerate(zip(before, row, strict=True)):
        if token == "*v" and index and row[index - 1] == "*v":
            spines[-1].end = max(spines[-1].end, spine.end)
        elif token != "*-":
            spines.append(spine)
        if token in ("*^", "*+"):
            spines.append(Spine(spine.kind if token == "*^" else "", spine.track, spine.end))
        elif token.startswith("**"):
            spine.kind = token
    if row.count("*x") == 2 and len(spines) == len(row):
        left, right = (index for index, token in enumerate(row) if token == "*x")
        spines[left], spines[right] = spines[right], spines[left]
    return spines
