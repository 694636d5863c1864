"""Writing a score to files of any supported kind."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from xunpu import limits
from xunpu.errors import OutputError
from xunpu.files import Content, as_bytes, write_outputs
from xunpu.formats.musicxml import pack, write_musicxml
from xunpu.score import Score

if TYPE_CHECKING:
    from xunpu.performance import Performance

AUDIO_FORMATS = {".wav": "WAV", ".ogg": "OGG", ".mp3": "MP3", ".flac": "FLAC"}
SOUND_SUFFIXES = (".mid", ".midi", *AUDIO_FORMATS)
OUTPUT_SUFFIXES = (".musicxml", ".xml", ".mxl", ".svg", ".pdf", ".png", *SOUND_SUFFIXES)


def write(
    score: Score, *paths: str | os.PathLike[str], plain: bool = False, soundfont: Path | None = None
) -> list[Path]:
    """Write all of the files or none, each in the format of its extension; return their paths.

    `plain` leaves MIDI and audio without humanising. Raises `OutputError`.
    """
    contents = contents_of(score, map(Path, paths), plain=plain, soundfont=soundfont)
    write_outputs(contents)
    return list(contents)


def check_suffix(path: Path, suffixes: Sequence[str] = OUTPUT_SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"cannot write {path}: its name must end in one of {' '.join(suffixes)}")


def free_path(path: Path) -> Path:
    """Itself, or with the first number that replaces no file."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not os.path.lexists(name))


def paged(path: Path, pages: Sequence[bytes]) -> dict[Path, bytes]:
    """Further pages go beside the first, as NAME-2, NAME-3, and never replace a file."""
    contents, number = {path: pages[0]}, 1
    for page in pages[1:]:
        number += 1
        while (further := path.with_stem(f"{path.stem}-{number}")).exists():
            number += 1
        contents[further] = page
    return contents


def render(
    score: Score,
    paths: Iterable[Path],
    *,
    plain: bool = False,
    soundfont: Path | None = None,
    notify: Callable[[str], None] | None = None,
) -> dict[Path, bytes]:
    """What `write` would write, all in memory."""
    contents = contents_of(score, paths, plain=plain, soundfont=soundfont, notify=notify)
    return {path: as_bytes(content) for path, content in contents.items()}


def contents_of(
    score: Score,
    paths: Iterable[Path],
    *,
    plain: bool = False,
    soundfont: Path | None = None,
    notify: Callable[[str], None] | None = None,
) -> dict[Path, Content]:
    """For `write_outputs`. The slow libraries are imported only for the formats asked for.

    `notify` is told of text that no installed font can print.
    """
    contents: dict[Path, Content] = {}
    sounds = []
    for path in paths:
        check_suffix(path)
        suffix = path.suffix.lower()
        if suffix in SOUND_SUFFIXES:
            sounds.append(path)
        elif suffix in (".svg", ".pdf", ".png"):
            contents |= paged(path, _engraved(score, suffix, notify))
        else:
            musicxml = write_musicxml(score)
            contents[path] = pack(musicxml, score.attachments) if suffix == ".mxl" else musicxml
    if sounds:
        from xunpu.performance import perform

        contents |= sounds_of(perform(score, plain=plain), sounds, soundfont)
    return contents


def sounds_of(
    performance: "Performance", paths: Iterable[Path], soundfont: Path | None = None
) -> dict[Path, Content]:
    """MIDI and audio. Audio is made only as it is written."""
    from xunpu.formats.midi.writer import write_midi

    midi, timeline = write_midi(performance), performance.timeline
    contents: dict[Path, Content] = {}
    for path in paths:
        check_suffix(path, SOUND_SUFFIXES)
        contents[path] = midi
        if audio_format := AUDIO_FORMATS.get(path.suffix.lower()):
            from xunpu.audio.synthesis import synthesise

            if timeline.seconds(timeline.starts[-1]) > 60 * limits.MINUTES:
                raise OutputError(
                    f"cannot write {path}: it would last over {limits.MINUTES} minutes"
                )
            contents[path] = partial(synthesise, midi, audio_format, soundfont)
    return contents


def _engraved(score: Score, suffix: str, notify: Callable[[str], None] | None) -> list[bytes]:
    from xunpu.engraving import engrave, font_notice, to_pdf, to_png

    pages = engrave(score, one_page=suffix == ".svg")
    if suffix == ".svg":
        return [page.encode() for page in pages]
    if notify and (notice := font_notice(pages)):
        notify(notice)
    return [to_pdf(pages)] if suffix == ".pdf" else to_png(pages)
