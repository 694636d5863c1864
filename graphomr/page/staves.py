"""Staves, traced as curves from the network's mask of middle lines."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from graphomr.symbols import MASK_CELL, STAFF_SPACE
from xunpu.inference import Array

_STRIP = 16  # pixels of width that give one point of a curve
_LONGEST_GAP = 9 * STAFF_SPACE
_SHORTEST = 10 * STAFF_SPACE
_LINES = np.arange(-2, 3)
_FAINTEST_LINE = 0.2  # of the mask, from 0 to 1
_SMOOTHING = (0.3, 0.4, 0.3)
_DRIFT, _STEEPEST = 4, 0.04  # pixels, and for each pixel since the last point
_ONE_STAFF = 4 * STAFF_SPACE
_SAME_LINE = 5  # pixels
_DARKEST_LINE = 160  # of 255
_ODD_SPACE = 30  # contrast that is forfeited for each pixel of an unusual staff space
_LEAST_CONTRAST = 6  # between lines and spaces, of 255
_GOES_ON = 0.4  # of the usual contrast: the staff goes on, and is measured
_CLEAR, _TWO_LINES_MISSING = 0.6, 0.1
# In pixels: the rows looked at around a curve, and the combs that are tried.
_COMB_ROWS = np.arange(-44, 45)
_COMB_OFFSETS, _COMB_SPACES = np.arange(-5, 5.1, 0.5), np.arange(7.5, 15.6, 0.25)


@dataclass(frozen=True, eq=False)
class Staff:
    xs: Array
    middles: Array
    spaces: Array
    left: float
    right: float

    @cached_property
    def _by_pixel(self) -> list[tuple[float, float]]:
        pixels = np.arange(self.xs[-1] + 1)
        middles, spaces = (np.interp(pixels, self.xs, own) for own in (self.middles, self.spaces))
        return list(zip(middles.tolist(), spaces.tolist(), strict=True))

    def _middle_and_space(self, x: float) -> tuple[float, float]:
        return self._by_pixel[min(max(int(x + 0.5), 0), len(self._by_pixel) - 1)]

    def middle(self, x: float) -> float:
        return self._middle_and_space(x)[0]

    def space(self, x: float) -> float:
        return self._middle_and_space(x)[1]

    def step(self, x: float, y: float) -> float:
        """Half spaces above the bottom line."""
        middle, space = self._middle_and_space(x)
        return 4 + 2 * (middle - y) / space


def trace_staves(ink: Array, middle_mask: Array) -> list[Staff]:
    """The staves of a sheet, from the top."""
    cells = _STRIP // MASK_CELL
    strips = middle_mask.reshape(len(middle_mask), -1, cells).mean(2) / 255
    tracks = [track for track in _link(strips) if len(track) * _STRIP >= _SHORTEST]
    fitted: dict[Staff, list[tuple[float, float]]] = {}
    for track in _joined(tracks):
        staff = _fit(ink, np.array(track))
        # A faint staff is tracked in pieces, each of which is then followed along all of it.
        twin = next((other for other in fitted if staff and _coincide(staff, other)), None)
        if staff and twin:
            if abs(staff.middle(track[0][0]) - twin.middle(track[0][0])) > STAFF_SPACE / 2:
                continue
            track = sorted(fitted.pop(twin) + track)
            staff = _fit(ink, np.array(track)) or twin
        if staff:
            fitted[staff] = track
    return sorted(fitted, key=lambda staff: float(staff.middles.mean()))


def _coincide(staff: Staff, other: Staff) -> bool:
    left, right = max(staff.left, other.left), min(staff.right, other.right)
    apart = abs(staff.middle((left + right) / 2) - other.middle((left + right) / 2))
    return right - left > _SHORTEST and apart < 3 * STAFF_SPACE


def _link(strips: Array) -> list[list[tuple[float, float]]]:
    tracks: list[list[tuple[float, float]]] = []
    for index, column in enumerate(strips.T):
        x = (index + 0.5) * _STRIP
        open_tracks = [track for track in tracks if x - track[-1][0] <= _LONGEST_GAP]
        for y in _heights_of_lines(column):
            near = [
                t
                for t in open_tracks
                if t[-1][0] < x and abs(t[-1][1] - y) < _DRIFT + _STEEPEST * (x - t[-1][0])
            ]
            if near:
                max(near, key=len).append((x, y))
            else:
                tracks.append([(x, y)])
    return tracks


def _heights_of_lines(column: Array) -> list[float]:
    """In pixels, from one strip of the mask."""
    smooth = np.convolve(column, _SMOOTHING, "same")
    inner = smooth[1:-1]
    rows = 1 + np.flatnonzero(
        (inner >= smooth[:-2]) & (inner > smooth[2:]) & (inner > _FAINTEST_LINE)
    )
    above, on, below = column[rows - 1], column[rows], column[rows + 1]
    return ((rows + 0.5 + (below - above) / (above + on + below)) * MASK_CELL).tolist()


def _joined(tracks: list[list[tuple[float, float]]]) -> list[list[tuple[float, float]]]:
    """Drop tracks that run along another line of a longer one's staff; join broken ones."""
    kept: list[list[tuple[float, float]]] = []
    for track in sorted(tracks, key=len, reverse=True):
        xs, ys = np.array(track).T
        for other in kept:
            other_xs, other_ys = np.array(other).T
            gap = max(xs[0] - other_xs[-1], other_xs[0] - xs[-1])
            apart = np.abs(np.interp(xs, other_xs, other_ys) - ys).min()
            if gap < 0 and apart < _ONE_STAFF:
                if apart < _SAME_LINE:
                    other += [(x, y) for x, y in track if not other_xs[0] <= x <= other_xs[-1]]
                other.sort()
                break
        else:
            kept.append(track)
    return kept


