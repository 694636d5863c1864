"""How well analyses agree with the labels of the DCML and When in Rome theorists."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np

from structure.analyze import analyze
from structure.evaluation.labelled import UNSEEN_CORPORA, WRONGLY_KEYED, Labelled, labelled_pieces
from structure.model.notes import TICKS
from structure.model.symbols import printed_chords
from xunpu.files import Row
from xunpu.formats.midi.reader import read_midi
from xunpu.formats.midi.writer import write_midi
from xunpu.performance import perform
from xunpu.reading import read
from xunpu.reporting.figures import Table, f_measure, matches
from xunpu.score import Score
from xunpu.score.analysis import Analysis
from xunpu.score.pitch import name_of

_EVENTS = (
    "boundary",
    "boundary ±1",
    "boundary via MIDI",
    "PAC",
    "HC",
    "section ±1",
    "section pairs",
)
_SHARES = ("key", "key, root and bass")
_UNSEEN = "unseen composers"
_Counts = Counter[tuple[str, str]]


def _tally(name: str, found: Iterable[int], wanted: Iterable[int], tolerance: int = 0) -> _Counts:
    found, wanted = sorted(found), sorted(wanted)
    return Counter(
        {
            (name, "hits"): matches(found, wanted, tolerance),
            (name, "found"): len(found),
            (name, "wanted"): len(wanted),
        }
    )


def compare(truth: Labelled, analysis: Analysis) -> _Counts:
    counts: _Counts = Counter()
    if truth.piece["phrase_style"] != "none":
        ours = [b.after for b in analysis.boundaries if b.after < len(truth.score.measures)]
        counts += _tally("boundary", ours, truth.ends) + _tally("boundary ±1", ours, truth.ends, 1)
    for kind in ("PAC", "HC") if int(truth.piece["n_cadences"]) else ():
        theirs = (int(row["measure"]) for row in truth.labels if row["cadence"].startswith(kind))
        counts += _tally(kind, (c.measure for c in analysis.cadences if c.type == kind), theirs)
    if truth.sections:
        starts = {int(row["measure"]) for row in truth.sections} - {1, 2}
        counts += _tally(
            "section ±1", (s.start for s in analysis.sections if s.start > 2), starts, 1
        )
        counts += _section_pairs(truth, analysis)
    return counts if truth.name in WRONGLY_KEYED else counts + _harmony(truth, analysis)


def _section_pairs(truth: Labelled, analysis: Analysis) -> _Counts:
    """Pairs of measures that belong to sections of one kind."""
    ours = [s.label.rstrip("'") for s in analysis.sections for _ in range(s.start, s.end + 1)]
    theirs = [""] * len(ours)
    for row in truth.sections:
        kind = re.sub(r"\(.*|'|#.*", "", row["label"].lower()).strip()
        kind = re.sub(r"^(exposition|recapitulation|first theme|theme|variation.*)$", "main", kind)
        theirs[int(row["measure"]) - 1 :] = [kind] * (len(ours) - int(row["measure"]) + 1)
    pairs = [
        (ours[a] == ours[b], theirs[a] == theirs[b]) for a, b in combinations(range(len(ours)), 2)
    ]
    found, wanted = np.array(pairs).T
    totals = {"hits": found & wanted, "found": found, "wanted": wanted}
    return Counter({("section pairs", name): int(same.sum()) for name, same in totals.items()})


def _harmony(truth: Labelled, analysis: Analysis) -> _Counts:
    """Agreement at every sixteenth; spelling counts."""
    starts = truth.score.starts()
    ours = [float(starts[chord.measure - 1] + chord.onset) for chord in analysis.harmony]
    labels = [row for row in truth.labels if row["chord"]]
    theirs = [float(starts[int(row["measure"]) - 1] + Fraction(row["onset"])) for row in labels]
    counts: _Counts = Counter()
    for time in np.arange(0, float(starts[-1]), 0.25).tolist():
        chord, index = (
            analysis.harmony[bisect_right(ours, time) - 1],
            bisect_right(theirs, time) - 1,
        )
        if index >= 0 and labels[index]["root"]:
            is_in_key = str(chord.key) == labels[index]["local_key"]
            is_chord = (chord.root, chord.bass) == (labels[index]["root"], labels[index]["bass"])
            counts["key", "hits"] += is_in_key
            counts["key, root and bass", "hits"] += is_in_key and is_chord
            counts["harmony", "wanted"] += 1
    return counts


def _through_midi(truth: Labelled) -> _Counts:
    """Repeats are not taken, so that a time in the MIDI file names one measure of the score."""
    straight = [replace(m, repeat_times=0, ending=(), directions=()) for m in truth.score.measures]
    heard = read_midi(
        write_midi(perform(replace(truth.score, measures=tuple(straight)), plain=True))
    )
    starts, heard_starts = truth.score.starts(), heard.starts()

    def first_onset(score: Score, at: list[Fraction]) -> Fraction:
        return next(
            start + min(n.onset for n in m.notes if not n.is_rest)
            for start, m in zip(at, score.measures, strict=False)
            if not m.is_silent
        )

    shift = first_onset(truth.score, starts) - first_onset(heard, heard_starts) + Fraction(1, 8)
    ours = {
        bisect_right(starts, heard_starts[b.after - 1] + shift) for b in analyze(heard).boundaries
    }
    return _tally("boundary via MIDI", (end for end in ours if end < len(straight)), truth.ends)


def figures(counts: _Counts) -> dict[str, float]:
    result = {
        name: f_measure(*(counts[name, side] for side in ("hits", "found", "wanted")))
        for name in _EVENTS
        if counts[name, "wanted"]
    }
    return result | {
        name: counts[name, "hits"] / max(counts["harmony", "wanted"], 1) for name in _SHARES
    }


def evaluate(data: Path, report: Callable[[str], None]) -> list[Table]:
    """On the test pieces of `data`/structure, and all pieces of the composers that training lacks.

    Only Mozart goes through MIDI as well.
    """
    corpora: dict[str, _Counts] = defaultdict(Counter, {"all": Counter(), _UNSEEN: Counter()})
    forecasts = []
    for truth in labelled_pieces(data, lambda piece: _is_test(piece) or _is_unseen(piece)):
        report(f"Analysing {truth.name}")
        analysis = analyze(truth.score)
        counts = compare(truth, analysis)
        if _is_unseen(truth.piece):
            corpora[_UNSEEN] += counts
        if not _is_test(truth.piece):
            continue
        corpora["all"] += counts
        corpora[truth.piece["corpus"]] += (
            counts + _through_midi(truth) if "mozart" in truth.name else counts
        )
        if truth.piece["phrase_style"] == "braces":
            ends = truth.ends
            forecasts += [
                (c, m in ends) for m, c in enumerate(analysis.phrase_end_probabilities[:-1], 1)
            ]
    chances, outcomes = np.array(forecasts).T
    bins = np.minimum(chances // 0.2, 4)
    calibration = {
        f"{0.2 * b:.1f} to {0.2 * b + 0.2:.1f}": {
            "bars": int(np.sum(bins == b)),
            "mean stated": float(chances[bins == b].mean()),
            "share that end a phrase": float(outcomes[bins == b].mean()),
        }
        for b in np.unique(bins)
    }
    return [
        Table("Corpus", {name: figures(counts) for name, counts in corpora.items()}),
        Table("Stated chance", calibration),
        *_lead_sheets(sorted(data.glob("leadsheets/test/*.mxl"))),
    ]


def _is_test(piece: Row) -> bool:
    return piece["split"] == "test"


def _is_unseen(piece: Row) -> bool:
    return piece["corpus"] in UNSEEN_CORPORA


def _lead_sheets(paths: list[Path]) -> list[Table]:
    """How often the analysis has a printed chord symbol's root, where that symbol stands."""
    agreements = []
    for score in map(read, paths):
        starts, harmony = score.starts(), analyze(score).harmony
        times = [starts[chord.measure - 1] + chord.onset for chord in harmony]
        agreements += [
            harmony[bisect_right(times, time + Fraction(1, TICKS)) - 1].root == name_of(symbol.root)
            for time, symbol in printed_chords(score)
            if symbol
        ]
    if not agreements:
        return []
    row = {"symbols": len(agreements), "same root": float(np.mean(agreements))}
    return [Table("Lead sheets", {str(len(paths)): row})]
