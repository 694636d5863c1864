"""Stems, the heads that hang on them, and the beams between them."""

from dataclasses import dataclass, field

import numpy as np

from graphomr.detect.network import Detected, Detection
from graphomr.symbols import ATTRIBUTES, STAFF_SPACE, STEMS

_HALF_HEAD = 0.58 * STAFF_SPACE
_WORST_FIT = 5.5
_UP, _DOWN, _BOTH = (STEMS.index(name) for name in ("up", "down", "both"))


@dataclass(eq=False)
class Stem:
    x: float
    y: float  # of its tip
    direction: int  # -1 for up, as y runs
    tip: Detection | None  # None where only the heads speak for the stem
    heads: list[Detection] = field(default_factory=list)


def find_stems(heads: list[Detection], tips: list[Detection], detected: Detected) -> list[Stem]:
    stems = [
        Stem(t.x, t.y, -1 if t.chances["stem"][_UP] > t.chances["stem"][_DOWN] else 1, t)
        for t in tips
    ]
    stemmed = [head for head in heads if head.chance_of("whole", "breve") < 0.5]
    fits = {
        head: sorted(
            ((_misfit(head, s, detected), s) for s in stems if _is_within_reach(head, s)),
            key=lambda pair: pair[0],
        )
        for head in stemmed
    }
    for head in stemmed:
        if fits[head] and fits[head][0][0] < _WORST_FIT:
            fits[head][0][1].heads.append(head)
    for head in stemmed:
        _add_second_stem(head, fits[head])
    for head in sorted(stemmed, key=lambda head: -head.strength):
        if not fits[head] or fits[head][0][0] >= _WORST_FIT:
            _give_unseen_stem(head, stems)
    return sorted((stem for stem in stems if stem.heads), key=lambda stem: stem.x)


def _is_within_reach(head: Detection, stem: Stem) -> bool:
    length = (stem.y - head.y) * stem.direction
    return abs(stem.x - head.x) < 1.2 * STAFF_SPACE and STAFF_SPACE < length < 16 * STAFF_SPACE


def _misfit(head: Detection, stem: Stem, detected: Detected) -> float:
    length, chances = (stem.y - head.y) * stem.direction, head.chances["stem"]
    side = (head.x - stem.x) * stem.direction  # positive on the usual side; a second crosses over
    across = abs(abs(side) - _HALF_HEAD * (1 - 0.3 * head.chances["grace"][1])) / (
        2.2 + length / 60
    )
    start = head.y + stem.direction * 8
    drawn = detected.along("stem", [(stem.x + dx, start, stem.x + dx, stem.y) for dx in (-2, 0, 2)])
    reach = abs(length - head.reach) / (10 + 0.25 * length) * (1 - chances[_BOTH])
    direction = -np.log(chances[_UP if stem.direction < 0 else _DOWN] + chances[_BOTH] + 0.03)
    gaps = float(np.sum(drawn < 0.15)) / 4
    unsure = 1.5 * (1 - min(1.0, 2 * stem.tip.strength)) if stem.tip else 0
    return float(
        0.5 * across**2 + 0.8 * (side < 0) + min(reach, 2.5) + 0.8 * direction + gaps + unsure
    )


def _add_second_stem(head: Detection, fits: list[tuple[float, Stem]]) -> None:
    """Two voices may share a head: the other stem then has no head of its own."""
    for misfit, stem in fits[1:]:
        if stem.direction != fits[0][1].direction and stem.tip and stem.tip.strength > 0.25:
            is_wanted = head.chances["stem"][_BOTH] > 0.5 or not stem.heads
            if is_wanted and misfit < _WORST_FIT:
                stem.heads.append(head)
            return


def _give_unseen_stem(head: Detection, stems: list[Stem]) -> None:
    direction = -1 if head.chances["stem"][_UP] > head.chances["stem"][_DOWN] else 1
    x, y = head.x - direction * _HALF_HEAD, head.y + direction * max(head.reach, 2 * STAFF_SPACE)
    for stem in stems:
        is_same = abs(stem.x - x) < 5 and abs(stem.y - y) < 2.5 * STAFF_SPACE
        if is_same and stem.direction == direction and stem.heads:
            stem.heads.append(head)
            return
    stems.append(Stem(x, y, direction, None, [head]))


def beam_chances(stem: Stem) -> np.ndarray:
    """How many beams or flags it has: counted at the tip, with the heads' opinion added."""
    opinion = np.mean([np.log(head.chances["beams"] + 0.01) for head in stem.heads], 0)
    is_shared = max(head.chances["stem"][_BOTH] for head in stem.heads) > 0.5
    scores = np.zeros(ATTRIBUTES["beams"]) if is_shared and stem.tip else 0.45 * opinion
    if stem.tip:
        scores += 0.75 * np.log(stem.tip.chances["beams"] + 0.002)
    return np.exp(scores) / np.exp(scores).sum()


def find_beams(stems: list[Stem], detected: Detected) -> list[tuple[Stem, Stem]]:
    """Pairs of neighbours under one beam. `stems` run from left to right."""
    pairs: list[tuple[Stem, Stem]] = []
    taken = set()
    for index, left in enumerate(stems):
        for right in stems[index + 1 :]:
            width = right.x - left.x
            if width > 16 * STAFF_SPACE:
                break
            is_possible = width > 5 and abs(right.y - left.y) < 0.7 * width + STAFF_SPACE
            if is_possible and right not in taken and _are_beamed(left, right, detected):
                pairs.append((left, right))
                taken.add(right)
                break
    return pairs


def _are_beamed(left: Stem, right: Stem, detected: Detected) -> bool:
    goes_on = left.tip.chance_of("beam-begin", "beam-continue") if left.tip else 0.4
    comes_in = right.tip.chance_of("beam-continue", "beam-end") if right.tip else 0.4
    if goes_on + comes_in < 0.3:
        return False
    lines = [
        (
            left.x + 1,
            left.y - inset * left.direction,
            right.x - 1,
            right.y - inset * right.direction,
        )
        for inset in (0, 3, 6)
    ]
    drawn = detected.along("beam", lines)
    return bool(np.mean(drawn > 0.4) > (0.75 if goes_on * comes_in > 0.4 else 0.97))
