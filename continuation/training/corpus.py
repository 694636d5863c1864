"""The prepared corpus, in memory."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from continuation.encoding.events import BarSpan, Event
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import decode
from continuation.encoding.style import Aim, Style
from xunpu.inference import Array
from xunpu.score import Key, Metre
from xunpu.score.pitch import MODES
from xunpu.training.corpus import load_prepared_pieces


@dataclass(frozen=True)
class EncodedPiece:
    """The arrays that `pieces.prepare_pieces` makes."""

    events: Array
    counts: Array
    spans: Array
    codes: Array
    aims: Array
    home: Array
    style: Array
    weight: Array
    name: Array

    @cached_property
    def key(self) -> Key:
        return Key(int(self.home[0]), list(MODES)[self.home[1]])

    @cached_property
    def edges(self) -> Array:
        """The index of each bar's first event, and last the number of events."""
        return np.cumsum([0, *self.counts.tolist()])

    @property
    def is_held_out(self) -> bool:
        return str(self.name).startswith("val")

    @property
    def said_style(self) -> Style:
        return Style(*self.style.tolist())

    def all_spans(self) -> list[BarSpan]:
        return [_span(*span) for span in self.spans.tolist()]

    def bar(self, index: int) -> EncodedBar:
        events = self.events[:, self.edges[index] : self.edges[index + 1]].T.tolist()
        return EncodedBar(
            _span(*self.spans[index].tolist()),
            decode(self.codes[index].tolist(), self.key),
            Aim(*self.aims[index].tolist()),
            list(map(Event._make, events)),
        )


@cache
def _span(first: int, last: int, count: int, unit: int) -> BarSpan:
    return BarSpan(0, first, last, Metre(count, unit), 0)


def load_pieces(folder: Path) -> list[EncodedPiece]:
    pieces = (EncodedPiece(**arrays) for arrays in load_prepared_pieces(folder))
    return sorted(pieces, key=lambda piece: str(piece.name))


def thinned(style: Style, random: np.random.Generator) -> Style:
    """Of a user's score, little but the texture is known."""
    return Style(style.texture, *(int(value * (random.random() < 0.5)) for value in style[1:]))


def unsaid_aims(random: np.random.Generator) -> Array:
    """0 for the columns of an `Aim` that are to go unsaid, and 1 for the others."""
    phrase, cadence, key, closing, tempo, level = random.random(6) > (
        0.1,
        0.15,
        0.2,
        0.15,
        0.3,
        0.3,
    )
    return np.array(
        [phrase, *(phrase & said for said in (cadence, key, closing)), tempo, level], int
    )
