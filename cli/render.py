"""`xunpu render`."""

from cli import options


def run(
    path: options.ScoreFile,
    output: options.Outputs = None,
    meter: options.Meter = None,
    tempo: options.Tempo = None,
    key: options.KeyName = None,
    pickup: options.Pickup = None,
    plain: options.Plain = False,
    soundfont: options.SoundFont = None,
) -> None:
    """Convert, engrave or play a score. Without -o, NAME.pdf is written."""
    from cli import files
    from xunpu.formats.writing import render

    outputs = output or files.free_names(path.stem, [".pdf"])
    files.check_outputs(outputs, [path])
    score = files.load_score(path, files.hints_from(meter, tempo, key, pickup))
    files.deliver(render(score, outputs, plain=plain, soundfont=soundfont), score.notices)
