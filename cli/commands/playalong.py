"""`xunpu playalong`."""

import re
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from cli import options

if TYPE_CHECKING:
    from continuation.live.accompanist import Accompanist
    from continuation.live.chart import Chart
    from continuation.live.playing.session import Session
    from xunpu.score import Chord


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
        str | None, Option(metavar="NAME", help="With --live, listen to this MIDI input.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same part.")] = 0,
    soundfont: options.SoundFont = None,
    as_json: options.Json = False,
) -> None:
    """Find the beat and the chords by ear, and play a part along with them.

    Without -o, NAME-PART is written as MusicXML, MIDI and WAV, and the mix as NAME-PART-mix.wav.
    """
    from cli import files
    from continuation.live.accompanist import Accompanist
    from continuation.live.briefing import Briefing
    from continuation.live.chart import Chart
    from continuation.live.mixing import mixed
    from continuation.live.playing.notating import as_score
    from continuation.live.playing.reference import read_groove
    from continuation.live.stream import chunks_of
    from xunpu import InputError, Metre, limits
    from xunpu.audio.recording import RECORDING_SUFFIXES, check_length
    from xunpu.writing import AUDIO_FORMATS, contents_of, render

    if live == bool(path) or (midi_port and not live):
        raise typer.BadParameter("give either an INPUT, or --live and perhaps --midi-port")
    outputs = list(output or [])
    if path and not outputs and not alone:
        alone, *outputs = files.free_names(f"{path.stem}-{part}", (".wav", ".musicxml", ".mid"))
        outputs += files.free_names(f"{alone.stem}-mix", [".wav"])
    elif not outputs and not alone:
        outputs = files.free_names(f"live-{part}", (".musicxml", ".mid"))
    sheet = Path(chords) if chords and _names_a_file(chords) else None
    inputs, solo = list(filter(None, [path, reference, sheet])), [alone] if alone else []
    files.check_outputs(outputs, inputs)
    files.check_outputs(solo, inputs, list(AUDIO_FORMATS))
    files.check_distinct([*outputs, *solo])
    for recording in (name for name in inputs if name.suffix.lower() in RECORDING_SUFFIXES):
        check_length(recording, limits.MINUTES)
    chart, notices = _read_chart(sheet) if sheet else (None, [])
    chart = chart or (None if chords is None else Chart.parse(chords))
    briefing = Briefing(tempo, None if meter is None else Metre.parse(meter), chart, count_in)
    groove = read_groove(reference, part) if reference else None
    accompanist = Accompanist(part, briefing, seed=seed, reference=groove)
    session = accompanist.session
    if path:
        accompanist.hear_all(chunks_of(path))
    else:
        _play_live(accompanist, midi_port, soundfont)
    session.end()
    if not session.notes:
        cause = _why_nothing(session)
        raise InputError(f"nothing was played along with {path or 'the input'}: {cause}")
    score = as_score(session)
    mixes = [name for name in outputs if path and name.suffix.lower() in AUDIO_FORMATS]
    plain = [name for name in (*outputs, *solo) if name not in mixes]
    contents = contents_of(score, plain, plain=True, soundfont=soundfont)
    if path and mixes:
        (midi,) = render(score, [Path("part.mid")], plain=True).values()
        for name in mixes:
            contents[name] = mixed(path, midi, AUDIO_FORMATS[name.suffix.lower()], soundfont)
    last = session.beats[-1]
    notices.append(
        f"Played {len(session.beats)} beats, ending in {score.measures[-1].metre}"
        f" at {60 / last.period:.0f} a minute."
    )
    files.deliver(contents, notices)
    if as_json:
        files.print_json(_as_data(session) | {"outputs": list(map(str, contents))})


def _names_a_file(chords: str) -> bool:
    """No chord has a dot, but for "N.C.", which ends in one."""
    return re.search(r"\.[A-Za-z]\w+$", chords) is not None


def _read_chart(sheet: Path) -> tuple["Chart", list[str]]:
    """With what there is to say of the reading."""
    from cli.sources import load_score
    from continuation.live.chart import Chart
    from xunpu import InputError

    score = load_score(sheet)
    try:
        return Chart.of_lead_sheet(score), list(score.notices)
    except InputError as error:
        raise InputError(f"cannot take the chords from {sheet}: {error}") from error


def _why_nothing(session: "Session") -> str:
    from continuation.live.listening.listener import LISTENS_FIRST

    if session.beats:
        return "it ends before the part's first note"
    if session.seconds <= LISTENS_FIRST + 1:
        return "it ends before the count-in does"
    return f"no {'count-in' if session.briefing.counts_in else 'beat'} was heard in it"


def _play_live(accompanist: "Accompanist", midi_port: str | None, soundfont: Path | None) -> None:
    from cli.live import devices_until_ctrl_c, show
    from continuation.live.devices.playing_along import play_live

    session = accompanist.session
    with devices_until_ctrl_c(midi_port) as devices:
        for _ in play_live(accompanist, devices, soundfont):
            state = "listening"
            if recent := [b for b in session.beats[-4:] if -1.5 < b.time - session.seconds < 0.25]:
                beat = recent[-1]
                state = f"beat {beat.place + 1}  {60 / beat.period:3.0f} bpm  {beat.chord or ''}"
            show(state)


def _as_data(session: "Session") -> dict[str, Any]:
    from continuation.live.triads import chord_of, harte_name

    def spans(chords: list[tuple[float, "Chord | None"]]) -> list[dict[str, Any]]:
        named = [(start, harte_name(chord)) for start, chord in chords]
        changes = [next(alike) for _, alike in groupby(named, lambda change: change[1])]
        ends = [*(start for start, _ in changes[1:]), session.seconds]
        return [
            {"start": round(start, 3), "end": round(end, 3), "chord": name}
            for (start, name), end in zip(changes, ends, strict=True)
            if start < end
        ]

    key = session.key()
    return {
        "beats": [round(beat.time, 4) for beat in session.beats],
        "downbeats": [round(beat.time, 4) for beat in session.beats if not beat.place],
        "chords": spans([(time, chord_of(n, key.signature)) for time, n in session.heard_chords]),
        "chart": spans([(beat.time, session.spelled(beat.chord, key)) for beat in session.beats]),
        "slowest_chunk_seconds": round(session.slowest_chunk_seconds, 4),
    }
