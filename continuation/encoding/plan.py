"""A bar's plan: what the planner chooses, and the note model is told.

The planner works on a plan's codes: whole numbers, with keys and pitches counted from the home
tonic, and chords from the tonic of their bar.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from math import log2

from continuation.encoding.events import (
    HAND_OF_LINE,
    HANDS,
    HIGHEST,
    LINES,
    LOWEST,
    BarSpan,
    Events,
    in_ticks,
    lines_in,
    melody_line,
    outer_notes,
)
from continuation.encoding.scales import spelled
from xunpu.score import Chord, Key, Metre
from xunpu.score.pitch import nearest_spelling

SLOTS = 4  # the most chords in a bar
FURTHEST_SOURCE, FURTHEST_MOVE = 64, 10  # bars; staff steps
QUALITIES = ("", "m", "dim", "aug", "7", "m7", "maj7", "dim7", "m7b5", "sus4", "6", "m6")
_PLAINER = {"9": "7", "13": "7", "11": "sus4", "7sus4": "sus4", "aug7": "aug", "mmaj7": "m",
            "m9": "m7", "m11": "m7", "m13": "m7", "maj9": "maj7", "maj11": "maj7",
            "maj13": "maj7", "5": "", "sus2": ""}  # fmt: skip
ATTACK_CLASSES = 16

# The codes, in the order in which they are chosen, and the kind of each.
FIELDS = (
    *("source", "move", "key", "lines", "attacks", "attacks", "attacks"),
    *("chord", "bass") * SLOTS,
    *("skeleton", "skeleton"),
)
SOURCE, MOVE, KEY, ACTIVE, ATTACKS, CHORDS, SKELETON = (
    FIELDS.index(kind)
    for kind in ("source", "move", "key", "lines", "attacks", "chord", "skeleton")
)
FIELD_SIZES = {
    "source": FURTHEST_SOURCE + 1,
    "move": 2 * FURTHEST_MOVE + 1,
    "key": 24,
    "lines": 1 << len(LINES),
    "attacks": ATTACK_CLASSES,
    "chord": 12 * (1 + len(QUALITIES)),  # 12 * (1 + the quality) + the root; 0 for no chord
    "bass": 12,  # semitones above the root
    "skeleton": HIGHEST + 1,
}


@dataclass(frozen=True)
class Plan:
    source: int  # how many bars back lies the one that this is made from; 0 if it is new
    move: int  # by how many staff steps its melody is raised
    key: Key
    lines: int  # those that sound, as bits
    attacks: tuple[int, ...]  # of each hand, as `attack_class` gives them
    chords: tuple[Chord | None, ...]  # from each of the bar's `slots`
    skeleton: tuple[int, ...]  # the melody's pitch in each of the bar's `halves`; 0 for none


@cache
def slots(metre: Metre) -> tuple[int, ...]:
    """Where a bar's chords may start: on its beats, or their parts if there are only one or two."""
    beats, length = [in_ticks(beat) for beat in metre.beats], in_ticks(metre.quarters)
    if len(beats) > SLOTS:
        return tuple(beats[:: -(-len(beats) // SLOTS)])
    if len(beats) > 2:
        return tuple(beats)
    beat = length // len(beats)
    if metre.is_compound and len(beats) == 1:
        return 0, beat // 3, 2 * beat // 3
    inner = 2 * beat // 3 if metre.is_compound else beat // 2
    return tuple(start + part for start in beats for part in (0, inner))


def _within(starts: tuple[int, ...], span: BarSpan) -> list[range]:
    ends = (*starts[1:], span.last)
    return [range(max(a, span.first), min(b, span.last)) for a, b in zip(starts, ends, strict=True)]


def slot_ranges(span: BarSpan) -> list[range]:
    """SLOTS ranges of positions; empty ones where the bar has no such slot."""
    ranges = _within(slots(span.metre), span)
    return ranges + [range(0)] * (SLOTS - len(ranges))


def halves(span: BarSpan) -> list[range]:
    """Of three beats, the second half is the last."""
    starts = slots(span.metre)
    return _within((0, starts[min(2, len(starts) - 1)]), span)


def attack_class(count: float) -> int:
    """Exact up to eight attacks, and coarser above."""
    return round(count) if count <= 8 else min(ATTACK_CLASSES - 1, round(8 + 3 * log2(count / 8)))


def attack_count(attacks: float) -> float:
    return attacks if attacks <= 8 else 8 * 2 ** ((attacks - 8) / 3)


def measured(
    events: Events, span: BarSpan, key: Key, chords: tuple[Chord | None, ...], made: tuple[int, int]
) -> Plan:
    """The plan that these events follow. `made` is their source and its move."""
    onsets: list[set[int]] = [set() for _ in HANDS]
    for event in events:
        if event.pitch and not event.is_tied:
            onsets[HAND_OF_LINE[event.line]].add(event.position)
    lines = lines_in(events)
    melody = outer_notes(events, melody_line(lines))
    skeleton = tuple(
        next((e.pitch for e in melody if half.start - e.ticks < e.position < half.stop), 0)
        if half
        else 0
        for half in halves(span)
    )
    attacks = tuple(attack_class(len(own)) for own in onsets)
    return Plan(*made, key, lines, attacks, chords, skeleton)


def key_code(key: Key, home: Key) -> int:
    return (key.pitch_class - home.pitch_class) % 12 + 12 * key.is_minor


@cache
def key_of(code: int, home: Key) -> Key:
    """Only the home key can be in a church mode."""
    if code == key_code(home, home):
        return home
    mode, pitch_class = ("major", "minor")[code // 12], (code + home.pitch_class) % 12
    return Key(nearest_spelling(pitch_class, Key.of_signature(home.signature, mode).tonic), mode)


@lru_cache(maxsize=8192)
def chord_codes(chord: Chord | None, key: Key) -> tuple[int, int]:
    """Its code, with what the models don't know left out, and its bass."""
    if chord is None:
        return 0, 0
    quality = QUALITIES.index(_PLAINER.get(chord.quality, chord.quality))
    root = (7 * chord.root - key.pitch_class) % 12
    return 12 * (1 + quality) + root, 7 * (chord.lowest - chord.root) % 12


@lru_cache(maxsize=1 << 16)
def chord_of(code: int, bass: int, key: Key) -> Chord | None:
    if code < 12:
        return None
    pitch_class, quality = (code + key.pitch_class) % 12, QUALITIES[code // 12 - 1]
    root = spelled(pitch_class, key)
    if quality in ("dim", "dim7", "m7b5"):  # these stand on a leading note
        root = nearest_spelling(pitch_class, key.signature + 5.2)
    elif root - key.signature > 6:  # and a major chord on a flattened degree
        root -= 12
    chord, lowest = Chord(root, quality), (pitch_class + bass) % 12
    own = (tone for tone in chord.tones if 7 * tone % 12 == lowest)
    return chord.over(next(own, spelled(lowest, key)))


def encode(plan: Plan, home: Key) -> list[int]:
    tonic = home.pitch_class
    return [
        *(plan.source, plan.move + FURTHEST_MOVE, key_code(plan.key, home), plan.lines),
        *plan.attacks,
        *(code for chord in plan.chords for code in chord_codes(chord, plan.key)),
        *(pitch and pitch - tonic for pitch in plan.skeleton),
    ]


def decode(codes: list[int], home: Key) -> Plan:
    key, tonic = key_of(codes[KEY], home), home.pitch_class
    harmony = zip(codes[CHORDS:SKELETON:2], codes[CHORDS + 1 : SKELETON : 2], strict=True)

    def pitch(above_tonic: int) -> int:
        return min(max(above_tonic + tonic, LOWEST), HIGHEST)

    return Plan(
        *(codes[SOURCE], codes[MOVE] - FURTHEST_MOVE, key, codes[ACTIVE]),
        attacks=tuple(codes[ATTACKS:CHORDS]),
        chords=tuple(chord_of(code, bass, key) for code, bass in harmony),
        skeleton=tuple(code and pitch(code) for code in codes[SKELETON:]),
    )
