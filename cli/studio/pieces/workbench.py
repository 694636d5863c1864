"""A stored piece as it now stands, and the changes to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import RLock

from cli.studio.database import ConflictError, Json
from cli.studio.pieces.edits import EDITS, Edit
from cli.studio.pieces.edits.accepting import Accept, Accepted
from cli.studio.pieces.scans import BarScan
from cli.studio.pieces.state import State
from cli.studio.pieces.store import CHANGED_ELSEWHERE, PieceStore
from cli.studio.pieces.takes import Placement, Take, Trial
from structure import analyze
from xunpu import OptionError, Score
from xunpu.formats.musicxml import read_musicxml, write_musicxml
from xunpu.score.analysis import Analysis

_PIECES_KEPT, _TAKES_KEPT = 4, 12


@dataclass(frozen=True)
class Piece:
    id: int
    title: str
    revision: int
    can_undo: bool
    can_redo: bool
    state: State
    imported: Score
    reading: Json  # notices, and for each scanned measure its place, notes and doubt

    @property
    def score(self) -> Score:
        return self.state.score

    def analysis(self) -> Analysis:
        return self.state.corrections.applied_to(_analysed(self.score))

    def scan_of(self, measure: int) -> BarScan:
        return BarScan(self.reading["measures"], self.state.origins[measure - 1].scanned)


_analysed = lru_cache(maxsize=_PIECES_KEPT)(analyze)


class Workbench:
    def __init__(self, store: PieceStore) -> None:
        self.store, self._lock = store, RLock()
        self._replayed = lru_cache(maxsize=_PIECES_KEPT)(self._original)
        self.take = lru_cache(maxsize=_TAKES_KEPT)(self._take)

    def _original(self, piece: int) -> tuple[Json, list[tuple[Json, State]]]:
        """The list grows to hold the state after each edit, so that none is replayed twice."""
        musicxml, reading = self.store.original(piece)
        return reading, [({}, State.imported(read_musicxml(musicxml), len(reading["measures"])))]

    def _take(self, piece: int, take: int) -> Take:
        musicxml, placement = self.store.take(piece, take)
        return Take(read_musicxml(musicxml), Placement.model_validate_json(placement))

    def add_takes(self, piece: int, summary: str, takes: Sequence[Take]) -> None:
        stored = [(write_musicxml(t.document), t.placement.model_dump_json()) for t in takes]
        self.store.add_takes(piece, summary, stored)

    def trying(self, piece: Piece, take: int, replace_later: bool = False) -> Trial:
        return self.take(piece.id, take).applied_to(piece.score, piece.state.names, replace_later)

    def open(self, piece: int) -> Piece:
        with self._lock:
            history = self.store.history(piece)
            (reading, states), cursor = self._replayed(piece), history["cursor"]
            for position, edit in enumerate(history["edits"][:cursor], 1):
                if position >= len(states) or states[position][0] != edit:
                    before = replace(states[position - 1][1], added="")
                    states[position:] = [(edit, self._after(before, edit, piece, position))]
            return Piece(
                piece,
                states[cursor][1].score.title or history["title"],
                history["revision"],
                cursor > 0,
                cursor < len(history["edits"]),
                states[cursor][1],
                states[0][1].score,
                reading,
            )

    def _after(self, state: State, edit: Json, piece: int, position: int) -> State:
        if edit["kind"] == "accepted":
            outcome = read_musicxml(self.store.outcome(piece, position))
            return Accepted.model_validate(edit).apply(state, outcome)
        try:
            return EDITS.validate_python(edit).apply(state)
        except OptionError as error:  # an earlier Xunpu allowed it, and the piece must still open
            notice = f"An earlier correction is left out: {error}."
            return replace(state, score=state.score.noting(notice))

    def current(self, piece: int, revision: int) -> Piece:
        """The piece, if the page has seen its latest revision."""
        if (found := self.open(piece)).revision != revision:
            raise ConflictError(CHANGED_ELSEWHERE)
        return found

    def edit(self, piece: int, revision: int, edit: Edit | Accept) -> Piece:
        with self._lock:
            found, position = self.current(piece, revision), self.store.history(piece)["cursor"] + 1
            if isinstance(edit, Accept):
                made = self.trying(found, edit.take, edit.replace_later)
                removed = 0 if made.is_in_place else made.removed  # those bars keep their names
                done = Accepted(take=edit.take, first=made.first, removed=removed)
                self.store.move(
                    piece, revision, position, done.model_dump(), write_musicxml(made.score)
                )
            else:
                edit = edit.as_stored()
                state = edit.apply(
                    replace(found.state, added="")
                )  # or an error, and none is stored
                self.store.move(piece, revision, position, edit.model_dump())
                self._replayed(piece)[1][position:] = [(edit.model_dump(), state)]
            return self._reopened(found)

    def step(self, piece: int, revision: int, by: int) -> Piece:
        """Undo with -1, and redo with 1."""
        with self._lock:
            found, history = self.current(piece, revision), self.store.history(piece)
            cursor = min(max(history["cursor"] + by, 0), len(history["edits"]))
            self.store.move(piece, revision, cursor)
            return self._reopened(found)

    def _reopened(self, before: Piece) -> Piece:
        if (now := self.open(before.id)).title != before.title:
            self.store.retitle(now.id, now.score.title)
        return now
