"""What playing along leaves: the part as notation, MIDI and sound, a mix, and plain data."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from continuation.live.listening.listener import LISTENS_FIRST
from continuation.live.mixing import mixes
from continuation.live.playing.session import Session
from continuation.live.triads import chord_of, harte_name
from xunpu.files import Content
from xunpu.score import Chord, Score
from xunpu.writing import AUDIO_FORMATS, contents_of, render


def results_of(
    part: Score,
    paths: Sequence[Path],
    alone: Path | None,
    heard: Path | None,
    soundfont: Path | None,
) -> dict[Path, Content]:
    """Audio among `paths` is the mix with `heard`, if there is such a file; `alone` never is."""
    mixed = [path for path in paths if heard and path.suffix.lower() in AUDIO_FORMATS]
    others = [path for path in (*paths, alone) if path and path not in mixed]
    contents = contents_of(part, others, plain=True, soundfont=soundfont)
    if heard and mixed:
        (midi,) = render(part, [Path("part.mid")], plain=True).values()
        contents |= mixes(heard, midi, mixed, soundfont)
    return contents


def summary_of(session: Session, part: Score) -> str:
    metre, tempo = part.measures[-1].metre, 60 / session.beats[-1].period
    return f"Played {len(session.beats)} beats, ending in {metre} at {tempo:.0f} a minute."


def why_nothing_was_played(session: Session) -> str:
    if session.beats:
        return "it ends before the part's first note"
    if session.seconds <= LISTENS_FIRST + 1:
        return f"it is too short: the part listens for {LISTENS_FIRST:g} seconds first"
    return f"no {'count-in' if session.briefing.counts_in else 'beat'} was heard in it"


def as_data(session: Session) -> dict[str, Any]:
    key = session.key()
    heard = [(time, chord_of(triad, key.signature)) for time, triad in session.heard_chords]
    played = [(beat.time, session.spelled(beat.chord, key)) for beat in session.beats]
    return {
        "beats": [round(beat.time, 4) for beat in session.beats],
        "downbeats": [round(beat.time, 4) for beat in session.beats if not beat.place],
        "chords": _spans(heard, session.seconds),
        "chart": _spans(played, session.seconds),
        "slowest_chunk_seconds": round(session.slowest_chunk_seconds, 4),
    }


def _spans(chords: list[tuple[float, Chord | None]], until: float) -> list[dict[str, Any]]:
    named = [(start, harte_name(chord)) for start, chord in chords]
    changes = [next(alike) for _, alike in groupby(named, lambda change: change[1])]
    ends = [*(start for start, _ in changes[1:]), until]
    return [
        {"start": round(start, 3), "end": round(end, 3), "chord": name}
        for (start, name), end in zip(changes, ends, strict=True)
        if start < end
    ]
