"""What the user may ask of new music."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from xunpu.errors import OptionError
from xunpu.score import Key, Score
from xunpu.score.chords import parse_chart

Similarity = Literal["low", "medium", "high"]
Energy = Literal["down", "same", "up"]
Density = Literal["sparser", "same", "denser"]
Mood = Literal["same", "happy", "tense", "sad", "calm"]
Ending = Literal["closed", "open"]
Genre = Literal[
    "waltz", "march", "minuet", "mazurka", "polonaise", "polka", "gavotte", "sarabande", "jig",
    "reel", "rag", "nocturne", "study",
]  # fmt: skip

USUAL_BARS, MOST_BARS = 8, 256
MOST_WRITTEN_AROUND = 512  # bars that are rewritten or accompanied
MOST_ALTERNATIVES = 12
_MOST_SECTIONS = 12


@dataclass(frozen=True)
class Controls:
    # By default as many as have chords, and else eight, or eight to each section of a form.
    bars: int | None = None
    seconds: float | None = None  # in place of `bars`: the nearest number of whole bars
    similarity: Similarity = "medium"
    energy: Energy = "same"
    density: Density = "same"
    mood: Mood = "same"
    ending: Ending = "closed"  # on the tonic, or on the dominant
    to_key: Key | None = None
    to_tempo: float | None = None  # quarters a minute
    reference: range | None = None  # the measures to go on from, counted from 1; else all
    seed: int = 0  # the same seed gives the same music
    key: Key | None = None  # that the score is in, whatever its file says
    chords: str = ""  # such as "C | Am | F G"; they go round if there are more bars
    form: str = ""  # such as "AABA"
    like: Score | None = None  # whose accompaniment's pattern is to be taken
    genre: Genre | None = None
    phrase_ends: tuple[int, ...] | None = None  # measures, in place of those that analysis finds

    def __post_init__(self) -> None:
        if self.bars is not None and not 1 <= self.bars <= MOST_BARS:
            raise OptionError(f"the number of bars must be from 1 to {MOST_BARS}")
        if self.seconds is not None and not 0 < self.seconds <= 3600:
            raise OptionError("the number of seconds must be above 0, and at most 3600")
        if self.to_tempo is not None and not 10 <= self.to_tempo <= 600:
            raise OptionError("the tempo must be from 10 to 600 quarters a minute")
        if self.seed < 0:
            raise OptionError("the seed must not be negative")
        if self.form and not re.fullmatch(f"A[A-H]{{1,{_MOST_SECTIONS - 1}}}", self.form):
            raise OptionError(f"a form is 2 to {_MOST_SECTIONS} capitals from A on, such as AABA")
        if self.chords:
            parse_chart(self.chords)
        kinds = {
            "similarity": get_args(Similarity),
            "energy": get_args(Energy),
            "density": get_args(Density),
            "mood": get_args(Mood),
            "ending": get_args(Ending),
            "genre": (*get_args(Genre), None),
        }
        for name, values in kinds.items():
            if getattr(self, name) not in values:
                raise OptionError(f"{name} must be one of {', '.join(filter(None, values))}")


def check_count(alternatives: int) -> None:
    if not 1 <= alternatives <= MOST_ALTERNATIVES:
        raise OptionError(f"the number of alternatives must be from 1 to {MOST_ALTERNATIVES}")
