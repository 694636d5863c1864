"""`xunpu follow`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from cli import options


def run(
    path: options.ScoreFile,
    performance: Annotated[Path, Argument(readable=False, help="A recording or a MIDI file.")],
    accompany: Annotated[
        str | None,
        Option(metavar="PART", help="Play this part: its name or number, or left or right."),
    ] = None,
    output: Annotated[
        list[Path] | None,
        Option("--output", "-o", readable=False, help="The part as MIDI, or the mix as audio."),
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the tempo curve, as SVG or PNG.")] = None,
    soundfont: options.SoundFont = None,
    as_json: options.Json = False,
) -> None:
    """Track a performance's place in its score, as a listener would, without hearing ahead.

    With --accompany and no -o, NAME-accompanied is written as MIDI and WAV.
    """
    from dataclasses import asdict

    from cli import files
    from continuation.live.following import Follower, partner
    from continuation.live.following.attacks import attacks_in
    from continuation.live.following.plot import draw_tempo
    from xunpu import Hints, InputError, limits
    from xunpu.audio.recording import RECORDING_SUFFIXES, check_length
    from xunpu.files import Content
    from xunpu.formats.writing import AUDIO_FORMATS, SOUND_SUFFIXES

    if output and not accompany:
        raise BadParameter("-o writes an accompaniment, so it needs --accompany")
    usual = files.free_names(f"{performance.stem}-accompanied", (".mid", ".wav"))
    outputs = output or (usual if accompany else [])
    files.check_outputs(outputs, [path, performance], SOUND_SUFFIXES)
    files.check_outputs([plot] if plot else [], [path, performance], files.PLOT_SUFFIXES)
    is_mixed = any(name.suffix.lower() in AUDIO_FORMATS for name in outputs)
    if is_mixed and performance.suffix.lower() in RECORDING_SUFFIXES:
        check_length(performance, limits.MINUTES)
    score = files.load_score(path, Hints())
    follower = Follower(score, accompany=accompany or ())
    for attack in attacks_in(performance):
        follower.hear(attack)
    follower.check()
    positions = follower.positions
    contents: dict[Path, Content] = {}
    contents |= files.plotted(plot, draw_tempo(score, positions)) if plot else {}
    if accompany:
        from continuation.live.mixing import mixed

        if not (notes := follower.accompaniment()):
            raise InputError(f"{accompany} has no notes in the bars that were played")
        midi = partner.as_midi_file(notes)
        for name in outputs:
            kind = AUDIO_FORMATS.get(name.suffix.lower())
            contents[name] = mixed(performance, midi, kind, soundfont) if kind else midi
    first, last = (score.measures[positions[end].measure - 1].number for end in (0, -1))
    tempo = sorted(position.tempo for position in positions)[len(positions) // 2]
    summary = f"Followed from bar {first} to bar {last}, at about {tempo:.0f} quarters a minute."
    files.deliver(contents, [*score.notices, summary])
    if as_json:
        files.print_json({"positions": list(map(asdict, positions))})
