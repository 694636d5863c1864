"""The General MIDI program that a part plays, as it changes instrument or plucks its strings."""

import re
from fractions import Fraction

from xunpu.performance.timeline import Timeline
from xunpu.score import Direction, Score

Programs = list[tuple[float, int]]  # from so many quarters on; the first is at 0

_BOWED = (40, 41, 42, 43, 44, 48, 49, 110)
_PIZZICATO = 45


def programs_of(score: Score, timeline: Timeline, part: int) -> Programs:
    own = score.parts[part].program
    changes: list[dict[Fraction, int]] = []
    unplucked = own
    for measure in score.measures:
        changes.append({})
        # What the file says to a player comes last, and so outweighs the words.
        said = [d for d in measure.directions if d.part == part and d.kind in ("program", "words")]
        for direction in sorted(said, key=lambda d: (d.onset, d.kind == "program")):
            text = direction.text if direction.kind == "program" else _technique_in(direction)
            if text.isdecimal():
                changes[-1][direction.onset] = int(text)
                unplucked = unplucked if int(text) == _PIZZICATO else int(text)
            elif text and (unplucked in _BOWED or direction.kind == "program"):
                changes[-1][direction.onset] = _PIZZICATO if text == "pizzicato" else unplucked
    return timeline.in_force(changes, own)


def _technique_in(words: Direction) -> str:
    found = re.match(r"\W*(?:sempre |col?l?'? ?)?(pizz|arco)", words.text.lower())
    return {"pizz": "pizzicato", "arco": "arco"}[found[1]] if found else ""
