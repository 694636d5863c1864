"""A stored piece as it now stands, and the changes to it."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from threading import Lock

from cli.studio.database import ConflictError, Json
from cli.studio.edits import EDITS, Edit, State
from cli.studio.store import CHANGED_ELSEWHERE, Store
from structure import analyze
from xunpu import Score
from xunpu.formats.musicxml import read_musicxml
from xunpu.score.analysis import Analysis

_PIECES_KEPT = 4


@dataclass(frozen=True)
class Piece:
    id: int
    title: str
    revision: int
    can_undo: bool
    can_redo: bool
    state: State
    reading: Json  # notices, and for each scanned measure its place, notes and doubt

    @property
    def score(self) -> Score:
        return self.state.score

    def analysis(self) -> Analysis:
        return self.state.corrections.applied_to(_analysed(self.score))


_analysed = lru_cache(maxsize=_PIECES_KEPT)(analyze)


class Workbench:
    def __init__(self, store: Store) -> None:
        self.store, self._lock = store, Lock()
        self._replayed = lru_cache(maxsize=_PIECES_KEPT)(self._original)
        self.take = lru_cache(maxsize=12)(self._take)

    def _original(self, piece: int) -> tuple[Json, list[tuple[Json, State]]]:
        """The list grows to hold the state after each edit, so that none is replayed twice."""
        musicxml, reading = self.store.original(piece)
        return reading, [({}, State(read_musicxml(musicxml), len(reading["measures"])))]

    def _take(self, piece: int, take: int) -> tuple[Score, int]:
        musicxml, kept = self.store.take(piece, take)
        return read_musicxml(musicxml), kept

    def open(self, piece: int) -> Piece:
        with self._lock:
            history = self.store.history(piece)
            (reading, states), cursor = self._replayed(piece), history["cursor"]
            for position, edit in enumerate(history["edits"][:cursor], 1):
                if position >= len(states) or states[position][0] != edit:
                    states[position:] = [
                        (
                            edit,
                            self._after(
                                piece, states[position - 1][1], EDITS.validate_python(edit)
                            ),
                        )
                    ]
            return Piece(
                piece,
                history["title"],
                history["revision"],
                cursor > 0,
                cursor < len(history["edits"]),
                states[cursor][1],
                reading,
            )

    def _after(self, piece: int, state: State, edit: Edit) -> State:
        return edit.apply(replace(state, added=""), partial(self.take, piece))

    def current(self, piece: int, revision: int) -> Piece:
        """The piece, if the page has seen its latest revision."""
        if (found := self.open(piece)).revision != revision:
            raise ConflictError(CHANGED_ELSEWHERE)
        return found

    def edit(self, piece: int, revision: int, edit: Edit) -> Piece:
        self._after(
            piece, self.current(piece, revision).state, edit
        )  # an impossible one is not stored
        self.store.move(piece, revision, self.store.history(piece)["cursor"] + 1, edit.model_dump())
        return self.open(piece)

    def step(self, piece: int, revision: int, by: int) -> Piece:
        """Undo with -1, and redo with 1."""
        history = self.store.history(piece)
        self.store.move(piece, revision, min(max(history["cursor"] + by, 0), len(history["edits"])))
        return self.open(piece)
