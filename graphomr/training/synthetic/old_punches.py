"""Glyphs as they were punched and cut before 1830, which no SMuFL font has.

Outlines are in thousandths of a staff's height, so a staff space is 250; y runs downwards.
A sign is a list of strokes that are filled one by one, since they cross.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from graphomr.training.synthetic.chance import Random, one_of
from graphomr.training.synthetic.fonts import Outline
from xunpu.inference import Array

_BLACK, _HALF, _WHOLE = 0xE0A4, 0xE0A3, 0xE0A2
_QUARTER_REST, _FIRST_FLAG = 0xE4E5, 0xE240
_SMALL_CLEF = 0.75
# A rest's hook, from its stem outwards: points, and the share of a thick stroke at each.
_HOOKS = (
    ([(0, 0), (-0.5, 45), (-1, -10)], [0.3, 1, 1]),  # a wedge
    ([(0, 0), (-0.5, 0), (-1, 0)], [0.9, 0.9, 0.9]),  # a block
    ([(0, -20), (-0.4, 30), (-0.8, 20), (-1, -45)], [0.4, 1, 1, 0.5]),  # a wave
)


def _oval(centre: tuple[float, float], radii: tuple[float, float], degrees: float = 0) -> Array:
    turn, tilt = np.linspace(0, 2 * np.pi, 28, endpoint=False), np.radians(degrees)
    points = (radii[0] * np.cos(turn) + 1j * radii[1] * np.sin(turn)) * np.exp(-1j * tilt)
    return np.stack([points.real, points.imag], 1) + centre


def _line(points: Array | Sequence[tuple[float, float]], widths: Array | float) -> Outline:
    """One contour, of the given width at each point."""
    path = np.array(points, float)
    along = np.gradient(path, axis=0)
    across = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
    half = across * np.reshape(widths, (-1, 1)) / 2
    return [np.vstack([path + half, (path - half)[::-1]])]


def _scaled(strokes: list[Outline], factor: float) -> list[Outline]:
    return [[contour * factor for contour in stroke] for stroke in strokes]


class OldPunches:
    """One workshop's, whose signs share their strokes' weights and their rests' shape."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._thin, self._thick = random.uniform(20, 42), random.uniform(58, 105)
        self._hook, self._hook_length = one_of(_HOOKS, random), random.uniform(170, 260)
        self._lean = one_of([random.uniform(0, 40), random.uniform(30, 130)], random)

    def head(self, code: int, width: float) -> Outline | None:
        """Rounder than today's, often larger, and with a wide eye."""
        if code not in (_BLACK, _HALF, _WHOLE):
            return None
        random = self._random
        radii = random.uniform(135, 175) + 20 * (code != _BLACK), random.uniform(105, 145)
        centre, tilt = (width / 2, 0.0), random.uniform(0, 35) * (code != _WHOLE)
        wall = random.uniform(14, 45), random.uniform(14, 55)
        eye = _oval(centre, (radii[0] - wall[0], radii[1] - wall[1]), tilt + random.normal(0, 8))
        return [_oval(centre, radii, tilt), *[eye] * (code != _BLACK)]

    def sign(self, code: int) -> list[Outline]:
        """Empty if today's form will do."""
        cutters: dict[int, Callable[[], list[Outline]]] = {
            **{_QUARTER_REST + hooks: partial(self._rest, hooks) for hooks in range(4)},
            **{_FIRST_FLAG + n: partial(self._flags, n // 2 + 1, n % 2) for n in range(6)},
            0xE062: self._f_clef,
            0xE07C: lambda: _scaled(self._f_clef(), _SMALL_CLEF),
            0xE05C: self._c_clef,
            0xE07B: lambda: _scaled(self._c_clef(), _SMALL_CLEF),
            0xE08A: self._common_time,
            0xE08B: lambda: [*self._common_time(), _line([(230, -400), (230, 400)], self._thin)],
            0xE261: self._natural,
            0xE262: self._sharp,
            **dict.fromkeys(range(0xE4A6, 0xE4A8), self._stroke),
        }
        return cutters[code]() if code in cutters else []

    def _rest(self, hooks: int) -> list[Outline]:
        """A 7 for an eighth, with more hooks for less; mirrored, it is a quarter."""
        random, side, hooks = self._random, 1 if hooks else -1, max(hooks, 1)
        apart, top = random.uniform(135, 250), random.uniform(-230, -90)
        bottom = top + random.uniform(270, 430) + 0.6 * apart * (hooks - 1) * random.uniform(1, 1.7)
        strokes = [_line([(120, top - 20), (120 - self._lean, bottom)], self._thin)]
        points, widths = self._hook
        for drop in apart * np.arange(hooks):
            start = 120 - self._lean * drop / (bottom - top), top + drop
            hook = np.multiply(points, (self._hook_length, 1)) + start
            strokes.append(_line(hook, np.multiply(widths, min(self._thick, 0.55 * apart))))
        return [[contour * (side, 1) + (130, 0) for contour in stroke] for stroke in strokes]

    def _flags(self, count: int, is_down: int) -> list[Outline]:
        sign, random = -1 if is_down else 1, self._random
        ends = [(0, 0), (random.uniform(170, 300), sign * random.uniform(250, 480))]
        widths = np.array([self._thick, self._thin])
        return [_line(np.add(ends, (0, sign * (30 + 190 * n))), widths) for n in range(count)]

    def _f_clef(self) -> list[Outline]:
        random = self._random
        radius, drop = random.uniform(230, 340), random.uniform(0, 90)
        turn = np.linspace(-2.5 - one_of([0, 0.8, 2.2], random), random.uniform(1.6, 2.6), 32)
        curl = np.interp(turn, (-4.7, -2.5), (0.4, 1))[:, None]
        arc = radius * curl * np.stack([np.cos(turn), np.sin(turn)], 1) + (radius, drop)
        swell = np.cos(turn.clip(-2.6, 2.6) / 1.7) ** 2
        dots = [[_oval((2 * radius + 130, y), (45, 45))] for y in (-125, 125)]
        ball = [[_oval(tuple(arc[0]), (70, 70))]] * int(random.integers(2))
        return [_line(arc, self._thin + 1.2 * self._thick * swell), *dots, *ball]

    def _c_clef(self) -> list[Outline]:
        """A ladder, whose two pairs of rungs enclose its line."""
        random = self._random
        height, right = random.uniform(330, 560), random.uniform(380, 560)
        posts = [0, 90, right][: random.integers(2, 4)] + [right + 80] * int(random.integers(2))
        rise, rungs = random.uniform(0, 45), one_of([(115,), (95, 235)], random)
        weights = [one_of([self._thin, self._thick], random), *[self._thin] * 3]
        return [
            *(_line([(x, -height), (x, height)], w) for x, w in zip(posts, weights, strict=False)),
            *(
                _line([(90, side * y + rise), (right, side * y - rise)], 1.3 * self._thick)
                for y in rungs
                for side in (-1, 1)
            ),
        ]

    def _common_time(self) -> list[Outline]:
        random, turn = self._random, np.linspace(0.7, 2 * np.pi - 0.6, 24)
        radii = random.uniform(170, 270), random.uniform(220, 300)
        arc = np.stack([np.cos(turn), -np.sin(turn)], 1) * radii
        arc[:, 0] += 230 - arc[:, 1] * random.uniform(0, 0.3)
        ball = _oval((arc[0, 0] - 20, arc[0, 1] + random.uniform(30, 120)), (65, 65))
        return [_line(arc, self._thin + self._thick * np.sin(turn / 2) ** 4), [ball]]

    def _sharp(self) -> list[Outline]:
        random = self._random
        lean, height = one_of([0, random.uniform(0, 110)], random), random.uniform(190, 330)
        rise, apart = random.uniform(10, 80), random.uniform(60, 100)
        return [
            *(_line([(x - lean, -height), (x + lean, height)], self._thin) for x in (80, 170)),
            *(
                _line([(-10, y + rise), (260, y - rise)], 0.7 * self._thick)
                for y in (-apart, apart)
            ),
        ]

    def _natural(self) -> list[Outline]:
        random = self._random
        height, width = random.uniform(220, 360), random.uniform(110, 190)
        rise, apart = random.uniform(0, 30), random.uniform(65, 105)
        return [
            _line([(15, -height), (15, apart + 30)], self._thin),
            _line([(width, -apart - 30), (width, height)], self._thin),
            *(
                _line([(15, y + rise), (width, y - rise)], 0.7 * self._thick)
                for y in (-apart, apart)
            ),
        ]

    def _stroke(self) -> list[Outline]:
        """The staccato of the time."""
        return [_line([(40, -self._random.uniform(140, 260)), (40, 0)], np.array([50, self._thin]))]
