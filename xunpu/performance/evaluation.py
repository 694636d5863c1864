"""How like held-out pianists Xunpu plays, and how well it finds their beats."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from xunpu.corpora import performances
from xunpu.errors import InputError
from xunpu.performance.aligned import AlignedPerformance, read_match
from xunpu.performance.beats.tracking import find_pulse
from xunpu.performance.expression import predict_expression
from xunpu.reporting.figures import Table, f_measure, matches
from xunpu.score.hints import NO_HINTS

_BEAT_TOLERANCE = 0.07  # seconds


def beat_scores(recording: AlignedPerformance) -> dict[str, float]:
    pitches = np.array([tone.midi for tone in recording.timeline.tones])
    pulse = find_pulse(
        recording.onsets, recording.releases, pitches, recording.velocities, NO_HINTS
    )
    scores = {}
    for name, step, wanted in zip(
        ("beats", "downbeats"), (1, len(pulse.metre.beats)), recording.beat_times(), strict=True
    ):
        found = pulse.seconds[::step]
        found = found[
            (found > recording.onsets.min() - 0.1) & (found < recording.onsets.max() + 0.1)
        ]
        scores[name] = f_measure(matches(found, wanted, _BEAT_TOLERANCE), len(found), len(wanted))
    return scores


def evaluate(data: Path, work: Path, report: Callable[[str], None]) -> list[Table]:
    """Each figure is a mean over the test performances that keep one metre."""
    playing: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    beats = []
    for row in (row for row in performances(data, work) if row["split"] == "test"):
        try:
            recording = read_match(Path(row["file"]))
        except InputError as error:
            report(f"Skipped: {error}")
            continue
        ours = predict_expression(recording.timeline)
        guesses = {
            "velocity": ours.velocity,
            "delay, seconds": ours.delay,
            "log share held": np.log(ours.held),
            "pedal down": ours.pedal,
        }
        for (name, guess), truth in zip(guesses.items(), recording.expression().T, strict=True):
            correlation = np.corrcoef(guess, truth)[0, 1] if truth.std() else 0.0
            playing[name].append((correlation, np.abs(guess - truth).mean(), np.abs(truth).mean()))
        beats.append(beat_scores(recording))
    if not beats:
        raise InputError(f"{data} holds no test performance that keeps one metre")
    columns = ("correlation", "mean error", "mean error, deadpan")
    return [
        Table(
            "Of each note",
            {
                name: dict(zip(columns, np.mean(rows, 0).tolist(), strict=True))
                for name, rows in playing.items()
            },
        ),
        Table(
            f"Found in {len(beats)} performances",
            {name: {"F": float(np.mean([b[name] for b in beats]))} for name in beats[0]},
        ),
    ]
