"""`xunpu render`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import BadParameter, Option

from cli import options

if TYPE_CHECKING:
    from xunpu import Score

_WHO = "by name or number, or a voice of a two-staff hymn"


def run(
    path: options.ScoreFile,
    output: options.Outputs = None,
    transpose: Annotated[int, Option(help="By so many semitones; down if negative.")] = 0,
    to_key: Annotated[str | None, Option(help="Transpose to this key, such as Eb.")] = None,
    instrument: Annotated[
        str | None, Option("--for", help='Write it out for an instrument: "clarinet in Bb".')
    ] = None,
    bars: Annotated[
        str | None, Option("--range", metavar="A-B", help="Only these printed bars.")
    ] = None,
    part: Annotated[
        list[str] | None, Option(help=f"Only this part, {_WHO}. May be repeated.")
    ] = None,
    hand: Annotated[
        Literal["left", "right"] | None, Option(help="Only this staff of a keyboard.")
    ] = None,
    each_part: Annotated[
        bool, Option("--each-part", help="Also write each part's page, and a track with it loud.")
    ] = False,
    loud: Annotated[
        str | None, Option(metavar="PART", help=f"Play the others softly: a hand, a part {_WHO}.")
    ] = None,
    count_in: Annotated[bool, Option("--count-in", help="Click a bar before the music.")] = False,
    click: Annotated[bool, Option("--click", help="Click every beat.")] = False,
    loop: Annotated[int, Option(min=1, max=1000, metavar="N", help="Play it so many times.")] = 1,
    backing: Annotated[bool, Option("--backing", help="Play the chord symbols too.")] = False,
    repeats: Annotated[bool, Option(help="Whether the sound takes repeats and jumps.")] = True,
    title: Annotated[str | None, Option(help="Print this title.")] = None,
    composer: Annotated[str | None, Option(help="Print this composer.")] = None,
    meter: options.Meter = None,
    tempo: options.Tempo = None,
    key: options.KeyName = None,
    pickup: options.Pickup = None,
    plain: options.Plain = False,
    soundfont: options.SoundFont = None,
) -> None:
    """Convert, engrave or play a score, or make practice copies and rehearsal tracks.

    Without -o, NAME.pdf is written; with an option that shapes a track, NAME.mp3; with --each-part,
    both.
    """
    from dataclasses import replace

    from cli import files, sources
    from xunpu import InputError, practice
    from xunpu.practice.writing import practice_files
    from xunpu.writing import SOUND_SUFFIXES

    is_track = bool(loud or count_in or click or backing or loop > 1)
    usual = [".pdf", ".mp3"] if each_part else [".mp3" if is_track else ".pdf"]
    outputs = output or files.free_names(path.stem, usual)
    files.check_outputs(outputs, [path])
    if is_track and not any(name.suffix.lower() in SOUND_SUFFIXES for name in outputs):
        raise BadParameter("--loud, --count-in, --click, --loop and --backing need MIDI or audio")
    hints = sources.hints_from(meter, tempo, key, pickup)
    is_key_for_transposing = to_key and not sources.takes_hints(path)
    score = sources.load_score(path, replace(hints, key=None) if is_key_for_transposing else hints)
    score = replace(score, title=score.title if title is None else title.strip())
    score = replace(score, composer=score.composer if composer is None else composer.strip())
    # The key is that of the whole, so this comes before anything is left out.
    score = practice.to_key(score, to_key, old=hints.key) if to_key else score
    score = _chosen(score, part or [], bars, hand)
    score = practice.transpose(score, transpose) if transpose else score
    score = practice.for_instrument(score, instrument) if instrument else score
    if all(measure.is_silent for measure in score.measures):
        raise InputError(f"what was chosen of {path} holds no notes")
    track = practice.Track(count_in, click, loop, loud, backing, repeats and not bars, plain)
    notices = list(score.notices)
    contents = practice_files(score, outputs, track, each_part, soundfont, notices.append)
    files.deliver(contents, dict.fromkeys(notices))


def _chosen(score: "Score", parts: list[str], bars: str | None, hand: str | None) -> "Score":
    from cli import places
    from xunpu import practice

    if len(parts) == 1:
        score = practice.part_for(score, parts[0])
    elif parts:
        score = practice.extract(score, parts=[practice.part_number(score, name) for name in parts])
    if bars:
        score = practice.extract(score, places.span(score, bars))
    if hand and len(score.parts) == 1:
        return practice.part_for(score, hand)
    return practice.one_hand(score, hand == "right") if hand else score
