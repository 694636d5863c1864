"""Where the lettering is: blots of ink chained into runs, and runs gathered into lines.

The network's text mask finds most long words and few short ones. So a line starts from a run that
is surely text, and takes in whatever stands level with it and is no musical sign.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from graphomr.detect.network import Detected
from graphomr.page.staves import Staff
from graphomr.symbols import MASK_CELL, STAFF_SPACE
from xunpu.inference import Array

_TALLEST_LETTER, _SMALLEST_LETTER, _SMALLEST_CAPITAL = (
    spaces * STAFF_SPACE for spaces in (8, 0.5, 0.95)
)
_FURTHEST_NEIGHBOUR = 30 * STAFF_SPACE
_WIDEST_GAP = 0.9  # within a run, in heights of its letters
_TEXT_LIKE = 0.3  # the share of ink under the text mask
_SURE_SIGN, _CERTAIN_SIGN = 0.35, 0.7
_MOST_RUNS = 700  # more are the specks of a picture, or a page of prose
_ON_A_STAFF = 2.3  # staff spaces from its middle line
# The margin, where names and titles are. Beside a staff, in spaces; then in pixels.
_BESIDE_A_STAFF = 6
_OTHER_PAGE_WITHIN = 8 * STAFF_SPACE
_HEADING_ABOVE = 7 * STAFF_SPACE
_HIGHEST_NOTE = 9 * STAFF_SPACE  # over the first middle line
_THICKEST_DASH, _FLATNESS = 0.4 * STAFF_SPACE, 1.6
_LONG_STROKE = 2.2 * STAFF_SPACE
_STROKE_LIKE = 0.3  # the share of ink under the masks of curves, beams and the like
_UNLIKE_TEXT = 0.01
_RULE_FLATNESS, _SHORTEST_RULE = 5, 1.5 * STAFF_SPACE
_LONGEST_HYPHEN = 1.5 * STAFF_SPACE
_SMALLEST_IN_RUN, _TALLEST_IN_RUN = 0.3, 2.6  # times its height
# An accent or a stop, in heights of its run:
_TALLEST_MARK, _WIDEST_MARK = 0.45, 1.5
_MARK_BEFORE, _MARK_AFTER = 0.2, 0.6
_MARK_ABOVE, _MARK_BELOW = 0.55, 0.25
_MOSTLY_SIGNS = 0.6  # of a run's ink
_ALL_BUT_SIGNS = 0.7
_LEVEL = 0.6  # the least share of their height that a line's runs have in common
_LINE_WITHIN = 3 * STAFF_SPACE
_SMALLEST_IN_LINE, _TALLEST_IN_LINE = 0.42, 1.9  # times its neighbour's height


@dataclass(eq=False)
class LetterRun:
    """Letters that stand close together: a word, or a few."""

    left: int
    top: int
    right: int
    bottom: int
    blots: list[int] = field(default_factory=list)
    has_hyphen: bool = False  # further on, on the way to the next run

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def shared_height(self, top: float, bottom: float) -> float:
        """As a share of the lesser height."""
        shared = min(self.bottom, bottom) - max(self.top, top)
        return shared / max(min(self.height, bottom - top), 1)


class Blots:
    """What is known of each patch of connected ink."""

    def __init__(self, detected: Detected, staves: Sequence[Staff]) -> None:
        self.labels, stats = detected.blots
        self.left, self.top, self.width, self.height, self.area = stats.T
        self.right, self.bottom = self.left + self.width, self.top + self.height
        self.x, self.y = self.left + self.width / 2, self.top + self.height / 2
        self.is_free = (self.height < _TALLEST_LETTER) & (self.area > 3)
        self.is_free[0] = False  # the paper
        self.is_in_margin = np.zeros(len(stats), bool)
        for staff in staves:
            apart = np.abs(self.y - np.interp(self.x, staff.xs, staff.middles)) / STAFF_SPACE
            self.is_free &= ~(
                (apart < _ON_A_STAFF) & (staff.left < self.x) & (self.x < staff.right)
            )
            self.is_in_margin |= (apart < _BESIDE_A_STAFF) & (self.right < staff.left + 2)
        for staff in staves:  # the margin of one page of a spread is not the other page
            is_beside = np.abs(self.y - staff.middles.mean()) < _OTHER_PAGE_WITHIN
            self.is_in_margin &= ~(is_beside & (staff.left < self.x) & (self.x < staff.right))
        highest = min(staff.middles.min() for staff in staves)
        self.is_in_margin |= self.bottom < highest - _HEADING_ABOVE
        self.is_dash = (self.height < _THICKEST_DASH) & (self.width > _FLATNESS * self.height)
        ys, xs = np.nonzero(self.is_free[self.labels])
        owners, cells = self.labels[ys, xs], (ys // MASK_CELL, xs // MASK_CELL)

        def share(mask: str) -> Array:
            return np.bincount(owners, detected.masks[mask][cells], len(stats)) / 255 / self.area

        self.textness = share("text")
        self.strokeness = sum(map(share, ("curve", "hairpin", "beam", "brace", "barline")))
        self.is_note, self.is_sign = (
            self._under(detected, families)
            for families in (("head", "tip"), ("numeral", "dynamic", "sign", "mark"))
        )
        self.is_note &= self.bottom > highest - _HIGHEST_NOTE
        # A capital or a flat in an unknown font passes for some sign, but not for a sure one.
        is_sure = self._under(detected, ("numeral", "dynamic", "sign", "mark"), _CERTAIN_SIGN)
        self.is_letter_like = ~is_sure & (self.height > _SMALLEST_CAPITAL)

    def _under(
        self, detected: Detected, families: tuple[str, ...], least: float = _SURE_SIGN
    ) -> Array:
        found = np.zeros(len(self.area), bool)
        for sign in detected.detections:
            if sign.family in families and sign.strength > least:
                reach = STAFF_SPACE // 2 if sign.family in ("dynamic", "sign") else 3
                x, y = max(round(sign.x) - reach, 0), max(round(sign.y) - 3, 0)
                found[self.labels[y : y + 7, x : x + 2 * reach + 1]] = True
        return found

    def within(self, left: float, top: float, right: float, bottom: float) -> Array:
        """The free blots whose centres lie in a box."""
        is_across = (left <= self.x) & (self.x <= right)
        return np.flatnonzero(self.is_free & is_across & (top <= self.y) & (self.y <= bottom))

    def picture(self, ink: Array, own: Iterable[int], area: tuple[slice, slice]) -> Array:
        """A part of the sheet, with all other blots wiped out."""
        labels = self.labels[area]
        return np.where((labels == 0) | np.isin(labels, list(own)), ink[area], 0)


def find_lines(blots: Blots) -> list[list[LetterRun]]:
    """Each from left to right."""
    runs = [run for run in _runs(blots) if run.height > _SMALLEST_LETTER]
    runs = sorted(runs, key=lambda run: -len(run.blots))[:_MOST_RUNS]
    sure = [run for run in runs if _is_surely_text(run, blots)]
    lines: list[list[LetterRun]] = []
    for run in sure:
        if line := _line_of(run, lines, np.inf):
            line.append(run)
        else:
            lines.append([run])
    for run in runs:
        is_possible = run not in sure and not _is_sign(run, blots)
        if is_possible and (line := _line_of(run, lines, _FURTHEST_NEIGHBOUR)):
            line.append(run)
    for line in lines:
        line.sort(key=lambda run: run.left)
        _find_hyphens(line, blots)
    return lines


def _runs(blots: Blots) -> list[LetterRun]:
    is_long = np.maximum(blots.width, blots.height) > _LONG_STROKE
    is_stroke = (blots.strokeness > _STROKE_LIKE) & (is_long | (blots.width > 2 * blots.height))
    is_music = (blots.is_note | is_stroke) & (blots.textness < _TEXT_LIKE)
    is_music |= blots.is_sign & (blots.textness < _UNLIKE_TEXT) & ~blots.is_letter_like
    is_rule = blots.width > np.maximum(_RULE_FLATNESS * blots.height, _SHORTEST_RULE)
    is_letter = blots.is_free & ~is_rule & (~is_music | blots.is_in_margin & ~blots.is_note)
    is_letter &= ~(blots.is_in_margin & (blots.height > 4 * blots.width.clip(STAFF_SPACE)))
    is_small = blots.height <= _SMALLEST_LETTER
    runs: list[LetterRun] = []
    letters = np.flatnonzero(is_letter & ~is_small)
    for blot in letters[np.argsort(blots.left[letters])].tolist():
        left, top, right, bottom = _box(blots, blot)
        near = [
            run
            for run in runs
            if left - run.right < _WIDEST_GAP * max(run.height, bottom - top)
            and run.top < bottom
            and top < run.bottom
            and run.shared_height(top, bottom) > 0.5
            and _SMALLEST_IN_RUN < (bottom - top) / run.height < _TALLEST_IN_RUN
        ]
        if not near:
            runs.append(LetterRun(left, top, right, bottom))
        run = max(near, key=lambda run: run.shared_height(top, bottom), default=runs[-1])
        _extend(run, blots, blot)
    hosts = _hosts(runs, [(run.left, run.top, run.right, run.bottom) for run in runs])
    marks = [blot for run, host in zip(runs, hosts, strict=True) if host for blot in run.blots]
    runs = [run for run, host in zip(runs, hosts, strict=True) if not host]
    marks += np.flatnonzero(is_letter & is_small).tolist()
    for mark, host in zip(marks, _hosts(runs, [_box(blots, m) for m in marks]), strict=True):
        if host:
            _extend(host, blots, mark)
    return runs


def _hosts(runs: list[LetterRun], marks: Sequence[Sequence[int]]) -> list[LetterRun | None]:
    """Accents and punctuation belong to a taller run that they lie in, or just over or after."""
    if not runs or not marks:
        return [None] * len(marks)
    left, top, right, bottom = np.array([(r.left, r.top, r.right, r.bottom) for r in runs]).T
    height = bottom - top
    hosts: list[LetterRun | None] = []
    for x0, y0, x1, y1 in marks:
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        is_small = (y1 - y0 <= np.maximum(_TALLEST_MARK * height, _SMALLEST_LETTER)) & (
            x1 - x0 < _WIDEST_MARK * height
        )
        is_across = (
            (left - _MARK_BEFORE * height < x)
            & (x < right + _MARK_AFTER * height)
            & (y1 - y0 < height)
        )
        beyond = np.maximum((top - y) / _MARK_ABOVE, (y - bottom) / _MARK_BELOW) / height
        beyond[~(is_small & is_across)] = np.inf
        hosts.append(runs[beyond.argmin()] if beyond.min() < 1 else None)
    return hosts


def _box(blots: Blots, blot: int) -> list[int]:
    return [int(side[blot]) for side in (blots.left, blots.top, blots.right, blots.bottom)]


def _extend(run: LetterRun, blots: Blots, blot: int) -> None:
    left, top, right, bottom = _box(blots, blot)
    run.left, run.top = min(run.left, left), min(run.top, top)
    run.right, run.bottom = max(run.right, right), max(run.bottom, bottom)
    run.blots.append(blot)


def _share(run: LetterRun, blots: Blots, amounts: Array) -> float:
    return float(np.average(amounts[run.blots], weights=blots.area[run.blots]))


def _is_sign(run: LetterRun, blots: Blots) -> bool:
    signs = _share(run, blots, blots.is_sign & ~blots.is_letter_like)
    return signs > max(_MOSTLY_SIGNS, 2 * _share(run, blots, blots.textness))


def _is_surely_text(run: LetterRun, blots: Blots) -> bool:
    letters = np.sum(blots.height[run.blots] > _SMALLEST_LETTER)
    if _share(run, blots, blots.is_in_margin) > 0.5:
        return bool(letters > 1 or run.height > _SMALLEST_CAPITAL)
    if _share(run, blots, blots.is_sign) > _ALL_BUT_SIGNS and letters < 4:
        return False
    if letters > 2 and not blots.is_sign[run.blots].any():
        return True
    is_large = letters > 1 or run.height > _SMALLEST_CAPITAL
    return bool(is_large and _share(run, blots, blots.textness) > _TEXT_LIKE)


def _line_of(run: LetterRun, lines: list[list[LetterRun]], reach: float) -> list[LetterRun] | None:
    """The line whose nearest run is of a like size, and level with this one."""
    best, found = _LEVEL, None
    for line in lines:
        if abs(line[0].bottom - run.bottom) < _LINE_WITHIN:
            other = min(line, key=lambda other: abs(other.left - run.left))
            gap = max(other.left - run.right, run.left - other.right)
            shared = run.shared_height(other.top, other.bottom)
            if (
                0 <= gap < reach
                and _SMALLEST_IN_LINE < run.height / other.height < _TALLEST_IN_LINE
                and shared > best
            ):
                best, found = shared, line
    return found


def _find_hyphens(line: list[LetterRun], blots: Blots) -> None:
    is_hyphen = blots.is_dash & (blots.width < _LONGEST_HYPHEN)
    for run, after in zip(line, [*line[1:], None], strict=True):
        end = after.left if after else run.right + _FURTHEST_NEIGHBOUR
        between = blots.within(run.right, run.top + 0.2 * run.height, end, run.bottom - 1)
        run.has_hyphen = bool(is_hyphen[between].any())
