"""The patterns that a part starts from.

A pattern has a line for each voice, and a group of four sixteenths or three triplet eighths for
each beat. "." is a rest and "-" holds. Drums: k kick, s snare, x side stick, h hi-hat, o open
hi-hat, r ride, c crash, t m f toms. Others: R root, 3 third, 5 fifth, 8 octave, C the chord,
and a b c its notes from the lowest.
"""

from itertools import pairwise
from typing import NamedTuple

from continuation.live.playing.steps import STEPS, beats_of

STRAIGHT, SWUNG = (0, 1, 3, 5), (0, 2, 4)  # indices into STEPS
_GROUPS = {5: (0, 3), 6: (0, 3), 7: (0, 4)}  # the beats of a long bar on which a groove starts


class Stroke(NamedTuple):
    step: int  # from the start of the bar
    voice: str
    beats: float  # how long it lasts


Groove = frozenset[Stroke]


def parse_groove(text: str) -> Groove:
    strokes: list[Stroke] = []
    for line in text.split("/"):
        for beat, group in enumerate(line.split()):
            for step, sign in zip(STRAIGHT if len(group) == 4 else SWUNG, group, strict=True):
                if sign == "-":
                    strokes[-1] = strokes[-1]._replace(beats=strokes[-1].beats + 1 / len(group))
                elif sign != ".":
                    strokes.append(Stroke(beat * len(STEPS) + step, sign, 1 / len(group)))
    return frozenset(strokes)


def is_swung(groove: Groove) -> bool:
    return any(stroke.step % len(STEPS) in SWUNG[1:] for stroke in groove)


_EIGHTHS, _BACKBEAT = "h.h. h.h. h.h. h.h.", ".... s... .... s..."
_PATTERNS = {
    ("drums", 4): (
        f"{_EIGHTHS} / {_BACKBEAT} / k... .... k.k. ....",
        f"{_EIGHTHS} / {_BACKBEAT} / k... ..k. k... ....",
        f"{_EIGHTHS} / {_BACKBEAT} / k..k .... ..k. ....",
        f"h.o. h.o. h.o. h.o. / {_BACKBEAT} / k... k... k... k...",
        f"h... h... h... h... / {_BACKBEAT} / k... .... k... ....",
        f"{_EIGHTHS} / x... ..x. .... x... / k... ..k. k... ..k.",
        "h.h h.h h.h h.h / ... s.. ... s.. / k.. ..k k.. ...",
        "r.. r.r r.. r.r / ... x.. ... x.. / k.. ... k.. ...",
    ),
    ("drums", 3): (
        "h... h... h... / .... x... x... / k... .... ....",
        "h.h. h.h. h.h. / .... .... s... / k... ..k. ....",
        "r.. r.r r.. / ... x.. x.. / k.. ... ...",
    ),
    ("bass", 4): (
        "R--- --R- R--- ----", "R-R- R-R- R-R- R-R-", "R--- ---- 5--- ----", "R--- R--- R--- R---",
        "R--- --5- 5--- --R-", "R--R --R- R--- 5-8-", "R-- 3-- 5-- 3--", "R-R R-R 5-5 R-R",
    ),
    ("bass", 3): ("R--- ---- ----", "R--- ---- 5---", "R-- 3-5 8--"),
    ("piano", 4): (
        "C--- C--- C--- C--- / R--- ---- R--- ----", "C--- --C- C--- ---- / R--- ---- R--- ----",
        "C--- ---- C--- ---- / R--- ---- R--- ----", "..C- ..C- ..C- ..C- / R--- 5--- R--- 5---",
        "a-b- c-b- a-b- c-b- / R--- ---- R--- ----", ".... C--- .... C--- / R--- ---- 5--- ----",
        "C-- --C C-- --- / R-- --- R-- ---", "... C-- ... C-C / R-- 5-- R-- 5--",
    ),
    ("piano", 3): (
        ".... C--- C--- / R--- ---- ----", "a-b- c-b- a-b- / R--- ---- ----",
        "... C-C C-- / R-- --- ---",
    ),
    ("guitar", 4): (
        "C--- C-C- C-C- C-C-", "C-C- C-C- C-C- C-C-", "C--- ---- C--- ----", "R--- C--- 5--- C-C-",
        "R-a- b-c- R-a- c-b-", "..C. ..C. ..C. ..C.", "C-- C-C C-- C-C", "R-- C-C 5-- C--",
    ),
    ("guitar", 3): ("R--- C--- C---", "C--- C-C- C-C-", "R-- C-C C--"),
}  # fmt: skip
# How the last beat of a phrase may go, straight and swung.
_ENDINGS = {
    "drums": (("s.ss", "sstf", "ssmm", "s.f."), ("stf", "s.s")),
    "bass": (("5-3-", "R-5-", "8-5-"), ("5-3", "8-5")),
    "piano": (("c-b-", "abc-", "C---"), ("abc", "C--")),
    "guitar": (("c-b-", "C-CC", "C---"), ("cba", "C--")),
}


def grooves_for(part: str, bar_length: int, *, is_compound: bool = False) -> list[Groove]:
    """Where each beat has three parts, only the swung ones fit."""
    grooves = map(parse_groove, _PATTERNS[part, 3 if bar_length % 3 == 0 else 4])
    return [fitted(groove, bar_length) for groove in grooves if is_swung(groove) or not is_compound]


def fitted(groove: Groove, bar_length: int) -> Groove:
    """Cut short, or begun again, to fill the bar."""
    return frozenset(
        Stroke(step, stroke.voice, min(stroke.beats, end - float(beats_of(step))))
        for start, end in pairwise([*_GROUPS.get(bar_length, [0]), bar_length])
        for stroke in groove
        if (step := stroke.step + start * len(STEPS)) < end * len(STEPS)
    )


def endings_for(part: str, groove: Groove, bar_length: int) -> list[Groove]:
    """The groove with each way of turning its last beat into the end of a phrase."""
    last = (bar_length - 1) * len(STEPS)
    kept = {stroke for stroke in groove if stroke.step < last}
    return [
        parse_groove(".... " * (bar_length - 1) + text) | kept
        for text in _ENDINGS[part][is_swung(groove)]
    ]
