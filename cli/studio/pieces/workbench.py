"""A stored piece as it now stands, and the changes to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import RLock
from typing import NamedTuple

from cli.studio.database import ConflictError, Json
from cli.studio.pieces.edits import EDITS, Edit
from cli.studio.pieces.edits.documents import Accept, Accepted, Appended
from cli.studio.pieces.scans import BarScan
from cli.studio.pieces.state import State
from cli.studio.pieces.store import CHANGED_ELSEWHERE, Document, PieceStore
from cli.studio.pieces.takes import Audition, Placement, StoredTake
from structure import analyze
from xunpu import OptionError, Score
from xunpu.formats.musicxml import read_musicxml, write_musicxml
from xunpu.score.analysis import Analysis

_PIECES_KEPT, _TAKES_KEPT = 4, 12
_analysed = lru_cache(maxsize=_PIECES_KEPT)(analyze)


@dataclass(frozen=True)
class Piece:
    id: int
    title: str
    revision: int
    cursor: int  # how many of its edits are in force
    can_redo: bool
    state: State

    @property
    def score(self) -> Score:
        return self.state.score

    def analysis(self) -> Analysis:
        return self.state.corrections.applied_to(_analysed(self.score))

    def scan_of(self, measure: int) -> BarScan:
        return BarScan(self.state.origins[measure - 1].scanned)

    def trying(self, take: StoredTake, replace_later: bool = False) -> Audition:
        return take.tried_in(self.score, self.state.names, replace_later)


class _Step(NamedTuple):
    edit: Json
    after: State


class Workbench:
    def __init__(self, store: PieceStore) -> None:
        self.store, self._lock = store, RLock()
        self._steps = lru_cache(maxsize=_PIECES_KEPT)(self._first_step)
        self.take = lru_cache(maxsize=_TAKES_KEPT)(self._stored_take)

    def _first_step(self, piece: int) -> list[_Step]:
        """The list grows by a step for each edit, so that none is replayed twice."""
        return [_Step({}, _imported(self.store.original(piece)))]

    def _stored_take(self, piece: int, take: int) -> StoredTake:
        musicxml, placement = self.store.take(piece, take)
        return StoredTake(read_musicxml(musicxml), Placement.model_validate_json(placement))

    def add_takes(self, piece: int, summary: str, takes: Sequence[StoredTake]) -> None:
        stored = [(write_musicxml(t.document), t.placement.model_dump_json()) for t in takes]
        self.store.add_takes(piece, summary, stored)

    def open(self, piece: int) -> Piece:
        with self._lock:
            history, steps = self.store.history(piece), self._steps(piece)
            cursor, edits = history["cursor"], history["edits"]
            for position, edit in enumerate(edits[:cursor], 1):
                if position >= len(steps) or steps[position].edit != edit:
                    state = self._replayed(steps[position - 1].after, edit, piece, position)
                    steps[position:] = [_Step(edit, state)]
            state = replace(steps[cursor].after, added="")
        title = state.score.title or history["title"]
        return Piece(piece, title, history["revision"], cursor, cursor < len(edits), state)

    def _replayed(self, state: State, edit: Json, piece: int, position: int) -> State:
        if edit["kind"] == "accepted":
            outcome = read_musicxml(self.store.document_of_edit(piece, position).musicxml)
            return Accepted.model_validate(edit).apply(state, outcome)
        if edit["kind"] == "appended":
            more = _imported(self.store.document_of_edit(piece, position))
            return Appended.model_validate(edit).apply(state, more)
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

    def edit(self, piece: int, revision: int, edit: Edit) -> Piece:
        with self._lock:
            found, edit = self.current(piece, revision), edit.as_stored()
            state = edit.apply(found.state)
            return self._add(found, edit.model_dump(), state)

    def accept(self, piece: int, revision: int, asked: Accept) -> Piece:
        with self._lock:
            found = self.current(piece, revision)
            trial = found.trying(self.take(piece, asked.take), asked.replace_later)
            removed = 0 if trial.is_in_place else trial.removed  # those bars keep their names
            edit = Accepted(take=asked.take, first=trial.first, removed=removed)
            outcome = write_musicxml(trial.score)
            state = edit.apply(found.state, read_musicxml(outcome))
            return self._add(found, edit.model_dump(), state, Document(outcome))

    def append(self, piece: int, document: Document) -> Piece:
        with self._lock:
            found = self.open(piece)
            edit = Appended(revision=found.revision)
            state = edit.apply(found.state, _imported(document))
            return self._add(found, edit.model_dump(), state, document)

    def _add(
        self, piece: Piece, edit: Json, after: State, document: Document | None = None
    ) -> Piece:
        """Only an edit that has been applied without an error is stored.

        The result alone names a note that it `added`, since the page's selection goes there.
        """
        position = piece.cursor + 1
        self.store.add_edit(piece.id, piece.revision, position, edit, document)
        self._steps(piece.id)[position:] = [_Step(edit, after)]
        return replace(self._reopened(piece), state=after)

    def undo(self, piece: int, revision: int) -> Piece:
        with self._lock:
            found = self.current(piece, revision)
            self.store.set_cursor(piece, revision, max(found.cursor - 1, 0))
            return self._reopened(found)

    def redo(self, piece: int, revision: int) -> Piece:
        with self._lock:
            found = self.current(piece, revision)
            self.store.set_cursor(piece, revision, found.cursor + int(found.can_redo))
            return self._reopened(found)

    def _reopened(self, before: Piece) -> Piece:
        if (now := self.open(before.id)).title != before.title:
            self.store.retitle(now.id, now.score.title)
        return now


def _imported(document: Document) -> State:
    return State.imported(read_musicxml(document.musicxml), document.reading)
