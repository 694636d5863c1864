"""`xunpu playalong`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from cli import options

if TYPE_CHECKING:
    from continuation.live.accompanist import Accompanist, Session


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
        str | None, Option(help='Such as "C | Am | F G", repeated from the first downbeat played.')
    ] = None,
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
    from continuation.live.chords import parse_chart
    from continuation.live.listening.listener import COUNT_IN
    from continuation.live.mixing import mixed
    from continuation.live.playing.notating import as_score
    from continuation.live.playing.reference import read_groove
    from continuation.live.stream import chunks_of
    from xunpu import InputError, limits
    from xunpu.audio.recording import RECORDING_SUFFIXES, check_length
    from xunpu.formats.writing import AUDIO_FORMATS, contents_of, render

    if live == bool(path) or (midi_port and not live):
        raise typer.BadParameter("give either an INPUT, or --live and perhaps --midi-port")
    outputs = list(output or [])
    if path and not outputs and not alone:
        alone, *outputs = files.free_names(f"{path.stem}-{part}", (".wav", ".musicxml", ".mid"))
        outputs += files.free_names(f"{alone.stem}-mix", [".wav"])
    elif not outputs and not alone:
        outputs = files.free_names(f"live-{part}", (".musicxml", ".mid"))
    inputs, solo = list(filter(None, [path, reference])), [alone] if alone else []
    files.check_outputs(outputs, inputs)
    files.check_outputs(solo, inputs, list(AUDIO_FORMATS))
    files.check_distinct([*outputs, *solo])
    for recording in (name for name in inputs if name.suffix.lower() in RECORDING_SUFFIXES):
        check_length(recording, limits.MINUTES)
    accompanist = Accompanist(
        part,
        seed=seed,
        tempo=tempo,
        chords=parse_chart(chords) if chords else (),
        reference=read_groove(reference, part) if reference else None,
    )
    session = accompanist.session
    if path:
        for chunk in chunks_of(path):
            accompanist.hear(chunk)
    else:
        _play_live(accompanist, midi_port, soundfont)
    session.end_at(session.seconds)
    if not session.notes:
        is_short = session.seconds <= COUNT_IN + 1
        cause = "it ends before the count-in does" if is_short else "no beat was heard in it"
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
    files.deliver(
        contents, [f"Played {len(session.beats)} beats, ending at {60 / last.period:.0f} a minute."]
    )
    if as_json:
        files.print_json(_as_data(session) | {"outputs": list(map(str, contents))})


def _play_live(accompanist: "Accompanist", midi_port: str | None, soundfont: Path | None) -> None:
    from cli.live import devices_until_ctrl_c, show
    from continuation.live.chords import chord_name
    from continuation.live.devices.playing_along import play_live

    session = accompanist.session
    with devices_until_ctrl_c(midi_port) as devices:
        for _ in play_live(accompanist, devices, soundfont):
            state = "listening"
            if recent := [b for b in session.beats[-4:] if -1.5 < b.time - session.seconds < 0.25]:
                beat = recent[-1]
                state = (
                    f"beat {beat.place + 1}  {60 / beat.period:3.0f} bpm  {chord_name(beat.chord)}"
                )
            show(state)


def _as_data(session: "Session") -> dict[str, Any]:
    from continuation.live.chords import chord_name

    def spans(changes: list[tuple[float, int]]) -> list[dict[str, Any]]:
        changes = [c for i, c in enumerate(changes) if not i or c[1] != changes[i - 1][1]]
        ends = [*(start for start, _ in changes[1:]), session.seconds]
        return [
            {"start": round(start, 3), "end": round(end, 3), "chord": chord_name(chord)}
            for (start, chord), end in zip(changes, ends, strict=True)
            if start < end
        ]

    return {
        "beats": [round(beat.time, 4) for beat in session.beats],
        "downbeats": [round(beat.time, 4) for beat in session.beats if not beat.place],
        "chords": spans(session.heard_chords),
        "chart": spans([(beat.time, beat.chord) for beat in session.beats]),
        "slowest_chunk_seconds": round(session.slowest_chunk_seconds, 4),
    }
