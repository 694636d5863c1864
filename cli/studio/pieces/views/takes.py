"""A take, in the piece as that now stands."""

from cli.studio.database import Json
from cli.studio.pieces.takes import Take, Trial
from cli.studio.pieces.views.notation import drawn
from xunpu.score import tones_of
from xunpu.score.excerpts import excerpt

_BARS_BEFORE, _BARS_AFTER = 2, 1  # that are shown and played with it; after a rewritten one only
_MOST_SHOWN = 40  # bars


def take_view(take: Take, applied: Trial) -> Json:
    """Its notation, and in quarters the bars and notes of its piano roll."""
    first, end = max(applied.first - _BARS_BEFORE, 0), applied.first + applied.added
    last = min(end + _BARS_AFTER * applied.is_in_place, len(applied.score.measures))
    shown = excerpt(applied.score, first, min(last, first + _MOST_SHOWN))
    place = take.placement
    here = {"span": (applied.first + 1, end)} if applied.is_in_place else {"after": applied.first}
    return {
        "svg": drawn(shown),
        "heard": (first + 1, last),
        "new": (applied.first + 1, end),
        "later": 0 if applied.is_in_place else applied.later,
        "bars": list(map(float, shown.starts())),
        "notes": [(float(t.onset), float(t.end), t.midi) for t in tones_of(shown.measures)],
        "chords": [
            {"bar": applied.score.measures[applied.first + offset].number, "text": text}
            for offset, text in place.chords
        ],
        # What would write it again, with other chords.
        "brief": place.brief and place.brief | here,
    }
