"""Glyphs as they were punched and cut before 1830, which no SMuFL font has.

Outlines are in thousandths of a staff's height, so a staff space is 250; y runs downwards.
"""

import numpy as np

from xunpu.inference import Array

_BLACK, _HALF, _WHOLE = 0xE0A4, 0xE0A3, 0xE0A2
_QUARTER_REST, _FLAGS, _F_CLEFS, _SHARP = 0xE4E5, 0xE240, (0xE062, 0xE07C), 0xE262


def _oval(centre: tuple[float, float], radii: tuple[float, float], degrees: float = 0) -> Array:
    turn, tilt = np.linspace(0, 2 * np.pi, 28, endpoint=False), np.radians(degrees)
    points = (radii[0] * np.cos(turn) + 1j * radii[1] * np.sin(turn)) * np.exp(-1j * tilt)
    return np.stack([points.real, points.imag], 1) + centre


def _line(points: Array | list[tuple[float, float]], widths: Array | float) -> list[Array]:
    """One contour, of the given width at each point."""
    path = np.array(points, float)
    along = np.gradient(path, axis=0)
    across = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
    half = across * np.reshape(widths, (-1, 1)) / 2
    return [np.vstack([path + half, (path - half)[::-1]])]


def old_head(code: int, width: float, random: np.random.Generator) -> list[Array] | None:
    """Rounder than today's, often larger, and with a wide eye."""
    if code not in (_BLACK, _HALF, _WHOLE):
        return None
    radii = random.uniform(140, 175) + 20 * (code != _BLACK), random.uniform(105, 140)
    centre, tilt = (width / 2, 0.0), random.uniform(0, 35) * (code != _WHOLE)
    wall = random.uniform(14, 45), random.uniform(14, 55)
    eye = _oval(centre, (radii[0] - wall[0], radii[1] - wall[1]), tilt + random.normal(0, 8))
    return [_oval(centre, radii, tilt), *[eye] * (code != _BLACK)]


def old_sign(code: int, random: np.random.Generator) -> list[list[Array]] | None:
    """As strokes that are filled one by one, since they cross."""
    thin, thick = random.uniform(22, 40), random.uniform(60, 105)
    if _QUARTER_REST <= code <= _QUARTER_REST + 2:  # a 7 for an eighth, mirrored for a quarter
        hooks, lean = max(1, code - _QUARTER_REST), random.uniform(20, 130)
        side = -1 if code == _QUARTER_REST else 1
        strokes = [
            _line([(120, -170), (120 - lean, random.uniform(130, 260) + 130 * (hooks - 1))], thin)
        ]
        for hook in range(hooks):
            x, y = 120 - 0.5 * lean * hook, -150 + 200 * hook
            strokes.append(
                _line(
                    [(x, y), (x - 110, y + 45), (x - 230, y - 10)], np.array([thin, thick, thick])
                )
            )
        return [[contour * (side, 1) + (130, 0) for contour in stroke] for stroke in strokes]
    if _FLAGS <= code < _FLAGS + 6:
        down = -1 if code % 2 else 1
        ends = [(0, 0), (random.uniform(170, 260), down * random.uniform(250, 450))]
        return [
            _line(np.add(ends, (0, down * (30 + 190 * flag))), np.array([thick, thin]))
            for flag in range((code - _FLAGS) // 2 + 1)
        ]
    if code in _F_CLEFS:
        radius = random.uniform(230, 330) * (0.75 if code != _F_CLEFS[0] else 1)
        turn = np.linspace(-2.5, 2.5, 24)
        arc = radius * np.stack([np.cos(turn), np.sin(turn)], 1) + (radius, random.uniform(0, 90))
        dots = [[_oval((2 * radius + 130, y), (45, 45))] for y in (-125, 125)]
        return [_line(arc, thin + 1.2 * thick * np.cos(turn / 1.7) ** 2), *dots]
    if code == _SHARP:
        lean, height = random.uniform(0, 110), random.uniform(230, 330)
        uprights = [_line([(x - lean, -height), (x + lean, height)], thin) for x in (80, 170)]
        rise = random.uniform(30, 80)
        return uprights + [
            _line([(-20, y + rise), (270, y - rise)], 0.8 * thick) for y in (-85, 85)
        ]
    return None
