"""What a track to practise with is to be like."""

from dataclasses import dataclass

from xunpu.practice.lines import Line


@dataclass(frozen=True)
class Track:
    count_in: bool = False
    click: bool = False
    loop: int = 1  # times that it is played
    loud: str | Line | None = None  # a part's name or number, a hand, or a voice of a hymn
    backing: bool = False  # a piano plays the chord symbols
    repeats: bool = True
    plain: bool = False  # without humanising
