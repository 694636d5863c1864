"""The key that sounds, in a score with transposing parts."""

from collections.abc import Sequence

from xunpu.score.model import Measure, Part, Score
from xunpu.score.pitch import Key


def fifths_in(steps: int, semitones: int) -> int:
    """How far an interval moves along the line of fifths."""
    return 7 * semitones - 12 * steps


def transposition_of(score: Score, part: int) -> tuple[int, int]:
    """Steps and semitones from written to sounding, at the part's end."""
    notes = (n for m in reversed(score.measures) for n in m.notes if n.part == part and n.pitch)
    return next((note.transposition for note in notes), (0, 0))


def fifths_to_sounding(score: Score, part: int) -> int:
    return fifths_in(*transposition_of(score, part))


def last_pitched_part(score: Score) -> int:
    """It is the one least likely to transpose, or to state no key."""
    return max((index for index, part in enumerate(score.parts) if not part.is_drums), default=0)


def concert_key(parts: Sequence[Part], measure: Measure) -> Key:
    """By a part at concert pitch if there is one, since horns and timpani often state no key."""
    moved = {note.part: fifths_in(*note.transposition) for note in measure.notes}
    signatures = [
        (not moved.get(index, 0), signature != 0, index, signature + moved.get(index, 0))
        for index, signature in enumerate(measure.signatures)
        if not parts[index].is_drums
    ]
    signature = max(signatures)[-1] if signatures else 0
    if abs(signature) > 7:
        signature = (signature + 6) % 12 - 6
    return Key.of_signature(signature, "minor" if measure.mode == "minor" else "major")
