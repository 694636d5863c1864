"""A score as it is written: measures that hold the notes and directions of every part."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import SupportsIndex

from xunpu.score.chords import Chord
from xunpu.score.metre import Metre
from xunpu.score.pitch import Pitch

DEFAULT_TEMPO = 100.0  # quarters a minute, where nothing hints at another
SLOWEST_TEMPO, FASTEST_TEMPO = 4, 2000  # MIDI can state none slower, and nobody plays faster
PICKUP_NUMBER = "0"
# Files round their tuplets. Times this close, in quarters, are meant as one.
ROUNDING = Fraction(1, 400)

StaffId = tuple[int, int]  # a part's index, and a staff of it, from 1


@dataclass(frozen=True, slots=True)
class Value:
    """How a duration is written. `base` is 1 for a quarter; a triplet is `tuplet=(3, 2)`."""

    base: Fraction
    dots: int = 0
    tuplet: tuple[int, int] | None = None

    @property
    def quarters(self) -> Fraction:
        return _quarters(self.base.as_integer_ratio(), self.dots, self.tuplet or (1, 1))

    @property
    def flags(self) -> int:
        return self.base.denominator.bit_length() - 1


@lru_cache(1024)  # arithmetic with fractions is slow, and a score has few different values
def _quarters(base: tuple[int, int], dots: int, tuplet: tuple[int, int]) -> Fraction:
    actual, normal = tuplet
    return Fraction(*base) * Fraction((2 ** (dots + 1) - 1) * normal, 2**dots * actual)


@dataclass(frozen=True, slots=True)
class Played:
    """How a note was played, in quarters: `delay` after its written onset, held for `length`."""

    delay: float
    length: float
    velocity: int


@dataclass(frozen=True, slots=True)
class Note:
    """A note, or a rest if it has neither `pitch` nor `drum`.

    Notes of one voice that start and end together form a chord. A grace note lasts 0, and
    `grace` counts its place, from 1, in the run of grace notes before that onset.

    Among `marks`, "tremolo-2" has two strokes, and "tremolo-start-2" alternates with the
    "tremolo-stop-2" after it. "above-flat" or "below-sharp" is the accidental of an ornament.
    """

    id: str
    onset: Fraction  # from the start of its measure
    duration: Fraction
    pitch: Pitch | None = None  # as written
    value: Value | None = None  # None for a rest that fills its bar
    part: int = 0
    staff: int = 1  # within the part, from the top
    voice: int = 1
    grace: int = 0
    tie_start: bool = False
    tie_stop: bool = False
    accidental: str = ""  # the one printed, by its MusicXML name
    stem: str = ""
    beams: tuple[str, ...] = ()  # MusicXML's word for each level
    marks: tuple[str, ...] = ()  # articulations, ornaments, "slur-start", "tuplet-stop", ...
    lyric: str = ""  # ends in "-" if the word goes on
    printed: bool = True
    transposition: tuple[int, int] = (0, 0)  # steps and semitones from written to sounding
    drum: int | None = None  # General MIDI percussion key
    played: Played | None = None
    is_cue: bool = False  # another player's note, shown small and not played
    velocity: int | None = None  # MIDI's, where the file gives this note its own
    microtone: float = 0.0  # semitones above `pitch`: a quarter tone is 0.5 or -0.5
    # The syllables of the second verse and on, "" where one has none. Each has a hyphen on either
    # side on which its word goes on: "hal-", "-le-", "-lu-", "-jah".
    verses: tuple[str, ...] = ()

    @property
    def is_rest(self) -> bool:
        return self.pitch is None and self.drum is None

    @property
    def end(self) -> Fraction:
        return self.onset + self.duration

    @property
    def sounding(self) -> Pitch | None:
        if self.pitch is None or self.transposition == (0, 0):
            return self.pitch
        return self.pitch.transposed(*self.transposition)


@dataclass(frozen=True, slots=True)
class Direction:
    """Something written, or merely meant, at a point in a measure.

    | kind | text |
    |---|---|
    | dynamic | "p", "sfz", ... |
    | velocity | "", where a file gives only the `velocity` |
    | wedge | "crescendo", "diminuendo", "stop" |
    | pedal | "start", "stop", "change"; "sostenuto" starts the middle pedal |
    | sostenuto, soft | "start", "stop": these pedals, where they are played but not printed |
    | swing | "straight", or two notes' ratio and their value in quarters: "2:1 1/2" |
    | program | General MIDI's, from 0; "pizzicato", "arco" |
    | tempo | quarters a minute |
    | jump | "segno", "coda", "dacapo", "dalsegno", "tocoda", "fine" |
    | octave | "8va", "8vb", "stop"; the pitches under the line are those that sound |
    | words, rehearsal | as printed |
    | chord | the symbol, which `chord` holds; "N.C." where it holds none |
    | numeral, label, section, legend | an analysis's: under the staff, over it, boxed, and small |
    """

    onset: Fraction
    kind: str
    text: str
    part: int = 0
    staff: int = 1
    printed: bool = True
    is_below: bool = False  # of words, which otherwise stand above their staff
    chord: Chord | None = None  # as written
    velocity: int | None = None  # MIDI's, where the file says how loud a dynamic is
    name: str = ""  # tells one segno, coda or pedal line from another; a jump names its goal
    passes: tuple[int, ...] = ()  # the only times through on which a jump is taken

    @classmethod
    def of_chord(cls, onset: Fraction, chord: Chord | None, part: int = 0) -> "Direction":
        return cls(onset, "chord", str(chord or "N.C."), part, chord=chord)

    @property
    def is_analysis(self) -> bool:
        return self.kind in ("numeral", "label", "section", "legend")


@dataclass(frozen=True, slots=True)
class Clef:
    sign: str
    line: int
    octave: int = 0
    part: int = 0
    staff: int = 1
    onset: Fraction = Fraction(0)

    @property
    def bottom_line(self) -> int:
        """The diatonic number of the note on the lowest line."""
        named = {"F": 24, "C": 28}.get(self.sign, 32)
        return named - 2 * (self.line - 1) + 7 * self.octave


@dataclass(frozen=True, slots=True)
class Measure:
    id: str
    number: str  # as printed
    length: Fraction  # what it really holds, which a pickup's metre does not say
    metre: Metre
    signatures: tuple[int, ...]  # each part's key signature: sharps, or flats if negative
    notes: tuple[Note, ...] = ()
    directions: tuple[Direction, ...] = ()
    clefs: tuple[Clef, ...] = ()  # only where they are stated or change
    barline: str = ""  # MusicXML's style of the closing barline
    repeat_start: bool = False
    repeat_times: int = 0  # how often the passage that ends here is played; 0 without a sign
    ending: tuple[int, ...] = ()  # the passes that play it, under a first or second ending
    metre_printed: bool = True
    new_system: bool = False
    mode: str = ""  # of the key signature, where the file names one
    repeats_after_jump: bool = False  # whether its repeat is taken again after a da capo

    @property
    def is_silent(self) -> bool:
        return all(note.is_rest for note in self.notes)


@dataclass(frozen=True, slots=True)
class Part:
    name: str = "Piano"
    staves: int = 2
    program: int = 0  # General MIDI, from 0
    is_drums: bool = False


@dataclass(frozen=True)
class Score:
    parts: tuple[Part, ...]
    measures: tuple[Measure, ...]
    title: str = ""
    composer: str = ""
    # The MusicXML that it was read from. Writing patches this, and regenerates none of it.
    source: bytes | None = field(default=None, repr=False)
    notices: tuple[str, ...] = ()  # what was guessed or left out on the way, for the user
    # Pictures and other files that `source` names, by those names.
    attachments: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)

    def until(self, measure: SupportsIndex) -> "Score":
        """The score up to and including a measure, counted from 1, or up to a `Boundary`."""
        return replace(self, measures=self.measures[:measure])

    def starts(self) -> list[Fraction]:
        """Where each measure starts with repeats not taken, and last where the score ends."""
        return list(accumulate((m.length for m in self.measures), initial=Fraction(0)))

    def lead_in(self, index: int) -> Fraction:
        """The part of the bar that has passed when a measure starts: not 0 for an upbeat."""
        measure = self.measures[index]
        missing = measure.metre.quarters - measure.length
        if missing <= 0:
            return Fraction(0)
        if index == 0:
            # An excerpt may open with the first half of a bar that a repeat sign splits.
            is_followed = [m.length for m in self.measures[1:2]] == [missing]
            is_split = is_followed and (measure.repeat_times or measure.barline)
            return missing if len(self.measures) > 1 and not is_split else Fraction(0)
        before = self.measures[index - 1]
        opens_section = measure.repeat_start or before.repeat_times or before.barline
        if before.length == missing or (opens_section and measure.length <= missing):
            return missing
        return Fraction(0)

    def closing_clefs(self) -> dict[tuple[int, int], Clef]:
        """The clef in force at the end, by part and staff."""
        return {(c.part, c.staff): c for measure in self.measures for c in measure.clefs}

    def noting(self, *notices: str) -> "Score":
        return replace(self, notices=(*self.notices, *notices))


def numbered(measures: list[Measure]) -> tuple[Measure, ...]:
    """Number measures as an engraver does: a pickup is 0, and a split bar counts once."""
    result: list[Measure] = []
    number = 0
    for index, measure in enumerate(measures):
        missing = measure.metre.quarters - measure.length
        if index == 0 and missing > 0 and len(measures) > 1:
            label = PICKUP_NUMBER
        elif index > 1 and missing == measures[index - 1].length and result[-1].number.isdigit():
            label = f"{number}a"
        else:
            number += 1
            label = str(number)
        result.append(replace(measure, number=label))
    return tuple(result)
