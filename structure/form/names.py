"""The form that sections, keys and repeat signs make. Without clear evidence none is named."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from structure.model.evidence import Evidence
from xunpu.score import Key, Score
from xunpu.score.analysis import Section

Roles = dict[int, str]  # by the index of the section that each starts with


@dataclass(frozen=True)
class _Piece:
    score: Score
    evidence: Evidence
    sections: tuple[Section, ...]
    keys: list[Key]  # of each measure

    @property
    def letters(self) -> list[str]:
        return [section.label.rstrip("'") for section in self.sections]

    @property
    def pattern(self) -> str:
        return "".join(letter[0] for letter, _ in groupby(self.letters))

    @property
    def repeats(self) -> list[int]:
        return [position for position, m in enumerate(self.score.measures, 1) if m.repeat_times]

    def section_at(self, measure: int) -> int:
        return int(np.argmin([abs(section.start - measure) for section in self.sections]))

    def returns(self, first: int, last: int, within: range, span: int = 4) -> list[tuple[int, int]]:
        """(old, new) indices where `span` measures' motifs from `first` to `last` come again."""
        motifs = self.evidence.prints[0]
        likeness = motifs[first : last + span - 1] @ motifs[within.start : within.stop].T
        rows, columns = (size - span + 1 for size in likeness.shape)
        if min(rows, columns) < 1:
            return []
        runs = sum(likeness[i : i + rows, i : i + columns] for i in range(span)) / span
        return [
            (first + int(old), within.start + int(new)) for old, new in np.argwhere(runs > 0.62)
        ]


def _variations(piece: _Piece) -> Roles | None:
    """Many sections of the theme's length, which follow its harmony."""
    chroma, lengths = piece.evidence.prints[1], [s.end - s.start + 1 for s in piece.sections]
    theme = chroma[: lengths[0]] - chroma.mean(0)
    alike = [
        index
        for index, (section, length) in enumerate(zip(piece.sections, lengths, strict=True))
        if index and abs(length - lengths[0]) <= 2 and section.start + len(theme) <= len(chroma) + 1
        if np.sum(theme * (chroma[section.start - 1 :][: len(theme)] - chroma.mean(0)))
        > 0.35 * np.sum(theme**2)
    ]
    if len(alike) < max(3, len(lengths) / 2):
        return None
    return {0: "theme"} | dict.fromkeys(alike, "variation")


def _sonata(piece: _Piece) -> Roles | None:
    """A first part that ends in another key, whose opening and whose close both return at home."""
    count, home = len(piece.keys), piece.keys[0]
    ends = [end for end in piece.repeats if 0.2 * count < end < 0.55 * count and end >= 20]
    if not ends or piece.keys[ends[0] - 3].tonic == home.tonic:
        return None
    end = ends[0]
    if any(measure.repeat_start for measure in piece.score.measures[end // 3 : end]):
        return None  # only an episode is repeated
    returns = piece.returns(end // 2, end - 4, range(end + 8, count))
    closes = [
        new for old, new in returns if piece.keys[new].tonic == home.tonic != piece.keys[old].tonic
    ]
    openings = [new for _, new in piece.returns(0, 2, range(end + 4, max(closes, default=0)))]
    openings = [new for new in openings if piece.keys[new].tonic == home.tonic] or openings
    if not openings:
        return None
    seconds = [
        i
        for i, s in enumerate(piece.sections)
        if 1 < s.start < end - 4 and piece.keys[s.start + 2].tonic != home.tonic
    ]
    return dict.fromkeys(seconds[:1], "second theme") | {
        0: "exposition",
        piece.section_at(end + 1): "development",
        piece.section_at(openings[0] + 1): "recapitulation",
    }


def _rondo(piece: _Piece) -> Roles | None:
    episodes = set(piece.pattern.strip("A").split("A"))
    if piece.pattern.count("A") < 3 or len(episodes) < 2:
        return None
    return {index: "refrain" for index, letter in enumerate(piece.letters) if letter == "A"}


def _ternary(piece: _Piece) -> Roles | None:
    is_da_capo = any(d.text == "dacapo" for m in piece.score.measures for d in m.directions)
    comes_back = len(piece.pattern) > 2 and piece.pattern.count("A") == 2
    last = len(piece.letters) - 1 - piece.letters[::-1].index("A")
    is_late = comes_back and piece.sections[last].start > 0.5 * len(piece.keys)
    return {} if is_da_capo or is_late else None


def _has_two_reprises(piece: _Piece) -> bool:
    repeats, count = piece.repeats, len(piece.keys)
    return len(repeats) == 2 and repeats[1] >= count - 2 and repeats[0] >= 4


def _rounded_binary(piece: _Piece) -> Roles | None:
    if not _has_two_reprises(piece):
        return None
    notes, first = piece.evidence.prints[2], int(piece.evidence.notes.lead_in[0] > 0)
    later = notes[piece.repeats[0] + 3 :]
    return {} if np.any(later[:-1] @ notes[first] + later[1:] @ notes[first + 1] > 1.2) else None


def _binary(piece: _Piece) -> Roles | None:
    return {} if _has_two_reprises(piece) else None


_FORMS: dict[str, Callable[[_Piece], Roles | None]] = {
    "theme and variations": _variations,
    "sonata": _sonata,
    "rounded binary": _rounded_binary,
    "binary": _binary,
    "rondo": _rondo,
    "ternary": _ternary,
}


def name_form(
    score: Score, evidence: Evidence, sections: tuple[Section, ...], keys: list[Key]
) -> tuple[str, tuple[Section, ...]]:
    """The form's name, or else the sections' letters; and the sections, with their roles."""
    piece = _Piece(score, evidence, sections, keys)
    for name, find_roles in _FORMS.items():
        if (roles := find_roles(piece)) is not None:
            return name, tuple(replace(s, role=roles.get(i, "")) for i, s in enumerate(sections))
    return " ".join(section.label for section in sections), sections
