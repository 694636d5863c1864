"""Beams."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby

from xunpu.notation.rhythm import WrittenValue
from xunpu.score import Metre, Value

_EIGHTH = Fraction(1, 2)


def beam_levels(values: Sequence[Value]) -> list[tuple[str, ...]]:
    """MusicXML's beam words for each of these notes, beamed together."""
    if len(values) < 2:
        return [()] * len(values)
    flags = [0, *(value.flags for value in values), 0]
    result = []
    for index in range(1, len(flags) - 1):
        words = []
        for level in range(1, flags[index] + 1):
            left, right = flags[index - 1] >= level, flags[index + 1] >= level
            hook = "forward hook" if index == 1 else "backward hook"
            words.append(((hook, "begin"), ("end", "continue"))[left][right])
        result.append(tuple(words))
    return result


def beam_by_metre(
    pieces: Sequence[WrittenValue], is_rest: Sequence[bool], metre: Metre, joins_beats: bool = True
) -> list[tuple[str, ...]]:
    """Beam a voice by the beat; a half bar of 4/4, or a bar of 3/4, in plain eighths as one."""
    beats_joined = {(4, 4): 2, (3, 4): 3}.get((metre.count, metre.unit), 1) if joins_beats else 1
    tuplets_by_beat: dict[int, list[Fraction]] = defaultdict(list)  # their starts
    for piece in pieces:
        if piece.opens_tuplet:
            tuplets_by_beat[bisect_right(metre.beats, piece.start)].append(piece.start)

    joined = [piece.start // beats_joined for piece in pieces]
    eighths = Counter(
        group
        for group, piece, rests in zip(joined, pieces, is_rest, strict=True)
        if piece.value.quarters == _EIGHTH and not rests
    )

    def group_of(index: int) -> object:
        piece = pieces[index]
        if is_rest[index] or not piece.value.flags:
            return f"alone {index}"
        if beats_joined > 1 and eighths[joined[index]] == 2 * beats_joined:
            return f"joined {joined[index]}"
        beat = bisect_right(metre.beats, piece.start)
        tuplets = tuplets_by_beat[beat]
        # Under one beam, a row of triplets would each need a bracket.
        is_in_a_row = piece.value.tuplet and len(tuplets) > 1
        return beat, bisect_right(tuplets, piece.start) if is_in_a_row else 0

    groups = groupby(range(len(pieces)), group_of)
    return [words for _, group in groups for words in beam_levels([pieces[i].value for i in group])]
