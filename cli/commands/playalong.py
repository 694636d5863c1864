"""`xunpu playalong`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from cli import options

if TYPE_CHECKING:
    from continuation.live.accompanist import Accompanist
    from continuation.live.chart import Chart

_SHOWN_FOR, _SHOWN_AHEAD = 1.5, 0.25  # seconds after a beat, and before it


def run(
    path: Annotated[
        Path | None, Argument(metavar="INPUT", readable=False, help="A recording or a MIDI file.")
    ] = None,
    output: options.Outputs = None,
    alone: Annotated[
        Path | None, Option(help="Audio of the part by itself; audio named by -o is the mix.")
    ] = None,
    part: Annotated[
        Literal["drums", "bass", "piano", "guitar"], Option(help="What to play.")
    ] = "drums",
    reference: Annotated[
        Path | None, Option(readable=False, help="A clip or score with the groove wanted.")
    ] = None,
    chords: Annotated[
        str | None,
        Option(
            help='Such as "C | Am | F G", or a lead sheet. They start where you do, and go round.'
        ),
    ] = None,
    meter: Annotated[str | None, Option(help="Such as 3/4 or 6/8, if known.")] = None,
    count_in: Annotated[
        bool,
        Option("--count-in", help="The input starts with one bar of clicks, taps or counting."),
    ] = False,
    tempo: Annotated[
        float | None, Option(min=40, max=260, help="Beats a minute, if known.")
    ] = None,
    live: Annotated[bool, Option("--live", help="Use the sound card, until Ctrl-C.")] = False,
    midi_port: Annotated[
        str | None, Option(metavar="NAME", help="Listen to this MIDI input, until Ctrl-C.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same part.")] = 0,
    soundfont: options.SoundFont = None,
    as_json: options.Json = False,
) -> None:
    """Find the beat and the chords by ear, and play a part along with them.

    Without -o, NAME-PART is written as MusicXML, MIDI and WAV, and the mix as NAME-PART-mix.wav.
    """
    from cli import files
    from continuation.live import results
    from continuation.live.accompanist import Accompanist
    from continuation.live.briefing import Briefing
    from continuation.live.playing.notating import as_score
    from continuation.live.playing.reference import read_groove
    from continuation.live.stream import chunks_of
    from xunpu import InputError, Metre

    if bool(live or midi_port) == bool(path):
        raise typer.BadParameter("give either an INPUT, or --live or --midi-port")
    outputs, alone = (output or [], alone) if output or alone else _default_names(path, part)
    sheet = Path(chords) if chords and _names_a_file(chords) else None
    _check_files(list(filter(None, [path, reference, sheet])), outputs, alone)
    chart, notices = _read_chart(sheet or chords)
    briefing = Briefing(tempo, None if meter is None else Metre.parse(meter), chart, count_in)
    groove = read_groove(reference, part) if reference else None
    accompanist = Accompanist(part, briefing, seed=seed, reference=groove)
    if path:
        accompanist.hear_all(chunks_of(path))
    else:
        _play_live(accompanist, midi_port, soundfont)
    session = accompanist.session
    session.end()
    if not session.notes:
        cause = results.why_nothing_was_played(session)
        raise InputError(f"nothing was played along with {path or 'the input'}: {cause}")
    score = as_score(session)
    contents = results.results_of(score, outputs, alone, path, soundfont)
    files.deliver(contents, [*notices, results.summary_of(session, score)])
    if as_json:
        files.print_json(results.as_data(session) | {"outputs": list(map(str, contents))})


def _default_names(path: Path | None, part: str) -> tuple[list[Path], Path | None]:
    """For -o, and for --alone."""
    from cli.files import free_names

    if not path:
        return free_names(f"live-{part}", (".musicxml", ".mid")), None
    alone, *outputs = free_names(f"{path.stem}-{part}", (".wav", ".musicxml", ".mid"))
    return [*outputs, *free_names(f"{alone.stem}-mix", [".wav"])], alone


def _check_files(inputs: list[Path], outputs: list[Path], alone: Path | None) -> None:
    from cli import files
    from xunpu import limits
    from xunpu.audio.recording import RECORDING_SUFFIXES, check_length
    from xunpu.writing import AUDIO_FORMATS

    files.check_outputs(outputs, inputs)
    files.check_outputs([alone] if alone else [], inputs, list(AUDIO_FORMATS))
    files.check_distinct(filter(None, [*outputs, alone]))
    for path in inputs:
        if path.suffix.lower() in RECORDING_SUFFIXES:
            check_length(path, limits.MINUTES)


def _names_a_file(chords: str) -> bool:
    """No chord has a dot, but for "N.C.", which ends in one."""
    return re.search(r"\.[A-Za-z]\w+$", chords) is not None


def _read_chart(chords: Path | str | None) -> tuple["Chart | None", list[str]]:
    """From a lead sheet or from text, with what there is to say of the reading."""
    from cli.sources import load_score
    from continuation.live.chart import Chart
    from xunpu import InputError

    if not isinstance(chords, Path):
        return None if chords is None else Chart.parse(chords), []
    score = load_score(chords)
    try:
        return Chart.of_lead_sheet(score), list(score.notices)
    except InputError as error:
        raise InputError(f"cannot take the chords from {chords}: {error}") from error


def _play_live(accompanist: "Accompanist", midi_port: str | None, soundfont: Path | None) -> None:
    from cli.live import devices_until_ctrl_c, show
    from continuation.live.devices.playing_along import play_live

    session = accompanist.session
    with devices_until_ctrl_c(midi_port) as devices:
        for _ in play_live(accompanist, devices, soundfont):
            state = "listening"
            for beat in session.beats[-4:]:
                if -_SHOWN_AHEAD < session.seconds - beat.time < _SHOWN_FOR:
                    tempo = 60 / beat.period
                    state = f"beat {beat.place + 1}  {tempo:3.0f} bpm  {beat.chord or ''}"
            show(state)
