"""What every staff has: its voices' numbers, and a rest where it is silent."""

from collections.abc import Iterable
from fractions import Fraction

from xunpu.score import Measure, Note, Score

_VOICES_A_STAFF = 4  # as notation programs number them: the second staff starts at voice 5


def voice_number(staff: int, rank: int = 1) -> int:
    """Of the voice that has this rank, from 1, on its staff."""
    return _VOICES_A_STAFF * (staff - 1) + rank


def bar_rests(
    score: Score, measure: Measure, parts: Iterable[int], like: Measure
) -> tuple[Note, ...]:
    """A whole bar's rest for each staff of these parts, which transpose as they do in `like`."""
    transpositions = {note.part: note.transposition for note in like.notes}
    return tuple(
        Note(
            *(f"{measure.id}.rest{part}.{staff}", Fraction(0), measure.length),
            part=part,
            staff=staff,
            voice=voice_number(staff),
            transposition=transpositions.get(part, (0, 0)),
        )
        for part in parts
        for staff in range(1, score.parts[part].staves + 1)
    )
