"""A piece, bar by bar."""

import secrets
from dataclasses import asdict
from functools import lru_cache

from cli.studio.database import Json
from cli.studio.pieces.workbench import Piece
from cli.studio.wording import plain
from xunpu import Score
from xunpu.editing import misfit
from xunpu.editing.barlines import barline_of
from xunpu.score import Clef, Measure

_BARS_KEPT = 8192
_UNREAD_METRE, _SHORT_STAFF = "No metre was read", "one staff ends"  # how recognition words these


class _Same:
    """Measures as a cache's key. An edit leaves most the very same, and hashing them is slow."""

    def __init__(self, *measures: Measure) -> None:
        self.measures = measures

    def __hash__(self) -> int:
        return hash(tuple(map(id, self.measures)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and [*map(id, self.measures)] == [*map(id, other.measures)]


@lru_cache(_BARS_KEPT)
def _misfit(neighbours: _Same, position: int) -> str:
    return misfit(Score((), neighbours.measures), position)


@lru_cache(_BARS_KEPT)
def _stamp(*_: object) -> str:
    """The same for the same arguments."""
    return secrets.token_hex(4)


def piece_view(piece: Piece) -> Json:
    score, measures = piece.score, []
    settled = {name for name, _ in piece.state.checked}
    clefs: dict[tuple[int, int], Clef] = {}
    setting = _stamp(score.parts)
    for index, (measure, name) in enumerate(zip(score.measures, piece.state.names, strict=True)):
        problem = _misfit(_Same(*score.measures[max(index - 1, 0) : index + 2]), min(index, 1) + 1)
        measures.append(
            {
                "id": measure.id,
                "number": measure.number,
                # The page engraves a bar again only when this changes.
                "stamp": _stamp(_Same(measure), setting),
                "problem": "" if (name, problem) in piece.state.checked else problem,
                "doubt": "" if name in settled else _doubt(piece, index + 1, problem),
                "places": piece.scan_of(index + 1).places,
                "sharps": measure.signatures[-1],
                "metre": measure.metre.symbol or str(measure.metre),
                "barline": barline_of(measure),
                "repeat_start": measure.repeat_start,
                "ending": measure.ending,
            }
        )
        if measure.clefs:
            clefs |= {(clef.part, clef.staff): clef for clef in measure.clefs}
            setting = _stamp(score.parts, repr(clefs))
    return {
        **{n: getattr(piece, n) for n in ("id", "title", "revision", "can_undo", "can_redo")},
        "heading": {"title": score.title, "composer": score.composer},
        "parts": list(map(asdict, score.parts)),
        "pages": max((scanned["page"] for scanned in piece.reading["measures"]), default=0),
        "added": piece.state.added,
        "accepted": sorted(piece.state.accepted),
        "notices": _notices(piece),
        "measures": measures,
    }


def _doubt(piece: Piece, measure: int, problem: str) -> str:
    """What recognition doubted, less what it said of a rhythm that has been changed since."""
    scan, now = piece.scan_of(measure), piece.score.measures[measure - 1]
    if not scan.doubts:
        return ""
    read = [piece.imported.measures[scanned.position] for scanned in scan.pieces]
    sums = {old.metre.complaint(old.length) for old in read}
    is_as_read = [_rhythm(old) for old in read] == [_rhythm(now)]
    return "; ".join(
        reason
        for reason in scan.doubts
        if reason != problem and (is_as_read or not reason.startswith((*sums, _SHORT_STAFF)))
    )


def _rhythm(measure: Measure) -> object:
    return measure.metre.quarters, [(note.onset, note.duration) for note in measure.notes]


def _notices(piece: Piece) -> list[str]:
    has_new_metre = piece.score.measures[0].metre != piece.imported.measures[0].metre
    notices = dict.fromkeys([*piece.reading["notices"], *piece.score.notices])
    return [plain(n) for n in notices if not (has_new_metre and n.startswith(_UNREAD_METRE))]
