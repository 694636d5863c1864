"""Whether a numeral on a scan is there at all, and whether it is a fingering or a tuplet's."""

from graphomr.detect.network import Detected
from graphomr.detect.reader import read_box
from graphomr.graph import Node
from graphomr.symbols import STAFF_SPACE
from graphomr.training.scanned.alignment import WantedHead

_HEIGHTS, _WIDEST = (0.75 * STAFF_SPACE, 2 * STAFF_SPACE), 1.5 * STAFF_SPACE
_CLEARANCE = 4  # pixels to either side; the letters of a word stand closer


def numeral_kind(numeral: Node, pairs: dict[WantedHead, Node], detected: Detected) -> str:
    """Empty where it can't be told. `pairs` are the heads of its staff in its bar."""
    if not pairs or not (box := _lone_blot(numeral, detected)):
        return ""
    notes = [note for head in pairs for note in head.notes]
    counts = {str(note.value.tuplet[0]) for note in notes if note.value and note.value.tuplet}
    if not counts:
        return "fingering"
    digit = read_box(detected.ink, *box)
    nearest = min(pairs, key=lambda head: abs(pairs[head].column - numeral.column))
    is_inside = any(
        note.value and note.value.tuplet and not {"tuplet-start", "tuplet-stop"} & set(note.marks)
        for note in nearest.notes
    )
    if digit in counts and len(digit) == 1:
        return digit * is_inside
    return "fingering" * (digit in ("1", "2", "4", "5"))


def _lone_blot(numeral: Node, detected: Detected) -> tuple[int, int, int, int] | None:
    """The box of the ink under it, if that is of a digit's size and stands by itself."""
    (labels, stats), (x, y) = detected.blots, map(round, numeral.centre)
    blot = labels[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4].max(initial=0)
    left, top, width, height, _ = stats[blot].tolist()
    if not (_HEIGHTS[0] < height < _HEIGHTS[1] and width < _WIDEST):
        return None
    around = labels[top : top + height, max(left - _CLEARANCE, 0) : left + width + _CLEARANCE]
    is_alone = ((around == 0) | (around == blot)).all()
    return (left, top, left + width, top + height) if is_alone else None
