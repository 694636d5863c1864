"""What the player tells the accompanist beforehand."""

from dataclasses import dataclass

from continuation.live.chart import Chart, beat_of, beats_in
from xunpu.errors import OptionError
from xunpu.score import Metre

_SLOWEST, _FASTEST = 40, 260  # beats a minute


@dataclass(frozen=True)
class Briefing:
    tempo: float | None = None  # beats a minute: in 6/8, dotted quarters
    metre: Metre | None = None
    chart: Chart | None = None
    counts_in: bool = False  # whether the input starts with one bar of counted beats

    def __post_init__(self) -> None:
        if self.tempo is not None and not _SLOWEST <= self.tempo <= _FASTEST:
            raise OptionError(f"the tempo must be from {_SLOWEST} to {_FASTEST} beats a minute")
        written = self.chart and self.chart.metre
        if self.metre and written and beats_in(self.metre) != beats_in(written):
            raise OptionError(f"the lead sheet is in {written}, not in {self.metre}")
        beats = self.bar_length or 4
        if self.chart and not written and max(map(len, self.chart.bars)) > beats:
            raise OptionError(f"a bar of {beats} beats can hold no more than {beats} chords")

    @property
    def known_metre(self) -> Metre | None:
        """A count-in is of four beats unless something says otherwise."""
        written = self.chart.metre if self.chart else None
        return self.metre or written or (Metre(4, 4) if self.counts_in else None)

    @property
    def bar_length(self) -> int | None:
        """In beats."""
        return beats_in(self.known_metre) if self.known_metre else None

    @property
    def is_compound(self) -> bool:
        """Whether a beat has three parts."""
        return bool(self.known_metre and beat_of(self.known_metre).numerator == 3)
