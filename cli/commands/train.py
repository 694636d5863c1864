"""`xunpu train`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

# Model -> the package that trains it. Its weights lie beside the `training` package.
_TRAINERS = {
    "omr": "graphomr.training",
    "doubts": "graphomr.training.doubts",
    "cyrillic": "graphomr.training.cyrillic",
    "structure": "structure.training",
    "continuation": "continuation.training",
    "performance": "xunpu.performance.training",
    "beats": "xunpu.performance.beats.training",
    "playalong": "continuation.live.training",
    "singing": "structure.audio.training",
}


def require_torch() -> None:
    from importlib.util import find_spec

    from xunpu import XunpuError

    if not find_spec("torch") or not find_spec("onnx"):
        raise XunpuError("this needs the `train` extra: in the checkout, pip install '.[train]'")


def run(
    model: Annotated[
        Literal[
            "omr",
            "doubts",
            "cyrillic",
            "structure",
            "continuation",
            "performance",
            "beats",
            "playalong",
            "singing",
        ],
        Argument(help="The model to train."),
    ],
    data: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="The corpora; not needed once prepared."),
    ] = None,
    minutes: Annotated[
        float, Option(min=0, help="How long to train; 0 only prepares and exports.")
    ] = 60,
    work: Annotated[
        Path, Option(file_okay=False, help="Holds prepared data, checkpoints and results.")
    ] = Path("runs"),
    fresh: Annotated[
        bool, Option("--fresh", help="Start from nothing: not a checkpoint, nor shipped weights.")
    ] = False,
    fonts: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="Fonts, or SoundFonts for playalong."),
    ] = None,
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=N", help="For continuation, such as notes.batch=64."),
    ] = None,
) -> None:
    """Train a model. Run it again to go on from the last checkpoint."""
    from importlib import import_module
    from importlib.resources import files

    from cli.files import say
    from xunpu import OptionError

    require_torch()
    from xunpu.training.loop import Run

    trainer, folder = import_module(f"{_TRAINERS[model]}.train"), work / model
    if data:
        pattern = {"omr": "*.[ot]tf", "cyrillic": "*.[ot]tf", "playalong": "*.sf2"}.get(model)
        extras = [sorted(fonts.glob(pattern))] if fonts and pattern else []
        trainer.prepare(data, folder, say, *extras)
    if not any(folder.glob("*/*.npz")):
        raise OptionError(f"{folder} holds no prepared data: give --data")
    shipped = Path(str(files(_TRAINERS[model].partition(".training")[0]) / "weights"))
    sitting = Run(folder, minutes, say, shipped, fresh, settings=_settings(setting or [], model))
    sitting.result.mkdir(exist_ok=True)
    trainer.train(sitting)
    say(f"Wrote {sitting.result}. To use these weights, copy them to {shipped}")


def _settings(pairs: list[str], model: str) -> dict[str, int]:
    found = [pair.partition("=") for pair in pairs]
    if found and model != "continuation":
        raise BadParameter("only continuation has settings", param_hint="--set")
    if not all(value.isdecimal() for _, _, value in found):
        raise BadParameter("write it like notes.batch=64", param_hint="--set")
    return {name: int(value) for name, _, value in found}
