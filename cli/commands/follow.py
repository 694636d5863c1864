"""`xunpu follow`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from cli import options

if TYPE_CHECKING:
    from continuation.live.following import Follower
    from xunpu import Score

_NAMING = "its name or number, left or right, or a hymn's voice. May be repeated."
_RECORDED_SUFFIXES = (".flac", ".wav")  # which hold any sample rate


def run(
    path: options.ScoreFile,
    performance: Annotated[
        Path | None, Argument(readable=False, help="A recording or a MIDI file.")
    ] = None,
    accompany: Annotated[
        list[str] | None, Option(metavar="PART", help=f"Play this part: {_NAMING}")
    ] = None,
    part: Annotated[
        list[str] | None, Option("--part", metavar="PART", help=f"You play only this: {_NAMING}")
    ] = None,
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            readable=False,
            help="The marked score as notation, the accompaniment as MIDI, or the mix as audio.",
        ),
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the tempo curve, as SVG or PNG.")] = None,
    live: Annotated[bool, Option("--live", help="Use the sound card, until Ctrl-C.")] = False,
    midi_port: Annotated[
        str | None, Option(metavar="NAME", help="Listen live to this MIDI input.")
    ] = None,
    take: Annotated[
        Path | None, Option(readable=False, help="Where to save what you play live.")
    ] = None,
    from_bar: Annotated[
        str | None, Option(metavar="N", help="Start here, with the accompaniment's lead-in.")
    ] = None,
    soundfont: options.SoundFont = None,
    as_json: options.Json = False,
) -> None:
    """Follow a performance through its score, name its mistakes, and accompany it.

    With a file, --accompany and no -o, NAME-accompanied is written as MIDI and WAV. Live playing is
    saved as NAME-take.
    """
    from cli import files, places, sources
    from continuation.live.following import Follower
    from continuation.live.following.attacks import attacks_in
    from continuation.live.following.plot import draw_tempo
    from continuation.live.following.results import as_data, results_of, summary_of
    from xunpu.writing import SOUND_SUFFIXES

    if (live or midi_port is not None) == bool(performance) or (take and performance):
        raise BadParameter(
            "give either a PERFORMANCE, or --live or --midi-port, and perhaps --take"
        )
    outputs = output or []
    if not accompany and any(name.suffix.lower() in SOUND_SUFFIXES for name in outputs):
        raise BadParameter("MIDI and audio hold an accompaniment, so they need --accompany")
    if performance and accompany and not outputs:
        outputs = files.free_names(f"{performance.stem}-accompanied", (".mid", ".wav"))
    played = performance or _take_name(take, path, is_midi=midi_port is not None)
    _check_files(path, played, outputs, plot)
    if performance:
        _check_mixable(performance, outputs)
    score = sources.load_score(path)
    start = places.position(score, from_bar) if from_bar else 1
    follower = Follower(score, part=part or (), accompany=accompany or (), start=start)
    if performance:
        for attack in attacks_in(performance):
            follower.hear(attack)
    else:
        _follow_live(score, follower, midi_port, played, bool(accompany), soundfont)
    follower.check()
    contents = results_of(score, follower, played, outputs, soundfont, files.say)
    contents |= files.plotted(plot, draw_tempo(score, follower.positions)) if plot else {}
    files.deliver(contents, [*score.notices, *summary_of(score, follower)])
    if as_json:
        files.print_json(as_data(follower))


def _take_name(given: Path | None, score: Path, is_midi: bool) -> Path:
    from cli import files

    suffixes = (".mid", ".midi") if is_midi else _RECORDED_SUFFIXES
    take = given or files.free_names(f"{score.stem}-take", suffixes[:1])[0]
    files.check_outputs([take], [score], suffixes)
    return take


def _check_files(score: Path, played: Path, outputs: list[Path], plot: Path | None) -> None:
    from cli import files

    files.check_outputs(outputs, [score, played])
    files.check_outputs([plot] if plot else [], [score, played], files.PLOT_SUFFIXES)
    files.check_distinct(filter(None, [played, *outputs, plot]))


def _check_mixable(performance: Path, outputs: list[Path]) -> None:
    """A recording that is only followed may be longer than one that is mixed."""
    from xunpu import limits
    from xunpu.audio.recording import RECORDING_SUFFIXES, check_length
    from xunpu.writing import AUDIO_FORMATS

    is_mixed = any(name.suffix.lower() in AUDIO_FORMATS for name in outputs)
    if is_mixed and performance.suffix.lower() in RECORDING_SUFFIXES:
        check_length(performance, limits.MINUTES)


def _follow_live(
    score: "Score",
    follower: "Follower",
    midi_port: str | None,
    take: Path,
    plays: bool,
    soundfont: Path | None,
) -> None:
    from cli.files import say
    from cli.live import devices_until_ctrl_c, show
    from continuation.live.devices.following_along import follow_live
    from continuation.live.following.marking import described

    with devices_until_ctrl_c(midi_port, plays="at once" if plays else "nothing") as devices:
        latest = ""
        show("getting ready")
        for answer in follow_live(follower, devices, take, soundfont):
            latest = described(score, answer.mistakes[-1]) if answer.mistakes else latest
            if place := answer.position:
                bar = score.measures[place.measure - 1].number
                show(f"bar {bar:4} {place.tempo:3.0f} bpm  {latest}")
            else:
                show("listening")
    if follower.can_judge or midi_port is None:
        say(f"Wrote {take}")
