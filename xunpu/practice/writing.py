"""A score's pages and tracks as files, for everyone together or for each player."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from xunpu.errors import OptionError
from xunpu.files import Content, write_outputs
from xunpu.practice.copies import part_for
from xunpu.practice.lines import lines_of
from xunpu.practice.tracks import Track
from xunpu.score import Score
from xunpu.writing import SOUND_SUFFIXES, contents_of, free_path, sounds_of

_LONGEST_NAME = 40  # letters of a part's name in a file's


def write(
    score: Score,
    *paths: str | os.PathLike[str],
    track: Track | None = None,
    each_part: bool = False,
    soundfont: Path | None = None,
) -> list[Path]:
    """Like `xunpu.write`, with the sound as `track` says.

    With `each_part`, files such as NAME-2-alto go beside each path, and never replace one: that
    player's printed part, or the track with them loud.
    """
    contents = practice_files(score, list(map(Path, paths)), track or Track(), each_part, soundfont)
    write_outputs(contents)
    return list(contents)


def practice_files(
    score: Score,
    paths: Sequence[Path],
    track: Track,
    each_part: bool = False,
    soundfont: Path | None = None,
    notify: Callable[[str], None] | None = None,
) -> dict[Path, Content]:
    """What `write` would write."""
    if each_part and track.loud:
        raise OptionError("each part is loud in its own track, so no other can be")
    sounds = [path for path in paths if path.suffix.lower() in SOUND_SUFFIXES]
    pages = [path for path in paths if path not in sounds]
    contents = _tracks(score, track, sounds, soundfont) if sounds else {}
    contents = contents_of(score, pages, notify=notify) | contents
    for number, line in enumerate(lines_of(score) if each_part else (), 1):
        label = "-".join([str(number), *re.findall(r"\w+", line.name[:_LONGEST_NAME].lower())])
        own = {path: free_path(path.with_stem(f"{path.stem}-{label}")) for path in paths}
        if pages:
            part = part_for(score, line)
            contents |= contents_of(part, (own[path] for path in pages), notify=notify)
        if sounds:
            names = [own[path] for path in sounds]
            contents |= _tracks(score, replace(track, loud=line), names, soundfont)
    return contents


def _tracks(
    score: Score, track: Track, paths: Sequence[Path], soundfont: Path | None
) -> dict[Path, Content]:
    from xunpu.practice.playing import perform_track  # with numpy, which pages don't need

    return sounds_of(perform_track(score, track), paths, soundfont)
