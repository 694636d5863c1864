"""A piece, bar by bar."""

import secrets
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache

from cli.studio.database import Json
from cli.studio.pieces.workbench import Piece
from cli.studio.wording import Notice
from xunpu import Score
from xunpu.editing import misfit
from xunpu.editing.barlines import barline_of
from xunpu.score import Clef, Measure
from xunpu.score.concert import last_pitched_part

_BARS_KEPT = 8192


class _ByIdentity:
    """Measures as a cache's key. An edit leaves most the very same, and hashing them is slow."""

    def __init__(self, *measures: Measure) -> None:
        self.measures = measures  # held, so that no other gets their ids
        self._ids = tuple(map(id, measures))

    def __hash__(self) -> int:
        return hash(self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and self._ids == other._ids


@lru_cache(_BARS_KEPT)
def _misfit(neighbours: _ByIdentity, position: int) -> str:
    return misfit(Score((), neighbours.measures), position)


@lru_cache(_BARS_KEPT)
def _stamp(*_: object) -> str:
    """The same for the same arguments."""
    return secrets.token_hex(4)


def piece_view(piece: Piece) -> Json:
    score, state = piece.score, piece.state
    return {
        "id": piece.id,
        "title": piece.title,
        "revision": piece.revision,
        "can_undo": piece.cursor > 0,
        "can_redo": piece.can_redo,
        "heading": {"title": score.title, "composer": score.composer},
        "parts": list(map(asdict, score.parts)),
        "pages": state.pages,
        "added": state.added,
        "accepted": sorted(state.accepted),
        "notices": _notices(piece),
        "measures": [
            _measure_view(piece, index, stamp) for index, stamp in enumerate(_stamps(score))
        ],
    }


def _stamps(score: Score) -> Iterator[str]:
    """One for each measure, which changes whenever that has to be engraved again."""
    clefs: dict[tuple[int, int], Clef] = {}
    in_force = _stamp(score.parts)
    for measure in score.measures:
        yield _stamp(_ByIdentity(measure), in_force)
        if measure.clefs:
            clefs |= {(clef.part, clef.staff): clef for clef in measure.clefs}
            in_force = _stamp(score.parts, repr(clefs))


def _measure_view(piece: Piece, index: int, stamp: str) -> Json:
    measures, scan = piece.score.measures, piece.scan_of(index + 1)
    measure, name = measures[index], piece.state.origins[index].name
    first = max(index - 1, 0)
    problem = _misfit(_ByIdentity(*measures[first : index + 2]), index - first + 1)
    called_right = piece.state.checked.get(name, ())
    doubts = [] if called_right else scan.doubts(measure)
    return {
        "id": measure.id,
        "number": measure.number,
        "stamp": stamp,
        "problem": "" if problem in called_right else problem,
        "doubt": "; ".join(reason for reason in doubts if reason != problem),
        "places": scan.places,
        "sharps": measure.signatures[last_pitched_part(piece.score)],
        "metre": measure.metre.symbol or str(measure.metre),
        "barline": barline_of(measure),
        "repeat_start": measure.repeat_start,
        "ending": measure.ending,
    }


def _notices(piece: Piece) -> list[str]:
    notices = dict.fromkeys([*piece.state.notices, *map(Notice.of, piece.score.notices)])
    has_metre = piece.score.measures[0].metre_printed
    return [str(notice) for notice in notices if not (has_metre and notice.topic == "unread metre")]