def _running_median(values: Array, reach: int) -> Array:
    padded = np.pad(values, reach, "reflect", reflect_type="odd")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1), 1)


@cache
def _combs() -> tuple[Array, Array]:
    """By offset and space, each row's share in each line, and in the lines less their gaps."""

    def shares(lines: Array) -> Array:
        places = _COMB_OFFSETS[:, None, None] + _COMB_SPACES[:, None] * lines - 0.5
        return np.maximum(1 - np.abs(places[..., None] - _COMB_ROWS), 0)

    teeth = shares(_LINES)
    return teeth, teeth.mean(2) - shares(_LINES[1:] - 0.5).mean(2)


def _fit(ink: Array, track: Array) -> Staff | None:
    """Lay a comb of five lines on the ink along a rough curve, which may fall short at its ends."""
    xs = np.arange(_STRIP / 2, ink.shape[1], _STRIP)
    strips = np.arange(len(xs))
    rough = np.interp(xs, track[:, 0], _running_median(track[:, 1], 3))
    rows = rough.astype(int)[:, None] + _COMB_ROWS
    patches = ink.reshape(len(ink), -1, _STRIP)[rows.clip(0, len(ink) - 1), strips[:, None]]
    # (strips, rows); beams count no more than lines.
    profiles = np.minimum(patches, _DARKEST_LINE).mean(2)
    offsets, spaces, (teeth, contrasts) = _COMB_OFFSETS, _COMB_SPACES, _combs()
    fit = np.tensordot(profiles, contrasts, (1, 2))  # (strips, offsets, spaces)
    inside = (xs >= track[0, 0]) & (xs <= track[-1, 0])
    usual = spaces[fit[inside].max(1).sum(0).argmax()]
    best = (fit - _ODD_SPACE * np.abs(spaces - usual)).reshape(len(xs), -1).argmax(1)
    offset, space = np.unravel_index(best, fit.shape[1:])
    contrast = fit[strips, offset, space]
    if np.median(contrast[inside]) < _LEAST_CONTRAST:
        return None
    on_lines = (teeth[offset, space] * profiles[:, None]).sum(2)
    second_faintest = np.sort(on_lines, 1)[:, 1]
    if np.median(second_faintest[inside]) < _TWO_LINES_MISSING * np.median(contrast[inside]):
        return None  # every other tooth lies on a line of tablature
    is_lined = inside | (second_faintest > _GOES_ON * np.median(contrast[inside]))
    first, last = np.flatnonzero(inside)[[0, -1]]
    while first > 0 and is_lined[first - 1]:
        first -= 1
    while last < len(xs) - 1 and is_lined[last + 1]:
        last += 1
    clear = inside & (contrast >= _CLEAR * np.median(contrast[inside]))
    middles = _running_median((rough.astype(int) + offsets[offset])[clear], 3)
    padded = np.pad(middles, 2, "reflect", reflect_type="odd")
    middles = np.convolve(padded, np.ones(5) / 5, "valid")
    widths = np.polyval(np.polyfit(xs[clear], spaces[space][clear], 1), xs[clear])
    return Staff(xs[clear], middles, widths, xs[first] - _STRIP / 2, xs[last] + _STRIP / 2)
