"""`xunpu continue`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import BadParameter, Option

from cli import options, steering

if TYPE_CHECKING:
    from continuation import Take

_BARS_OF_PREVIEW = 4


def run(
    path: options.ScoreFile,
    output: options.Outputs = None,
    from_boundary: Annotated[
        bool, Option("--from-boundary", help="Go on from the last phrase end.")
    ] = False,
    from_bar: Annotated[
        str | None, Option(metavar="N", help="Keep up to this printed bar, and go on.")
    ] = None,
    redo: Annotated[
        int | None, Option(metavar="N", help="Write the last N bars anew, and add none.")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="A-B", help="Take the manner of these bars alone.")
    ] = None,
    bars: steering.Bars = None,
    seconds: steering.Seconds = None,
    similarity: Annotated[
        Literal["low", "medium", "high"] | None, Option(help="To the reference.")
    ] = None,
    energy: steering.Energy = None,
    density: steering.Density = None,
    mood: steering.Mood = None,
    ending: steering.Ending = None,
    to_key: Annotated[str | None, Option(help="Modulate to this key, such as Eb or f#.")] = None,
    to_tempo: Annotated[float | None, Option(help="The new bars' quarters a minute.")] = None,
    prompt: steering.Prompt = "",
    alternatives: steering.Alternatives = 1,
    preview: Annotated[
        bool, Option("--preview", help="Start the sound four bars before the join.")
    ] = False,
    seed: steering.Seed = None,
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
    from dataclasses import asdict

    from cli import files, places
    from continuation import generate_takes, regenerate
    from continuation.writing.joining import without_trailing_silence
    from structure import analyze, last_boundary
    from xunpu import Key
    from xunpu.formats.writing import SOUND_SUFFIXES, render
    from xunpu.score.excerpts import played_from
    from xunpu.score.marks import closing_tempo

    if from_boundary + bool(from_bar) + (redo is not None) > 1 or (redo and bars):
        raise BadParameter(
            "give one of --from-boundary, --from-bar and --redo, and no --bars with --redo"
        )
    outputs = output or files.free_names(f"{path.stem}-continued", steering.DEFAULT_SUFFIXES)
    files.check_outputs(outputs, [path])
    score = without_trailing_silence(
        files.load_score(path, files.hints_from(meter, tempo, key, pickup))
    )
    numbers = [measure.number for measure in score.measures]
    kept = places.position(score, from_bar) if from_bar else len(numbers) - (redo or 0)
    kept = last_boundary(score, analyze(score)).after if from_boundary else kept
    prefix = without_trailing_silence(score.until(max(kept, 0)))
    given: dict[str, object] = {
        "bars": bars if redo is None else redo,
        "seconds": seconds,
        "similarity": similarity,
        "energy": energy,
    }
    given |= {
        "density": density,
        "mood": mood,
        "ending": ending,
        "to_tempo": to_tempo,
        "seed": seed,
    }
    chosen = {
        "to_key": Key.parse(to_key) if to_key else None,
        "reference": places.span(score, reference) if reference else None,
    }
    controls, said = steering.controls_from(given | chosen, prompt, closing_tempo(prefix.measures))
    takes = (
        regenerate(controls, score, alternatives)
        if redo
        else generate_takes(controls, prefix, alternatives)
    )
    kept = len(prefix.measures)

    def render_take(take: "Take", paths: Sequence[Path]) -> dict[Path, bytes]:
        short = [name for name in paths if preview and name.suffix.lower() in SOUND_SUFFIXES]
        contents = render(
            take.score,
            [name for name in paths if name not in short],
            plain=plain,
            soundfont=soundfont,
        )
        ending = played_from(take.score, max(0, kept - _BARS_OF_PREVIEW))
        return contents | render(ending, short, plain=plain, soundfont=soundfont)

    contents, best = steering.rendered(takes, outputs, render_take), takes[0]
    said.append(
        f"Wrote {best.bars} new bars after bar {numbers[kept - 1]}, with --seed {controls.seed}."
    )
    if (left_out := numbers[kept:]) and not redo:
        span = (
            f"Bars {left_out[0]} to {left_out[-1]} were"
            if left_out[1:]
            else f"Bar {left_out[0]} was"
        )
        said.append(f"{span} left out{', coming after the last phrase end' * from_boundary}.")
    files.deliver(contents, [*best.score.notices, *said, *_motif_lines(best)])
    if as_json:
        result = {
            "from_measure": kept,
            "bars": best.bars,
            "seed": controls.seed,
            "notices": best.score.notices,
        }
        files.print_json(
            result | {"motifs": list(map(asdict, best.motifs)), "outputs": list(map(str, contents))}
        )


def _motif_lines(take: "Take") -> Iterator[str]:
    numbers = ["", *(measure.number for measure in take.score.measures)]
    for source in dict.fromkeys(use.source for use in take.motifs):
        bars = ", ".join(
            f"{numbers[u.measure]} ({u.how})" for u in take.motifs if u.source == source
        )
        yield f"The motif of bar {numbers[source]} returns in bar {bars}."
