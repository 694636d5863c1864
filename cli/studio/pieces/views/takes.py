"""A take, in the piece as that now stands."""

from cli.studio.database import Json
from cli.studio.pieces.takes import StoredTake
from cli.studio.pieces.views.notation import drawn
from cli.studio.pieces.workbench import Piece
from xunpu.score import tones_of
from xunpu.score.excerpts import excerpt

_BARS_BEFORE, _BARS_AFTER = 2, 1  # that are shown and played with it; after a rewritten one only
_MOST_SHOWN = 40  # bars


def take_view(piece: Piece, take: StoredTake, width: int) -> Json:
    """Its notation, and in quarters the bars and notes of its piano roll."""
    trial = piece.trying(take)
    measures, new = trial.score.measures, trial.new
    first = max(new.start - _BARS_BEFORE, 0)
    last = min(new.stop + _BARS_AFTER, len(measures)) if trial.is_in_place else new.stop
    shown = excerpt(trial.score, first, min(last, first + _MOST_SHOWN))
    return {
        "svg": drawn(shown, width),
        "heard": (first + 1, last),
        "new": (new.start + 1, new.stop),
        "later": 0 if trial.is_in_place else trial.later,
        "bars": list(map(float, shown.starts())),
        "notes": [(float(t.onset), float(t.end), t.midi) for t in tones_of(shown.measures)],
        "chords": [
            {"bar": measures[new[index]].number, "text": text}
            for index, text in take.placement.chords
        ],
    }
