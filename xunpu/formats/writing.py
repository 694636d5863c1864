"""Writing a score to files of any supported kind."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from xunpu import limits
from xunpu.errors import OutputError
from xunpu.files import write_outputs
from xunpu.formats.musicxml import pack, write_musicxml
from xunpu.score import Score

AUDIO_FORMATS = {".wav": "WAV", ".ogg": "OGG", ".mp3": "MP3", ".flac": "FLAC"}
SOUND_SUFFIXES = (".mid", ".midi", *AUDIO_FORMATS)
OUTPUT_SUFFIXES = (".musicxml", ".xml", ".mxl", ".svg", ".pdf", ".png", *SOUND_SUFFIXES)


def write(
    score: Score, *paths: str | os.PathLike[str], plain: bool = False, soundfont: Path | None = None
) -> list[Path]:
    """Write all of the files or none, each in the format of its extension; return their paths.

    `plain` leaves MIDI and audio without humanising. Raises `OutputError`.
    """
    contents = render(score, map(Path, paths), plain=plain, soundfont=soundfont)
    write_outputs(contents)
    return list(contents)


def check_suffix(path: Path, suffixes: Sequence[str] = OUTPUT_SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"cannot write {path}: its name must end in one of {' '.join(suffixes)}")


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
    """What `write` would write. The slow libraries are imported only for the formats asked for.

    `notify` is told of text that no installed font can print.
    """

    @cache
    def midi() -> tuple[bytes, float]:
        """And how many seconds it lasts."""
        from xunpu.formats.midi.writer import write_midi
        from xunpu.performance import perform

        performance = perform(score, plain=plain)
        return write_midi(performance), float(
            performance.timeline.seconds(performance.timeline.starts[-1])
        )

    contents: dict[Path, bytes] = {}
    for path in paths:
        check_suffix(path)
        suffix = path.suffix.lower()
        if suffix in (".mid", ".midi"):
            contents[path] = midi()[0]
        elif suffix in AUDIO_FORMATS:
            from xunpu.audio.synthesis import synthesise

            if midi()[1] > 60 * limits.MINUTES:
                raise OutputError(
                    f"cannot write {path}: it would last over {limits.MINUTES} minutes"
                )
            contents[path] = synthesise(midi()[0], AUDIO_FORMATS[suffix], soundfont)
        elif suffix in (".svg", ".pdf", ".png"):
            contents |= paged(path, _engraved(score, suffix, notify))
        else:
            musicxml = write_musicxml(score)
            contents[path] = pack(musicxml, score.attachments) if suffix == ".mxl" else musicxml
    return contents


def _engraved(score: Score, suffix: str, notify: Callable[[str], None] | None) -> list[bytes]:
    from xunpu.engraving import engrave, font_notice, to_pdf, to_png

    pages = engrave(score, one_page=suffix == ".svg")
    if suffix == ".svg":
        return [page.encode() for page in pages]
    if notify and (notice := font_notice(pages, for_pdf=suffix == ".pdf")):
        notify(notice)
    return [to_pdf(pages)] if suffix == ".pdf" else to_png(pages)
