"""`xunpu compose`."""

from typing import Annotated

from typer import Option

from cli import options, steering


def run(
    output: options.Outputs = None,
    key: Annotated[str, Option(help="Such as Eb or f#.")] = "C",
    meter: Annotated[str, Option(help="Such as 3/4.")] = "4/4",
    tempo: options.Tempo = None,
    bars: steering.Bars = None,
    seconds: steering.Seconds = None,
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
    from cli import files
    from continuation import compose
    from xunpu import Key, Metre
    from xunpu.formats.writing import render
    from xunpu.score.model import DEFAULT_TEMPO

    outputs = output or files.free_names("composition", steering.DEFAULT_SUFFIXES)
    files.check_outputs(outputs, [])
    given: dict[str, object] = {
        "bars": bars,
        "seconds": seconds,
        "energy": energy,
        "density": density,
        "mood": mood,
    }
    given |= {"ending": ending, "to_tempo": tempo, "seed": seed}
    controls, said = steering.controls_from(given, prompt, DEFAULT_TEMPO)
    takes = compose(controls, controls.to_key or Key.parse(key), Metre.parse(meter), alternatives)
    contents = steering.rendered(
        takes,
        outputs,
        lambda take, paths: render(take.score, paths, plain=plain, soundfont=soundfont),
    )
    files.deliver(contents, [*said, f"Composed {takes[0].bars} bars, with --seed {controls.seed}."])
    if as_json:
        files.print_json(
            {"bars": takes[0].bars, "seed": controls.seed, "outputs": list(map(str, contents))}
        )
