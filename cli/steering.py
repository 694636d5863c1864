"""What the commands that write new music share: the options that steer it, and its delivery."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import BadParameter, Option

if TYPE_CHECKING:
    from continuation import Controls, Take
    from xunpu import Score
    from xunpu.files import Content

Bars = Annotated[int | None, Option(help="How many bars to write.  [default: 8]")]
Seconds = Annotated[float | None, Option(help="The length in seconds, in place of --bars.")]
Similarity = Annotated[Literal["low", "medium", "high"] | None, Option(help="To the reference.")]
Energy = Annotated[Literal["down", "same", "up"] | None, Option(help="Motion, range and level.")]
Density = Annotated[Literal["sparser", "same", "denser"] | None, Option(help="Notes to the bar.")]
Mood = Annotated[
    Literal["same", "happy", "tense", "sad", "calm"] | None,
    Option(help="Sets the mode and energy."),
]
Ending = Annotated[
    Literal["closed", "open"] | None, Option(help="On the tonic, as by default, or the dominant.")
]
OverridingKey = Annotated[
    str | None, Option(help="The score's key, such as Eb, f# or 'E dorian', whatever it says.")
]
ToKey = Annotated[str | None, Option(help="Modulate to this key, such as Eb or f#.")]
Chords = Annotated[str | None, Option(help='To follow and print, such as "C | Am | F G".')]
Form = Annotated[str | None, Option(help="Such as AABA or ABACA.")]
Like = Annotated[
    Path | None,
    Option(metavar="SCORE", readable=False, help="Take the accompaniment's pattern from this."),
]
Prompt = Annotated[
    str, Option(help='In English, such as "calmer and sparser". Options win over it.')
]
Alternatives = Annotated[int, Option(help="Write so many: NAME, NAME-b, NAME-c, ...")]
Preview = Annotated[
    bool, Option("--preview", help="Start the sound four bars before the new ones.")
]
Seed = Annotated[
    int | None, Option(help="The same seed gives the same music; by default it is new.")
]

DEFAULT_SUFFIXES = (".musicxml", ".pdf", ".mid", ".wav")
_BARS_OF_PREVIEW = 4


def load(
    path: Path, meter: str | None, tempo: float | None, key: str | None, pickup: float | None
) -> "Score":
    """The key is a hint for reading a MIDI file or a page; the controls carry it for the rest."""
    from cli import sources
    from continuation.writing.reading import load_models

    load_models()
    hints = sources.hints_from(meter, tempo, key if sources.takes_hints(path) else None, pickup)
    return sources.load_score(path, hints)


def controls_from(
    options: dict[str, Any],
    prompt: str,
    tempo: float,
    as_options: bool = True,
    heeded: Collection[str] | None = None,
) -> tuple["Controls", list[str]]:
    """The controls, and what to tell the user of the prompt. `tempo` is the one in force.

    Among `options`, keys may be names, and `like` a path. What was understood is told
    `as_options` of the command line, or else in words. Of the prompt, only what is
    named in `heeded` is used, if that is given.
    """
    import secrets

    import xunpu
    from continuation import Controls, parse_prompt

    given = {name: value for name, value in options.items() if value is not None}
    if {"bars", "seconds"} <= given.keys():
        raise BadParameter("give the length in bars or in seconds, not both")
    for name, value in given.items():
        if name in ("key", "to_key") and isinstance(value, str):
            given[name] = xunpu.Key.parse(value)
        elif name in ("form", "like"):
            given[name] = value.upper() if name == "form" else load(value, None, None, None, None)
    request = parse_prompt(prompt)
    asked = {"to_tempo": round(tempo * request.pace)} if request.pace != 1 else {}
    overruled = {*given, *(("bars", "seconds") if {"bars", "seconds"} & given.keys() else ())}
    asked = {name: v for name, v in (asked | request.controls).items() if name not in overruled}
    where = {"range": request.bars, "hand": request.hand, "style": request.style}
    found = {name: value for name, value in (asked | where).items() if value}
    used = {name: value for name, value in found.items() if heeded is None or name in heeded}
    unused = {name: value for name, value in found.items() if name not in used}
    asked = {name: value for name, value in asked.items() if name not in unused}
    said = [f"From the prompt: {_listed(used, as_options) or 'nothing'}."] * bool(prompt)
    said += [f"Not used here: {_listed(unused, as_options=False)}."] * bool(unused)
    said += [f"Not understood: {', '.join(request.unknown)}."] * bool(request.unknown)
    return Controls(**{"seed": secrets.randbelow(100_000), **asked, **given}), said


def _listed(settings: dict[str, Any], as_options: bool) -> str:
    if as_options:
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())


@dataclass(frozen=True)
class Delivery:
    outputs: Sequence[Path]
    plain: bool
    soundfont: Path | None
    as_json: bool
    preview: bool = False

    @staticmethod
    def names(output: list[Path] | None, stem: str, *inputs: Path | None) -> list[Path]:
        """The outputs, checked before any work is done."""
        from cli import files

        outputs = output or files.free_names(stem, DEFAULT_SUFFIXES)
        files.check_outputs(outputs, list(filter(None, inputs)))
        return outputs

    def make(self, takes: Sequence["Take"], seed: int, said: list[str], **result: Any) -> None:
        """Write the first take under the names asked for, and the others beside it."""
        from dataclasses import asdict

        from cli import files

        best, first_new = takes[0], result.get("from_measure", 0)
        contents = self._rendered(best.score, self.outputs, first_new)
        for letter, take in zip("bcdefghijkl", takes[1:], strict=False):
            names = [
                files.free_names(f"{p.stem}-{letter}", [p.suffix], p.parent)[0]
                for p in self.outputs
            ]
            contents |= self._rendered(take.score, names, first_new)
        files.deliver(contents, [*best.score.notices, *said, *_motif_lines(best)])
        if self.as_json:
            result |= {"bars": best.bars, "seed": seed, "notices": best.score.notices}
            result |= {
                "motifs": list(map(asdict, best.motifs)),
                "outputs": list(map(str, contents)),
            }
            files.print_json(result)

    def _rendered(
        self, score: "Score", paths: Sequence[Path], first_new: int
    ) -> dict[Path, "Content"]:
        from cli.files import say
        from xunpu.score.excerpts import played_from
        from xunpu.writing import SOUND_SUFFIXES, contents_of

        short = [path for path in paths if self.preview and path.suffix.lower() in SOUND_SUFFIXES]
        whole = [path for path in paths if path not in short]
        contents = contents_of(score, whole, plain=self.plain, soundfont=self.soundfont, notify=say)
        if short:
            ending = played_from(score, max(0, first_new - _BARS_OF_PREVIEW))
            contents |= contents_of(ending, short, plain=self.plain, soundfont=self.soundfont)
        return contents


def _motif_lines(take: "Take") -> Iterator[str]:
    numbers = ["", *(measure.number for measure in take.score.measures)]
    for source in dict.fromkeys(use.source for use in take.motifs):
        bars = ", ".join(
            f"{numbers[u.measure]} ({u.how})" for u in take.motifs if u.source == source
        )
        yield f"The motif of bar {numbers[source]} returns in bar {bars}."
