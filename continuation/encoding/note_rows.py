"""The columns of a `Cursor`'s rows, and the hints for an event's three choices."""

from collections.abc import Iterable

import numpy as np

from continuation.encoding.echoes import FINISHES
from continuation.encoding.events import HIGHEST, LINES, LONGEST_BAR, LONGEST_EVENT
from continuation.encoding.hints import HeadInputs, degree, flags, if_present, leap
from continuation.encoding.outlook import FAR, MOST_ATTACKS_LEFT, PARTS
from continuation.encoding.plan import ATTACK_CLASSES, FIELD_SIZES, QUALITIES
from continuation.encoding.scales import PITCHES
from continuation.encoding.style import AIM_SIZES, STYLE_SIZES
from xunpu.inference import Array
from xunpu.score.pitch import MODES

_DEGREES, _LEAPS, _TICKS, _WAITS = 13, 50, LONGEST_EVENT + 1, FAR + 2
_SETS = 1 << len(LINES)
_ECHOES = ("source", "previous", "recurring")

# What the Transformer is shown, and how many values each takes. 0 mostly means "none".
SHOWN = {
    # The event before.
    "last_pitch": PITCHES, "last_leap": _LEAPS, "last_ticks": _TICKS, "last_finish": FINISHES,
    "last_line": 1 + len(LINES), "last_degree": _DEGREES,
    # Where this one lies, and what its line did last.
    "position": LONGEST_BAR, "in_beat": FAR + 1, "line": len(LINES), "depth": 5, "room": _TICKS,
    "anchor_pitch": PITCHES, "anchor_degree": _DEGREES, "anchor_in_chord": _DEGREES,
    "line_leap": _LEAPS, "line_ticks": _TICKS,
    # What sounds.
    **{f"line{line}": 37 for line in LINES}, "classes0": 16, "classes4": 16, "classes8": 16,
    "melody_pitch": PITCHES, "bass_pitch": PITCHES, "melody_left": FAR + 1, "bass_left": FAR + 1,
    # The plan, here and now.
    "quality": 1 + len(QUALITIES), "root": _DEGREES, "bass": _DEGREES,
    "next_quality": 1 + len(QUALITIES), "next_root": _DEGREES, "next_bass": _DEGREES,
    "inversion": 12, "chord_left": FAR + 1,
    "attacks": 1 + ATTACK_CLASSES, "next_attacks": 1 + ATTACK_CLASSES,
    "attacks_left": 2 + MOST_ATTACKS_LEFT,
    "skeleton_degree": _DEGREES, "skeleton_leap": _LEAPS, "skeleton_wait": _WAITS,
    # The bar and the piece.
    "count": 17, "unit": 7, "first": LONGEST_BAR // 3 + 1, "last": LONGEST_BAR // 3 + 1,
    "is_minor": 2, "mode": len(MODES), "key_change": 12, "lines": _SETS, "next_lines": 1 + _SETS,
    "given": _SETS, "unsaid": 1 << len(PARTS),
    "source": FIELD_SIZES["source"], "move": 1 + FIELD_SIZES["move"],
    **{name: size for name, size in AIM_SIZES.items() if name != "goal_key"}, **STYLE_SIZES,
    **{f"{echo}_{name}": size for echo in _ECHOES for name, size in
       (("strength", 5), ("leap", _LEAPS), ("ticks", _TICKS), ("finish", FINISHES))},
    "restated_leap": _LEAPS,
    # The given notes that lie ahead.
    **{f"given{rank}_{name}": size for rank in range(3) for name, size in
       (("wait", _WAITS), ("degree", _DEGREES))},
    "given_pitch": PITCHES, "own_given_wait": _WAITS, "own_given_leap": _LEAPS,
}  # fmt: skip
# What only the hints use.
_POINTED = (
    *("tonic_pitch", "root_pitch", "planned_bass_pitch", "next_root_pitch", "before_pitch"),
    *("skeleton_pitch", "own_given_pitch"),
    *(f"{echo}_{how}_pitch" for echo in _ECHOES for how in ("same", "moved")),
    *("restated_pitch", "beat_left"),
)
COLUMNS = (*SHOWN, *_POINTED)
_PLACES = {name: place for place, name in enumerate(COLUMNS)}
CHOICES = ("pitch", "ticks", "finish")
_PITCH_COLUMNS = [index for index, name in enumerate(COLUMNS) if name.endswith("_pitch")]


