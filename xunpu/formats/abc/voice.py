"""One voice of a tune: what is in force in it, and the bars that it has so far."""

from dataclasses import dataclass, field
from fractions import Fraction

from xunpu import limits
from xunpu.formats.abc.fields import PitchSettings, Signature
from xunpu.score import Clef, Direction, Metre, Pitch


@dataclass(slots=True)
class ChordNote:
    pitch: Pitch | None  # None for a rest
    length: Fraction  # in quarters, before any tuplet
    has_accidental: bool = False
    drum: int | None = None
    tie_start: bool = False
    tie_stop: bool = False


@dataclass(slots=True, eq=False)
class UntimedEvent:
    """A note, chord or rest. It has no onset yet: a later sign may still change its length."""

    heads: list[ChordNote]
    bar: int
    is_grace: bool = False
    is_beamed_on: bool = False  # from the event before
    fills_bar: bool = False
    printed: bool = True
    tuplet: tuple[int, int] = (1, 1)
    transposition: tuple[int, int] = (0, 0)
    marks: list[str] = field(default_factory=list)
    directions: list[Direction] = field(default_factory=list)
    syllables: dict[int, str] = field(default_factory=dict)  # by verse, from 1

    @property
    def is_rest(self) -> bool:
        return self.heads[0].pitch is None

    @property
    def quarters(self) -> Fraction:
        """A chord lasts as long as its first note."""
        actual, normal = self.tuplet
        return Fraction(0) if self.is_grace else self.heads[0].length * normal / actual


Layer = list[UntimedEvent | Direction | Clef]


@dataclass
class LayeredBar:
    """Its first layer is the voice itself, and the others are overlaid with `&`."""

    layers: list[Layer] = field(default_factory=lambda: [[]])
    is_empty: bool = True  # of notes and rests; the first of them settles metre and signature
    metre: Metre | None = None
    signature: Signature = field(default_factory=Signature)
    barline: str = ""
    repeat_start: bool = False
    repeat_times: int = 0
    ending: tuple[int, ...] = ()  # only in the bar where an ending starts
    overlay_from: UntimedEvent | None = None  # the last event before an overlay that starts mid-bar


@dataclass
class VoiceState:
    name: str = ""
    program: int | None = None
    channel: int | None = None
    is_merged: bool = False  # onto the staff of the voice before
    metre: Metre | None = None
    unit: Fraction | None = None
    signature: Signature = field(default_factory=Signature)
    staff: PitchSettings = field(default_factory=PitchSettings)
    accidentals_reach: str = "pitch"  # or "octave", or "not"
    drum_keys: dict[int, int] = field(default_factory=dict)  # by the MIDI number of the letter
    bars: list[LayeredBar] = field(default_factory=lambda: [LayeredBar()])

    @property
    def has_music(self) -> bool:
        return not self.bars[0].is_empty

    def add_bar(self) -> None:
        limits.check(len(self.bars), limits.MEASURES, "measures")
        self.bars.append(LayeredBar())
