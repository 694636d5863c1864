"""`xunpu continue`."""

from typing import Annotated, Literal

import typer
from typer import Option

from cli import options


def run(
    path: options.ScoreFile,
    output: options.Outputs = None,
    from_boundary: Annotated[
        bool, Option("--from-boundary", help="Go on from the last phrase end.")
    ] = False,
    from_bar: Annotated[
        str | None, Option(metavar="N", help="Keep up to this printed bar, and go on.")
    ] = None,
    bars: Annotated[int, Option(help="How many bars to add.")] = 8,
    similarity: Annotated[
        Literal["low", "medium", "high"], Option(help="To the reference.")
    ] = "medium",
    energy: Annotated[
        Literal["down", "same", "up"], Option(help="Motion, range and level.")
    ] = "same",
    density: Annotated[
        Literal["sparser", "same", "denser"], Option(help="Notes to the bar.")
    ] = "same",
    ending: Annotated[
        Literal["closed", "open"], Option(help="On the tonic or the dominant.")
    ] = "closed",
    seed: Annotated[
        int | None, Option(help="The same seed gives the same music; by default it is new.")
    ] = None,
    meter: options.Meter = None,
    tempo: options.Tempo = None,
    key: options.KeyName = None,
    pickup: options.Pickup = None,
    plain: options.Plain = False,
    soundfont: options.SoundFont = None,
    as_json: options.Json = False,
) -> None:
    """Compose bars that go on from a score.

    Without -o, NAME-continued is written as MusicXML, PDF, MIDI and WAV.
    """
    import secrets

    from cli import files
    from continuation import Controls, generate_composition
    from continuation.joining import without_trailing_silence
    from structure import analyze, last_boundary
    from xunpu import OptionError
    from xunpu.formats.writing import render

    if from_boundary and from_bar:
        raise typer.BadParameter("give it or --from-boundary, not both", param_hint="--from-bar")
    controls = Controls(
        bars,
        similarity,
        energy,
        density,
        ending,
        secrets.randbelow(100_000) if seed is None else seed,
    )
    outputs = output or files.free_names(
        f"{path.stem}-continued", [".musicxml", ".pdf", ".mid", ".wav"]
    )
    files.check_outputs(outputs, [path])
    score = without_trailing_silence(
        files.load_score(path, files.hints_from(meter, tempo, key, pickup))
    )
    numbers = [measure.number for measure in score.measures]
    kept = last_boundary(score, analyze(score)).after if from_boundary else len(numbers)
    if from_bar:
        if from_bar not in numbers:
            raise OptionError(
                f"{path} has no bar {from_bar}: its bars run from {numbers[0]} to {numbers[-1]}"
            )
        kept = numbers.index(from_bar) + 1
    reference = without_trailing_silence(score.until(kept))
    longer, kept = generate_composition(controls, reference), len(reference.measures)
    story = [f"Added {bars} bars after bar {numbers[kept - 1]}, with --seed {controls.seed}."]
    if left_out := numbers[kept:]:
        span = (
            f"Bars {left_out[0]} to {left_out[-1]} were"
            if len(left_out) > 1
            else f"Bar {left_out[0]} was"
        )
        story.append(f"{span} left out{', coming after the last phrase end' * from_boundary}.")
    contents = render(longer, outputs, plain=plain, soundfont=soundfont)
    files.deliver(contents, [*longer.notices, *story])
    if as_json:
        result = {
            "from_measure": kept,
            "bars": bars,
            "seed": controls.seed,
            "notices": longer.notices,
        }
        files.print_json(result | {"outputs": [str(name) for name in contents]})
