"""The options that steer new music, which `continue` and `compose` share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import BadParameter, Option

if TYPE_CHECKING:
    from continuation import Controls, Take

Bars = Annotated[int | None, Option(help="How many bars to write.  [default: 8]")]
Seconds = Annotated[float | None, Option(help="The length in seconds, in place of --bars.")]
Energy = Annotated[Literal["down", "same", "up"] | None, Option(help="Motion, range and level.")]
Density = Annotated[Literal["sparser", "same", "denser"] | None, Option(help="Notes to the bar.")]
Mood = Annotated[
    Literal["same", "happy", "tense", "sad", "calm"] | None,
    Option(help="Sets the mode and energy."),
]
Ending = Annotated[
    Literal["closed", "open"] | None, Option(help="On the tonic, as by default, or the dominant.")
]
Prompt = Annotated[
    str, Option(help='In English, such as "calmer and sparser". Options win over it.')
]
Alternatives = Annotated[int, Option(help="Write so many: NAME, NAME-b, NAME-c, ...")]
Seed = Annotated[
    int | None, Option(help="The same seed gives the same music; by default it is new.")
]

DEFAULT_SUFFIXES = (".musicxml", ".pdf", ".mid", ".wav")


def controls_from(
    options: dict[str, Any], prompt: str, tempo: float
) -> tuple["Controls", list[str]]:
    """The controls, and what to tell the user of the prompt. `tempo` is the one in force."""
    import secrets

    from continuation import Controls, parse_prompt

    given = {name: value for name, value in options.items() if value is not None}
    if {"bars", "seconds"} <= given.keys():
        raise BadParameter("give the length in bars or in seconds, not both")
    request = parse_prompt(prompt)
    asked = (
        {"to_tempo": round(tempo * request.pace)} if request.pace != 1 else {}
    ) | request.controls
    overruled = {*given, *(("bars", "seconds") if {"bars", "seconds"} & given.keys() else ())}
    asked = {name: value for name, value in asked.items() if name not in overruled}
    understood = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in asked.items())
    said = [f"From the prompt: {understood or 'nothing'}."] * bool(prompt)
    said += [f"Not understood: {', '.join(request.unknown)}."] * bool(request.unknown)
    return Controls(**{"seed": secrets.randbelow(100_000), **asked, **given}), said


def rendered(
    takes: Sequence["Take"],
    outputs: Sequence[Path],
    render: Callable[["Take", Sequence[Path]], dict[Path, bytes]],
) -> dict[Path, bytes]:
    """The first take under the names asked for, and the others beside it, replacing no file."""
    from cli.files import free_names

    contents = render(takes[0], outputs)
    for letter, take in zip("bcdefghijkl", takes[1:], strict=False):
        contents |= render(
            take, [free_names(f"{p.stem}-{letter}", [p.suffix], p.parent)[0] for p in outputs]
        )
    return contents
