"""`xunpu rewrite`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import BadParameter, Option

from cli import options, steering

if TYPE_CHECKING:
    from continuation import Controls
    from xunpu import Score


def run(
    path: options.ScoreFile,
    output: options.Outputs = None,
    bars: Annotated[
        str | None,
        Option("--range", metavar="A-B", help="These printed bars; with a hand or part, all."),
    ] = None,
    hand: Annotated[Literal["left", "right"] | None, Option(help="Only this hand.")] = None,
    part: Annotated[str | None, Option(help="Only this part, by name or number.")] = None,
    chords: steering.Chords = None,
    like: steering.Like = None,
    similarity: steering.Similarity = None,
    energy: steering.Energy = None,
    density: steering.Density = None,
    mood: steering.Mood = None,
    ending: steering.Ending = None,
    to_key: steering.ToKey = None,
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
    """Write some bars, or one hand or part of them, anew to fit what stays.

    Without -o, NAME-rewritten is written as MusicXML, PDF, MIDI and WAV.
    """
    from continuation import parse_prompt
    from xunpu import practice
    from xunpu.score.marks import closing_tempo

    request = parse_prompt(prompt)
    left_open = [name for name, option in (("range", bars), ("hand", hand)) if not option]
    bars, side = bars or request.bars, hand or request.hand
    if not (bars or side or part):
        raise BadParameter("say what to rewrite, with --range, --hand or --part")
    outputs = steering.Delivery.names(output, f"{path.stem}-rewritten", path, like)
    score = steering.load(path, meter, tempo, key, pickup)
    given = {
        "similarity": similarity, "energy": energy, "density": density, "mood": mood,
        "ending": ending, "key": key, "to_key": to_key, "chords": chords, "like": like,
        "seed": seed,
    }  # fmt: skip
    heeded = [*given, *left_open, "genre", "to_tempo", "form"]
    controls, said = steering.controls_from(
        given, prompt, closing_tempo(score.measures), heeded=heeded
    )
    number = practice.part_number(score, part) if part else None
    delivery = steering.Delivery(outputs, plain, soundfont, as_json, preview)
    deliver_rewritten(score, bars, side, number, controls, alternatives, delivery, said)


def deliver_rewritten(
    score: "Score",
    bars: str,
    hand: Any,
    part: int | None,
    controls: "Controls",
    count: int,
    delivery: steering.Delivery,
    said: list[str],
) -> None:
    from cli import places
    from continuation import rewrite

    measures = places.span(score, bars) if bars else places.every(score)
    takes = rewrite(controls, score, measures, hand or None, part, count)
    first, last = (score.measures[position - 1].number for position in (measures[0], measures[-1]))
    where = f"bars {first} to {last}" if len(measures) > 1 else f"bar {first}"
    whose = f"the {hand} hand of " if hand else f"part {part} of " if part else ""
    said.append(f"Rewrote {whose}{where}, with --seed {controls.seed}.")
    delivery.make(takes, controls.seed, said, from_measure=measures[0] - 1)
