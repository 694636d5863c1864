"""On held-out pieces: likelihood, fidelity, controls, rewriting, other styles and latency."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

from continuation.controls import Controls
from continuation.evaluation.likelihood import surprise_at
from continuation.evaluation.listening import Trial, write_listening_test
from continuation.evaluation.metrics import measure_passage
from continuation.evaluation.originality import is_borrowed, training_runs
from continuation.evaluation.writing_around import writing_around
from continuation.writing.composing import generate_composition
from xunpu.corpora import piano_scores
from xunpu.errors import InputError
from xunpu.files import read_table
from xunpu.performance import perform
from xunpu.reading import read
from xunpu.reporting.figures import Table, means_of
from xunpu.score import Measure, Score
from xunpu.writing import render

_CUT, _BARS = 16, 8
_KEYBOARD = (
    "mozart",
    "beethoven",
    "chopin",
    "grieg",
    "tchaikovsky",
    "schumann_kinder",
    "cpe_bach",
    "bach_en_fr",
)
_OTHER_STYLES = ("scriabin", "pop909", "nottingham")
_SETTINGS: dict[str, dict[str, Any]] = {
    f"{control} {value}": {control: value}
    for control, values in {
        "similarity": ("low", "high"),
        "energy": ("down", "up"),
        "density": ("sparser", "denser"),
    }.items()
    for value in values
}


@dataclass(frozen=True)
class _Case:
    reference: Score
    composers: tuple[Measure, ...]

    def continued(self, **controls: Any) -> Score:
        return generate_composition(Controls(**controls), self.reference)

    def followed_by(self, bars: Iterable[Measure]) -> Score:
        """Bars of another piece may have more parts, whose notes go to the last."""
        signatures = self.reference.measures[-1].signatures
        fitted = (
            replace(
                bar,
                signatures=signatures,
                notes=tuple(replace(n, part=min(n.part, len(signatures) - 1)) for n in bar.notes),
                directions=tuple(d for d in bar.directions if d.part < len(signatures)),
            )
            for bar in bars
        )
        return replace(self.reference, measures=(*self.reference.measures, *fitted), source=None)


def _cases(files: Iterable[Path]) -> Iterator[_Case]:
    for file in files:
        try:
            score = read(file)
        except InputError:
            continue
        window = score.measures[_CUT - 1 : _CUT + _BARS]
        if len(window) > _BARS and all(
            m.length == m.metre.quarters and not m.is_silent for m in window
        ):
            straight = (
                replace(m, repeat_times=0, ending=()) for m in score.measures[: _CUT + _BARS]
            )
            measures = tuple(straight)
            yield _Case(replace(score, measures=measures[:_CUT]), measures[_CUT:])


def _measured(scores: Sequence[Score]) -> dict[str, float]:
    return means_of([measure_passage(s.measures[:_CUT], s.measures[_CUT:]) for s in scores])


def _join(score: Score) -> dict[str, float]:
    played = perform(score)
    at = played.timeline.starts[_CUT]
    before, after = (
        [s.velocity for s in played.notes if low <= s.onset < low + 8] for low in (at - 8, at)
    )
    return {"change of velocity": abs(fmean(after or [0]) - fmean(before or [0]))}


def _likelihood(scores: Sequence[Score]) -> dict[str, float]:
    surprises = [surprise_at(score, _CUT) for score in scores]
    struck = sum(surprise.struck for surprise in surprises)
    plans, notes = (
        sum(getattr(s, part) for s in surprises) / struck for part in ("plans", "notes")
    )
    return {"plans": plans, "notes": notes, "together": plans + notes}


def _latency(cases: Sequence[_Case], bars: int) -> dict[str, float]:
    times = []
    for case in cases:
        started = time.perf_counter()
        score = case.continued(bars=bars)
        composed = time.perf_counter()
        render(score, [Path("sound.wav")])
        times.append((composed - started, time.perf_counter() - started))
    return dict(
        zip(
            ("composing, seconds", "with audio"), map(median, zip(*times, strict=True)), strict=True
        )
    )


def evaluate(data: Path, work: Path, count: int, report: Callable[[str], None]) -> list[Table]:
    """On `count` test pieces, cut after 16 measures. Writes a listening test in `work`."""
    random = np.random.default_rng(0)
    rows = [
        r
        for r in read_table(data / "structure/pieces.tsv")
        if r["split"] == "test" and r["corpus"].startswith(_KEYBOARD)
    ]
    files = [
        data / f"structure/scores/{rows[i]['corpus']}/{rows[i]['piece']}.mxl"
        for i in random.permutation(len(rows))
    ]
    cases = list(islice(_cases(files), count))
    if len(cases) < 2:
        raise InputError(f"{data} holds fewer than two usable test pieces")
    report(f"Continuing {len(cases)} pieces")
    sources = {
        "Xunpu": [case.continued() for case in cases],
        "the composer": [case.followed_by(case.composers) for case in cases],
        "a random clip": [case.followed_by(cases[i - 1].composers) for i, case in enumerate(cases)],
        "the last bar repeated": [c.followed_by(c.reference.measures[-1:] * _BARS) for c in cases],
    }
    report("Trying the controls")
    few = cases[: max(2, count // 3)]
    steered = {"default": sources["Xunpu"][: len(few)]}
    steered |= {
        name: [case.continued(**controls) for case in few] for name, controls in _SETTINGS.items()
    }
    report("Trying other styles")
    others = [row for row in piano_scores(data, work) if row["split"] == "test"]
    styles = {
        style: [
            c.continued()
            for c in islice(
                _cases(Path(r["file"]) for r in others if r["archive"].startswith(style)),
                max(2, count // 6),
            )
        ]
        for style in _OTHER_STYLES
    }
    trials = [
        Trial(name, "", scores[i])
        for i in range(min(4, len(cases)))
        for name, scores in sources.items()
    ]
    trials += [
        Trial("Xunpu", name, scores[index % len(few)])
        for index, (name, scores) in enumerate(steered.items())
        if name in _SETTINGS
    ]
    report(f"Wrote a listening test: {write_listening_test(trials, _CUT, work / 'listening')}")
    known = training_runs(work / "continuation/pieces")
    borrowed = {
        name: {
            "share of passages": fmean(is_borrowed(s.measures[_CUT:], known) for s in scores)
            if known
            else "needs prepared training data"
        }
        for name, scores in sources.items()
    }
    shown = ("density ratio", "range", "motif reuse")
    return [
        Table("Nats a note", {"the composer's bars": _likelihood(sources["the composer"])}),
        Table("Fidelity", {name: _measured(scores) for name, scores in sources.items()}),
        Table(
            "Control",
            {
                name: {k: v for k, v in _measured(s).items() if k in shown}
                for name, s in steered.items()
            },
        ),
        Table("Join", {name: means_of(list(map(_join, s))) for name, s in sources.items()}),
        Table(
            "Other style", {style: _measured(scores) for style, scores in styles.items() if scores}
        ),
        writing_around(sources["the composer"]),
        Table("Eight chords of a training piece", borrowed),
        Table("New bars", {str(bars): _latency(cases[:5], bars) for bars in (4, 8, 16)}),
    ]
