"""What is given, and what is to be written. Every command comes down to a `Task`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from continuation.encoding.events import BarSpan, Events
from continuation.encoding.outlook import LEFT_TO_THE_NOTES
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import SLOTS, Plan, slot_ranges
from continuation.encoding.style import Aim, Style
from xunpu.inference import Array
from xunpu.score import Chord, Key

FORBIDDEN = -1e4  # as a bias, in nats
AVOIDED = -14.0  # chosen only where everything else is worse
_SPREADING, _WIDEST_SPREAD = 0.1, 36  # nats a semitone; semitones


@dataclass(frozen=True)
class NewBar:
    """A bar to be written. What is left at its default is the models' to choose."""

    span: BarSpan
    aim: Aim
    needed: int  # lines, as bits, that must sound
    allowed: int  # and that may
    given: int = 0  # those whose `events` stay
    events: Events = ()
    key: Key | None = None
    chords: tuple[tuple[Chord, ...], ...] = ((),) * SLOTS  # for each slot, those to choose from
    symbols: tuple[tuple[int, Chord | None], ...] = ()  # the user's chords, from their positions
    source: int | None = None  # bars back, or 0 for a new bar
    move: int | None = None
    barred_sources: frozenset[int] = frozenset()  # in bars back
    attacks: tuple[float | None, ...] = (None, None, None)  # about so many, for each hand
    spread: float = 0.0  # above 0 for the hands to lie further apart, and below for closer
    pattern: Events = ()  # whose rhythm their lines are to keep
    keeps_outline: bool = True  # whether they are also to rise and fall as it does
    # Line -> the pitch classes that it may end on, with no attack after `last_attack`.
    last_notes: Mapping[int, frozenset[int]] = field(default_factory=dict)
    last_attack: int = 0
    opens_on_the_beat: bool = False  # whether the melody must
    tied_in: Mapping[int, tuple[int, ...]] | None = None  # by line; None if any note may be

    @property
    def is_restatement(self) -> bool:
        """Whether the task itself asks for this bar to be an earlier one again."""
        return bool(self.source) and self.move == 0

    def harmony(self, plan: Plan) -> Sequence[tuple[int, Chord | None]]:
        """The user's chords, or else the plan's, each from its position."""
        planned = zip(slot_ranges(self.span), plan.chords, strict=True)
        return self.symbols or [(slot.start, chord) for slot, chord in planned if slot]

    def outwards(self, semitones: Array) -> Array:
        """The bias that `spread` gives to an outer voice that lies so much further out."""
        return _SPREADING * self.spread * semitones.clip(-_WIDEST_SPREAD, _WIDEST_SPREAD)


@dataclass(frozen=True)
class Limits:
    """What can be played, and what the reference's way of writing has room for."""

    ranges: Mapping[int, tuple[int, int]]  # each line's lowest and highest pitch
    chord_sizes: Mapping[int, int]  # the most notes that each strikes at once
    grid: int  # every onset is a multiple of one of these, in ticks
    triplet_grid: int
    touches: frozenset[int]
    is_keyboard: bool = True  # or else each line is a voice of its own
    scale: frozenset[int] | None = None  # pitch classes, of music that never leaves them
    avoided: frozenset[int] = frozenset()  # pitch classes, such as the third of a mode that is left
    widest_leap: int = 24  # semitones, of the melody
    longest_chord: float = inf  # ticks for which one root may last
    prints_chords: bool = False  # then they change at most twice a bar, and the notes obey them


@dataclass(frozen=True)
class Freedom:
    plan_temperature: float = 1.0  # any lower, and the likeliest chord, the same again, gains
    temperature: float = 0.9
    steadiness: float = 0.6  # how firmly the texture is held to the reference's
    source_bias: float = 0.0  # in nats, for making a bar from one of the reference's
    most_restated: float = 0.7  # the share of new bars that may restate one of the reference's
    recall: float = 0.4  # in nats, for each note that keeps to its bar's source
    follows_figures: bool = True  # or else the plan's rhythm and skeleton, which know of none


@dataclass(frozen=True)
class Task:
    before: Sequence[EncodedBar]
    bars: Sequence[NewBar]
    after: Sequence[EncodedBar]
    home: Key
    style: Style
    limits: Limits
    freedom: Freedom = field(default_factory=Freedom)

    @cached_property
    def unsaid(self) -> frozenset[str]:
        """The parts of the plans that the note model is not told."""
        if not self.freedom.follows_figures:
            return frozenset()
        is_steered = {
            "attacks": any(bar.pattern or any(bar.attacks) for bar in self.bars),
            "skeleton": any(bar.spread for bar in self.bars),
        }
        return frozenset(part for part in LEFT_TO_THE_NOTES if not is_steered[part])
