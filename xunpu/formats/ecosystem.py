"""To and from music21 and partitura, through MusicXML. Install whichever you use yourself."""

import io
import sys
from typing import Any

from xunpu.formats.musicxml import read_musicxml, write_musicxml
from xunpu.score import Score


def to_music21(score: Score) -> Any:
    from music21.converter import parseData

    return parseData(write_musicxml(score).decode(), format="musicxml")


def from_music21(stream: Any) -> Score:
    from music21.musicxml.m21ToXml import GeneralObjectExporter

    return read_musicxml(GeneralObjectExporter(stream).parse())


def to_partitura(score: Score) -> Any:
    return _partitura().load_musicxml(io.BytesIO(write_musicxml(score)))


def from_partitura(score: Any) -> Score:
    return read_musicxml(_partitura().save_musicxml(score))


def _partitura() -> Any:
    """Its first import downloads a SoundFont if it finds pyfluidsynth, so that is hidden."""
    shown = sys.modules.pop("fluidsynth", None)
    sys.modules["fluidsynth"] = None  # type: ignore[assignment]
    try:
        import partitura
    finally:
        del sys.modules["fluidsynth"]
        if shown:
            sys.modules["fluidsynth"] = shown
    return partitura