class Named:
    """The columns of some rows, by name."""

    def __init__(self, rows: Array) -> None:
        self._rows = rows

    def __getitem__(self, name: str) -> Array:
        return self._rows[:, _PLACES[name]]

    def all_of(self, names: Iterable[str]) -> Array:
        """(names, rows)."""
        return self._rows[:, [_PLACES[name] for name in names]].T


def transposed(rows: Array, semitones: int) -> Array:
    moved, pitches = rows.copy(), rows[:, _PITCH_COLUMNS]
    moved[:, _PITCH_COLUMNS] = np.where(pitches > 0, pitches + semitones, 0).clip(0, PITCHES - 1)
    return moved


def applies(choice: str, rows: Array, chosen: Array) -> Array:
    """A chord's notes share their length, and a rest has no finish to choose."""
    if choice == "ticks":
        return Named(rows)["depth"] == 0
    return chosen[:, 0] >= (choice == "finish")


def hints_for(choice: str, rows: Array, chosen: Array) -> HeadInputs:
    """`chosen` has a column for each of CHOICES, of which those before `choice` are read."""
    row = Named(rows)
    if choice == "pitch":
        return _pitch_hints(row)
    if choice == "ticks":
        return _tick_hints(row, chosen[:, 0])
    return _finish_hints(row, chosen[:, 0], chosen[:, 1])


def _pitch_hints(row: Named) -> HeadInputs:
    reaches = {
        "anchor": 24, "melody": 24, "last": 12, "skeleton": 12, "own_given": 7,
        "before": 1, "restated": 2, "source_same": 1, "source_moved": 2, "previous_same": 1,
        "previous_moved": 2, "recurring_same": 0, "recurring_moved": 2,
    }  # fmt: skip
    classes = ("tonic", "root", "planned_bass", "next_root", "melody", "bass", "restated")
    pitches = if_present(row.all_of(f"{name}_pitch" for name in (*reaches, *classes)))
    return HeadInputs(
        HIGHEST + 1,
        [(row[name], SHOWN[name]) for name in ("quality", "mode", "line", "depth")],
        list(zip(pitches, reaches.values(), strict=False)),
        list(pitches[len(reaches) :]),
    )


def _pitch_clues(row: Named, pitch: Array) -> list[tuple[Array, int]]:
    echoed = [
        (pitch == row[f"{echo}_same_pitch"]) | (pitch == row[f"{echo}_moved_pitch"])
        for echo in _ECHOES
    ]
    return [
        (pitch, HIGHEST + 1),
        leap(pitch, row["anchor_pitch"]),
        leap(pitch, row["skeleton_pitch"]),
        degree(pitch, row["tonic_pitch"]),
        degree(pitch, row["root_pitch"]),
        flags(*echoed, pitch == row["restated_pitch"], pitch == row["before_pitch"]),
    ]


def _tick_hints(row: Named, pitch: Array) -> HeadInputs:
    lengths = ("line_ticks", "room", "beat_left", "chord_left", "melody_left", "bass_left")
    pointed = [row[name] for name in (*lengths, *(f"{echo}_ticks" for echo in _ECHOES))]
    pointed += [row["skeleton_wait"] - 1, row["given0_wait"] - 1]
    return HeadInputs(
        _TICKS, _pitch_clues(row, pitch), [(t, 0) for t in if_present(np.array(pointed))]
    )


def _finish_hints(row: Named, pitch: Array, ticks: Array) -> HeadInputs:
    echoed = [ticks == row[f"{echo}_ticks"] for echo in _ECHOES]
    return HeadInputs(
        FINISHES,
        [*_pitch_clues(row, pitch), (ticks, _TICKS), flags(*echoed, ticks == row["room"])],
        [(if_present(row[f"{echo}_finish"]), 0) for echo in _ECHOES],
    )
