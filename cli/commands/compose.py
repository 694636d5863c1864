"""`xunpu compose`."""

from typing import Annotated

from typer import Option

from cli import options, steering


def run(
    output: options.Outputs = None,
    key: Annotated[str | None, Option(help="Such as Eb, f# or 'E dorian'.  [default: C]")] = None,
    meter: Annotated[
        str | None, Option(help="Such as 3/4.  [default: the genre's, or 4/4]")
    ] = None,
    tempo: options.Tempo = None,
    genre: Annotated[
        str | None, Option(help="Such as waltz, march, minuet, mazurka, jig or nocturne.")
    ] = None,
    bars: steering.Bars = None,
    seconds: steering.Seconds = None,
    chords: steering.Chords = None,
    form: steering.Form = None,
    like: steering.Like = None,
    energy: steering.Energy = None,
    density: steering.Density = None,
    mood: steering.Mood = None,
    ending: steering.Ending = None,
    prompt: steering.Prompt = "",
    alternatives: steering.Alternatives = 1,
    seed: steering.Seed = None,
    plain: options.Plain = False,
    soundfont: options.SoundFont = None,
    as_json: options.Json = False,
) -> None:
    """Compose a piano piece from nothing.

    Without -o, `composition` is written as MusicXML, PDF, MIDI and WAV.
    """
    from continuation import compose, parse_prompt
    from continuation.writing.composing import usual_tempo
    from xunpu import Key, Metre

    outputs = steering.Delivery.names(output, "composition", like)
    given = {
        "bars": bars, "seconds": seconds, "energy": energy, "density": density, "mood": mood,
        "ending": ending, "to_tempo": tempo, "chords": chords, "form": form, "like": like,
        "genre": genre, "seed": seed,
    }  # fmt: skip
    usual = usual_tempo(genre or parse_prompt(prompt).controls.get("genre"))
    heeded = [*given] if key else [*given, "to_key"]
    controls, said = steering.controls_from(given, prompt, usual, heeded=heeded)
    takes = compose(
        controls, Key.parse(key or "C"), Metre.parse(meter) if meter else None, alternatives
    )
    said.append(f"Composed {takes[0].bars} bars, with --seed {controls.seed}.")
    steering.Delivery(outputs, plain, soundfont, as_json).make(takes, controls.seed, said)
