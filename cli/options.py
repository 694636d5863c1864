"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ScoreFile = Annotated[
    Path,
    Argument(
        metavar="SCORE",
        readable=False,
        help="MusicXML, MXL, MIDI, kern, MEI, ABC, an image or a PDF.",
    ),
]
Outputs = Annotated[
    list[Path] | None,
    Option(
        "--output",
        "-o",
        readable=False,
        help="May be repeated. Ends in .musicxml .mxl .mid .svg .pdf .png .wav .ogg .mp3 or .flac.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Meter = Annotated[str | None, Option(help="The metre, such as 3/4, of a MIDI file or a page.")]
Tempo = Annotated[
    float | None, Option(min=10, max=600, help="The opening tempo, in quarters a minute.")
]
KeyName = Annotated[str | None, Option(help="The key, such as Eb or f#, of a MIDI file or a page.")]
Pickup = Annotated[
    float | None, Option(min=0, max=16, help="Quarters before a MIDI file's first full bar.")
]
Plain = Annotated[bool, Option("--plain", help="Play exactly as written, without humanising.")]
SoundFont = Annotated[
    Path | None, Option(readable=False, help="An SF2 file to play with, as does XUNPU_SOUNDFONT.")
]
