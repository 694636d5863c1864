"""Splitting time into values that show the beat. Times are quarters from the bar's downbeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, pairwise

from xunpu.score import Metre, Value

GRID = 24  # to the quarter: whatever lies on it can be written, with triplets at worst
_TRIPLET = (3, 2)
_REMEMBERED = 4096  # answers: the same few rhythms come again and again
_BINARY = {
    value.quarters: value
    for power in range(-5, 4)
    for value in (Value(Fraction(2) ** power), Value(Fraction(2) ** power, dots=1))
}

Span = tuple[Fraction, Fraction]


@dataclass(frozen=True)
class WrittenValue:
    """One written note or rest; a longer sound is several, tied."""

    start: Fraction
    value: Value
    opens_tuplet: bool = False
    closes_tuplet: bool = False


def _is_binary(time: Fraction) -> bool:
    return time.denominator & (time.denominator - 1) == 0


def triplet_spans(edges: Sequence[Fraction], metre: Metre) -> list[Span]:
    """The stretches of a voice, whose notes and rests meet at `edges`, that need a bracket."""
    size = Fraction(2 if metre.quarters % 2 == 0 else 1)
    if metre.unit >= 8:
        size = Fraction(4, metre.unit)
    starts = sorted({edge // size * size for edge in edges if not _is_binary(edge)})
    return [span for start in starts for span in _triplets_within(start, size, edges)]


def _triplets_within(start: Fraction, size: Fraction, edges: Sequence[Fraction]) -> Iterator[Span]:
    inner = [(edge - start) / size for edge in edges if start < edge < start + size]
    if all(map(_is_binary, inner)):
        return
    finest = max(share.denominator for share in inner)
    fits = {2: finest == 3 and len(inner) == 2, 1: all(6 % s.denominator == 0 for s in inner)}
    is_whole = fits.get(size, True) and Fraction(1, 2) not in inner  # type: ignore[call-overload]
    if (is_whole and edges[0] <= start and start + size <= edges[-1]) or size <= Fraction(1, 8):
        yield start, start + size
    else:
        yield from _triplets_within(start, size / 2, edges)
        yield from _triplets_within(start + size / 2, size / 2, edges)


def split(span: Span, metre: Metre, triplets: Sequence[Span], is_rest: bool) -> list[WrittenValue]:
    start, end = span
    inner = {time for triplet in triplets for time in triplet if start < time < end}
    pieces: list[WrittenValue] = []
    for left, right in pairwise([start, *sorted(inner), end]):
        triplet = next((t for t in triplets if t[0] <= left < t[1]), None)
        if triplet:
            pieces += _split_in_triplet(left, right, triplet)
        else:
            pieces += _split_at_beats(left, right, metre, is_rest)
    return pieces


def as_sextuplets(pieces: Sequence[WrittenValue], metre: Metre) -> list[WrittenValue]:
    """With each quarter that two triplets of sixteenths fill under one bracket."""
    if not any(piece.value.tuplet for piece in pieces):
        return list(pieces)
    result: list[WrittenValue] = []
    for _, group in groupby(pieces, lambda piece: piece.start // 1):
        own = list(group)
        is_filled = own[0].start % 1 == 0 and sum(piece.value.quarters for piece in own) == 1
        is_six = all(p.value.tuplet and p.value.base <= Fraction(1, 4) for p in own)
        if is_filled and is_six and metre.unit <= 4:
            own = [
                WrittenValue(p.start, replace(p.value, tuplet=(6, 4)), p is own[0], p is own[-1])
                for p in own
            ]
        result += own
    return result


def _split_in_triplet(start: Fraction, end: Fraction, triplet: Span) -> Iterator[WrittenValue]:
    while start < end:
        written = max(length for length in _BINARY if length <= (end - start) * 3 / 2)
        value = Value(_BINARY[written].base, _BINARY[written].dots, _TRIPLET)
        yield WrittenValue(start, value, start == triplet[0], start + value.quarters == triplet[1])
        start += value.quarters


def _levels(metre: Metre) -> Iterator[Sequence[Fraction] | Fraction]:
    """The bar's ever finer divisions: first lists of places, then lengths of a regular grid."""
    yield Fraction(metre.quarters)
    if len(metre.beats) == 4:
        yield metre.beats[::2]
    yield metre.beats
    for halvings in range(9):
        yield Fraction(4, metre.unit * 2**halvings)


@lru_cache(_REMEMBERED)
def _depth(time: Fraction, metre: Metre) -> int:
    """0 for the downbeat, and more for each weaker place."""
    for depth, level in enumerate(_levels(metre)):
        if time % level == 0 if isinstance(level, Fraction) else time % metre.quarters in level:
            return depth
    return depth


def _strongest_inside(start: Fraction, end: Fraction, metre: Metre) -> Fraction | None:
    for level in _levels(metre):
        places = [(start // level + 1) * level] if isinstance(level, Fraction) else level
        if inside := [place for place in places if start < place < end]:
            return inside[0]
    return None


@lru_cache(_REMEMBERED)
def _split_at_beats(
    start: Fraction, end: Fraction, metre: Metre, is_rest: bool
) -> tuple[WrittenValue, ...]:
    crossed, value = _strongest_inside(start, end, metre), _BINARY.get(end - start)
    if crossed is None or (value and _reads_well(start, crossed, value, metre, is_rest)):
        return (WrittenValue(start, value or Value(min(_BINARY))),)
    halves = ((start, crossed), (crossed, end))
    return tuple(piece for half in halves for piece in _split_at_beats(*half, metre, is_rest))


def _reads_well(
    start: Fraction, crossed: Fraction, value: Value, metre: Metre, is_rest: bool
) -> bool:
    end, beats = start + value.quarters, (*metre.beats, metre.quarters)
    if metre.unit >= 8 and crossed in beats:
        return start in beats and end in beats
    from_strong = _depth(start, metre) <= _depth(crossed, metre)
    to_strong = _depth(end, metre) <= _depth(crossed, metre)
    if is_rest:
        return from_strong and not value.dots and start % value.base == 0
    hides_the_middle = len(metre.beats) == 4 and crossed == metre.beats[2]
    if from_strong or (hides_the_middle and start in beats):
        return True
    return not hides_the_middle and (to_strong if value.dots else start % (value.base / 2) == 0)
