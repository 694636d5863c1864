"""`xunpu continue`."""

from typing import Annotated

from typer import BadParameter, Option

from cli import options, steering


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
    chords: steering.Chords = None,
    form: steering.Form = None,
    like: steering.Like = None,
    similarity: steering.Similarity = None,
    energy: steering.Energy = None,
    density: steering.Density = None,
    mood: steering.Mood = None,
    ending: steering.Ending = None,
    to_key: steering.ToKey = None,
    to_tempo: Annotated[float | None, Option(help="The new bars' quarters a minute.")] = None,
    prompt: steering.Prompt = "",
    alternatives: steering.Alternatives = 1,
    preview: steering.Preview = False,
    seed: steering.Seed = None,
    meter: options.Meter = None,
    tempo: options.Tempo = None,
    key: steering.OverridingKey = None,
    pickup: options.Pickup = None,
    plain: options.Plain = False,
    soundfont: options.SoundFont = None,
    as_json: options.Json = False,
) -> None:
    """Compose bars that go on from a score.

    Without -o, NAME-continued is written as MusicXML, PDF, MIDI and WAV.
    """
    from cli import places
    from cli.commands.rewrite import deliver_rewritten
    from continuation import generate_takes, parse_prompt, regenerate
    from continuation.writing.joining import (
        last_sounding,
        up_to_last_phrase_end,
        without_trailing_silence,
    )
    from xunpu.score.marks import closing_tempo

    if from_boundary + bool(from_bar) + (redo is not None) > 1 or (redo and (bars or seconds)):
        raise BadParameter(
            "give one of --from-boundary, --from-bar and --redo, and no length with --redo"
        )
    outputs = steering.Delivery.names(output, f"{path.stem}-continued", path, like)
    delivery = steering.Delivery(outputs, plain, soundfont, as_json, preview)
    whole = steering.load(path, meter, tempo, key, pickup)
    score = without_trailing_silence(whole)
    numbers = [measure.number for measure in score.measures]
    kept = places.position(score, from_bar) if from_bar else len(numbers) - (redo or 0)
    kept = len(up_to_last_phrase_end(score).measures) if from_boundary else kept
    prefix = without_trailing_silence(score.until(max(kept, 0)))
    given = {
        "bars": bars if redo is None else redo, "seconds": seconds, "similarity": similarity,
        "energy": energy, "density": density, "mood": mood, "ending": ending, "key": key,
        "to_key": to_key, "to_tempo": to_tempo, "chords": chords, "form": form, "like": like,
        "seed": seed, "reference": places.span(score, reference) if reference else None,
    }  # fmt: skip
    request = parse_prompt(prompt)
    # Options that say where to write, or how much, win over a prompt that says to rewrite.
    rewrites = request.says_to_rewrite and not any((from_boundary, from_bar, redo, bars, seconds))
    heeded = [*given, "genre", "range", "hand"] if rewrites else [*given, "genre"]
    controls, said = steering.controls_from(
        given, prompt, closing_tempo(prefix.measures), heeded=heeded
    )
    if rewrites and (request.bars or request.hand):
        deliver_rewritten(
            whole, request.bars, request.hand, None, controls, alternatives, delivery, said
        )
        return
    if redo:
        takes = regenerate(controls, score, alternatives)
    else:
        takes = generate_takes(controls, prefix, alternatives)
    last = kept if redo else last_sounding(prefix)
    count, bar = takes[0].bars, numbers[last - 1]
    said.append(f"Wrote {count} new bars after bar {bar}, with --seed {controls.seed}.")
    if (left_out := numbers[len(prefix.measures) :]) and not redo:
        span = (
            f"Bars {left_out[0]} to {left_out[-1]} were"
            if left_out[1:]
            else f"Bar {left_out[0]} was"
        )
        said.append(f"{span} left out{', coming after the last phrase end' * from_boundary}.")
    delivery.make(takes, controls.seed, said, from_measure=last)
