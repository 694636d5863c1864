"""`xunpu render`."""

from typing import Annotated, Literal

from typer import Option

from cli import options


def run(
    path: options.ScoreFile,
    output: options.Outputs = None,
    transpose: Annotated[int, Option(help="By so many semitones; down if negative.")] = 0,
    bars: Annotated[
        str | None, Option("--range", metavar="A-B", help="Only these printed bars.")
    ] = None,
    part: Annotated[
        list[str] | None, Option(help="Only this part, by name or number. May be repeated.")
    ] = None,
    hand: Annotated[
        Literal["left", "right"] | None, Option(help="Only this staff of a keyboard.")
    ] = None,
    repeats: Annotated[bool, Option(help="Whether the sound takes repeats and jumps.")] = True,
    meter: options.Meter = None,
    tempo: options.Tempo = None,
    key: options.KeyName = None,
    pickup: options.Pickup = None,
    plain: options.Plain = False,
    soundfont: options.SoundFont = None,
) -> None:
    """Convert, engrave or play a score, or make a practice copy.

    Without -o, NAME.pdf is written.
    """
    from cli import files, places
    from xunpu import InputError, practice
    from xunpu.formats.writing import SOUND_SUFFIXES, contents_of
    from xunpu.score.excerpts import straight_through

    outputs = output or files.free_names(path.stem, [".pdf"])
    files.check_outputs(outputs, [path])
    score = files.load_score(path, files.hints_from(meter, tempo, key, pickup))
    if bars or part:
        numbers = [practice.part_number(score, name) for name in part or ()]
        score = practice.extract(score, places.span(score, bars) if bars else None, numbers)
    score = practice.one_hand(score, hand == "right") if hand else score
    score = practice.transpose(score, transpose) if transpose else score
    if all(measure.is_silent for measure in score.measures):
        raise InputError(f"what was chosen of {path} holds no notes")
    sounds = [name for name in outputs if name.suffix.lower() in SOUND_SUFFIXES]
    played = score if repeats and not bars else straight_through(score)
    notices = list(score.notices)
    contents = contents_of(
        score, [name for name in outputs if name not in sounds], notify=notices.append
    )
    contents |= contents_of(played, sounds, plain=plain, soundfont=soundfont)
    files.deliver(contents, dict.fromkeys(notices))
