"""Chords for a whole tune at once. The surest are settled first, and the others fitted to them."""

from collections.abc import Sequence

import numpy as np

from continuation.encoding.events import SOLO, outer_notes
from continuation.encoding.plan import SLOTS, chord_codes, chord_of
from continuation.encoding.tune_rows import (
    HARMONIES,
    UNKNOWN,
    codes_of,
    harmonies_of,
    known_columns,
    tune_rows,
)
from continuation.models import WEIGHTS
from continuation.planning.rules import within_mode
from continuation.task import FORBIDDEN, NewBar
from xunpu.inference import Array, load_network, softmax
from xunpu.score import Chord, Key

_ROUNDS = 3
_ROOTS = np.arange(HARMONIES) % 12
# In nats, for keeping a root. The likeliest chord is too often the same again.
_ACROSS_A_BARLINE, _WITHIN_A_BAR = -1.2, 0.3
_FINAL = 0.8  # nats, for the chord on a church mode's final: the network knows major and minor
_FLOOR = 0.15  # of the likeliest root's chance; a rarer one is never drawn


def chords_under(
    bars: Sequence[NewBar], home: Key, manner: str, random: np.random.Generator | None
) -> list[tuple[Chord | None, ...]]:
    """Each bar's slots' chords: the likeliest, or with `random`, others that are likely.

    Every bar has a key, and its tune as the soloist's line. Only a chorale changes chord more
    than twice a bar.
    """
    keys = [bar.key or home for bar in bars]
    majors = [Key.of_signature(key.signature) for key in keys]
    notes = [
        (index, event.position, event.pitch, event.ticks, event.is_tied)
        for index, bar in enumerate(bars)
        for event in outer_notes(bar.events, SOLO)
    ]
    rows = tune_rows(
        [bar.span for bar in bars],
        np.array(notes, int),
        np.array([major.pitch_class for major in majors]),
        manner,
        home.is_minor,
    )
    is_chorale = manner == "chorale"
    together = SLOTS * rows.bars + rows.slots // (1 if is_chorale else 2)
    _, firsts, places = np.unique(together, return_index=True, return_inverse=True)
    bias = np.array(
        [_bias(bars[bar], slot, keys[bar]) for bar, slot in zip(rows.bars, rows.slots, strict=True)]
    )
    bias = np.add.reduceat(bias, firsts).clip(2 * FORBIDDEN)
    settled = np.where((bias == 0).sum(1) == 1, bias.argmax(1), UNKNOWN)
    network = load_network(WEIGHTS / "harmoniser/tune.onnx")
    for left in range(_ROUNDS, 0, -1):
        columns = np.column_stack([rows.columns, known_columns(settled[places])])
        logits = network(classes=rows.classes[None], columns=columns[None])["logits"][0]
        moving = _moving_on(settled, rows.bars[firsts], 0 if is_chorale else _WITHIN_A_BAR)
        harmonies, sureness = _chosen(softmax(logits[firsts] + bias + moving), random)
        open_places = np.flatnonzero(settled == UNKNOWN)
        surest = open_places[np.argsort(-sureness[open_places])][: -(-len(open_places) // left)]
        settled[surest] = harmonies[surest]
    # A seventh may be added to a root within its bar, but is not taken away again.
    is_held = (np.diff(settled % 12) == 0) & (np.diff(rows.bars[firsts]) == 0)
    for place in np.flatnonzero(is_held & (settled[1:] < 12) & (not is_chorale)):
        settled[place + 1] = settled[place]
    chords: list[list[Chord | None]] = [[None] * SLOTS for _ in bars]
    for bar, slot, code, bass in zip(
        rows.bars, rows.slots, *codes_of(settled[places]), strict=True
    ):
        in_key = code // 12 * 12 + (code + majors[bar].pitch_class - keys[bar].pitch_class) % 12
        chords[bar][slot] = chord_of(int(in_key), int(bass), keys[bar])
    return [tuple(own) for own in chords]


def _bias(bar: NewBar, slot: int, key: Key) -> Array:
    """To the chords that are asked for, or else to those of a church mode."""
    major, every = Key.of_signature(key.signature), np.arange(HARMONIES)
    if asked := [chord_codes(chord, major) for chord in bar.chords[slot]]:
        return FORBIDDEN * ~np.isin(every, harmonies_of(*np.array(asked).T))
    if key.mode in ("major", "minor"):
        return np.zeros(HARMONIES)
    is_final = (key.pitch_class - major.pitch_class) % 12 == _ROOTS
    return within_mode(major, key)[codes_of(every)[0]] + _FINAL * is_final


def _moving_on(settled: Array, bars: Array, within_a_bar: float) -> Array:
    """A bias on the roots that are settled next to each place."""
    is_same = (settled[:, None] % 12 == _ROOTS) & (settled[:, None] != UNKNOWN)
    nats = np.where(np.diff(bars) > 0, _ACROSS_A_BARLINE, within_a_bar)[:, None]
    return np.pad(nats * is_same[:-1], ((1, 0), (0, 0))) + np.pad(
        nats * is_same[1:], ((0, 1), (0, 0))
    )


def _chosen(chances: Array, random: np.random.Generator | None) -> tuple[Array, Array]:
    """A harmony for each row, and its root's chance. The root is chosen first, since its chance
    is shared among many chords."""
    by_root, rows = chances.reshape(len(chances), -1, 12), np.arange(len(chances))
    roots = by_root.sum(1)
    is_likely = roots >= _FLOOR * roots.max(1, keepdims=True)
    root = (is_likely * roots / (random.exponential(size=roots.shape) if random else 1)).argmax(1)
    # Those that are drawn go in any order, or the usual chords would be settled first.
    sureness = random.random(len(rows)) if random else roots[rows, root]
    return 12 * by_root[rows, :, root].argmax(1) + root, sureness
