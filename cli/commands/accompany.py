"""`xunpu accompany`."""

from typing import Annotated, Literal

from typer import Option

from cli import options, steering


def run(
    path: options.ScoreFile,
    output: options.Outputs = None,
    style: Annotated[
        Literal["piano", "choir"] | None,
        Option(help="A piano part, as by default; or alto, tenor and bass."),
    ] = None,
    chords: steering.Chords = None,
    like: steering.Like = None,
    prompt: steering.Prompt = "",
    alternatives: steering.Alternatives = 1,
    seed: steering.Seed = None,
    meter: options.Meter = None,
    tempo: options.Tempo = None,
    key: steering.OverridingKey = None,
    pickup: options.Pickup = None,
    plain: options.Plain = False,
    soundfont: options.SoundFont = None,
    as_json: options.Json = False,
) -> None:
    """Add an accompaniment to a tune. It follows the chord symbols, or chooses and prints some.

    Without -o, NAME-accompanied is written as MusicXML, PDF, MIDI and WAV.
    """
    from continuation import accompany, parse_prompt
    from xunpu.score.marks import closing_tempo

    outputs = steering.Delivery.names(output, f"{path.stem}-accompanied", path, like)
    score = steering.load(path, meter, tempo, key, pickup)
    given = {"key": key, "chords": chords, "like": like, "seed": seed}
    heeded = ["chords"] if style else ["chords", "style"]
    controls, said = steering.controls_from(
        given, prompt, closing_tempo(score.measures), heeded=heeded
    )
    is_choir = (style or parse_prompt(prompt).style) == "choir"
    takes = accompany(controls, score, "choir" if is_choir else "piano", alternatives)
    said.append(f"Accompanied {takes[0].bars} bars, with --seed {controls.seed}.")
    steering.Delivery(outputs, plain, soundfont, as_json).make(takes, controls.seed, said)
