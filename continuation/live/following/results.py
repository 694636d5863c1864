"""What a followed performance leaves: a marked score, the accompaniment, a mix, a few words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import median
from typing import Any

from continuation.live.following.follower import Follower
from continuation.live.following.marking import in_words, marked
from continuation.live.following.partner import as_midi_file
from xunpu import InputError, Score
from xunpu.files import Content
from xunpu.practice.lines import lines_of
from xunpu.writing import AUDIO_FORMATS, SOUND_SUFFIXES, contents_of

_LEFT_OUT = 0.7  # the share of a line's notes that is missed, if it was not meant to be played


def results_of(
    score: Score,
    follower: Follower,
    performance: Path,
    paths: Sequence[Path],
    soundfont: Path | None = None,
    notify: Callable[[str], None] | None = None,
) -> dict[Path, Content]:
    """Notation is the marked score, MIDI the accompaniment, and audio its mix with the player."""
    contents: dict[Path, Content] = {}
    sounds = [path for path in paths if path.suffix.lower() in SOUND_SUFFIXES]
    if pages := [path for path in paths if path not in sounds]:
        copy = marked(score, follower.mistakes(), follower.tempos())
        contents |= contents_of(copy, pages, notify=notify)
    if sounds:
        from continuation.live.mixing import mixes

        if not (notes := follower.accompaniment()):
            raise InputError("the accompaniment has no notes in the bars that were played")
        midi = as_midi_file(notes)
        audio = [path for path in sounds if path.suffix.lower() in AUDIO_FORMATS]
        contents |= dict.fromkeys(sounds, midi) | mixes(performance, midi, audio, soundfont)
    return contents


def summary_of(score: Score, follower: Follower) -> list[str]:
    played = follower.measures()
    first, last = (score.measures[played[end] - 1].number for end in (0, -1))
    tempo = median(position.tempo for position in follower.positions)
    return [
        f"Followed from bar {first} to bar {last}, at about {tempo:.0f} quarters a minute.",
        in_words(score, follower.mistakes())
        if follower.can_judge
        else "Mistakes are named only in MIDI, not in sound.",
        *(
            f"{name} was hardly played. If that was meant, say what you play with --part."
            for name in _left_out(score, follower)
        ),
    ]


def as_data(follower: Follower) -> dict[str, Any]:
    tempos = follower.tempos().items()
    return {
        "positions": list(map(asdict, follower.positions)),
        "mistakes": list(map(asdict, follower.mistakes())),
        "tempos": [{"measure": measure, "tempo": tempo} for measure, tempo in tempos],
    }


def _left_out(score: Score, follower: Follower) -> Iterator[str]:
    """The names of lines that were missed nearly throughout."""
    missed = {mistake.note for mistake in follower.mistakes() if mistake.kind == "missed"}
    notes = [note for bar in set(follower.measures()) for note in score.measures[bar - 1].notes]
    due = {note.id for note in notes if note.pitch and note.duration and not note.tie_stop}
    for line in lines_of(score) if missed else ():
        if len(own := due & line.notes) > 1 and len(own & missed) > _LEFT_OUT * len(own):
            yield line.name
