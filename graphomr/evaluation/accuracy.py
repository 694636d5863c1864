"""How well pages are read, against their transcriptions.

A note is right if its pitch, its onset in the bar and its duration all are. Parts and voices are
merged, and measures are paired in order, so that a lost barline costs only its own bars.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from statistics import median
from typing import NamedTuple

from graphomr.evaluation.marks import MarkCounts, count_marks, mark_figures
from graphomr.pairing import pair_in_order
from graphomr.recognition import Recognition, recognize
from xunpu.errors import InputError
from xunpu.reading import read
from xunpu.reporting.figures import Table, f_measure
from xunpu.score import Measure, Score


class SoundingNote(NamedTuple):
    midi: int
    onset: Fraction | None  # None for a grace note
    duration: Fraction


# Tried in this order on the notes that are left, each of which is explained once.
_MISTAKES: dict[str, Callable[[SoundingNote, SoundingNote], bool]] = {
    "accidental or key": lambda a, b: a[1:] == b[1:] and abs(a.midi - b.midi) == 1,
    "octave": lambda a, b: a[1:] == b[1:] and abs(a.midi - b.midi) == 12,
    "duration": lambda a, b: a[:2] == b[:2],
    "onset": lambda a, b: a[::2] == b[::2],
    "grace or not": lambda a, b: a.midi == b.midi and bool(a.duration) != bool(b.duration),
    "tuplet": lambda a, b: (
        a.midi == b.midi and (a.duration.denominator % 3 == 0) != (b.duration.denominator % 3 == 0)
    ),
    "onset and duration": lambda a, b: a.midi == b.midi,
    "line, space or clef": lambda a, b: a[1:] == b[1:],
}


def heard_in(measure: Measure) -> set[SoundingNote]:
    return {
        SoundingNote(note.pitch.midi, note.onset if note.duration else None, note.duration)
        for note in measure.notes
        if note.pitch and note.printed
    }


def _pitches(notes: set[SoundingNote]) -> Counter[int]:
    return Counter(note.midi for note in notes)


def paired_measures(
    found: list[set[SoundingNote]], truth: list[set[SoundingNote]]
) -> list[tuple[int, int]]:
    ours, theirs = (
        [Counter[object](bar) + _pitches(bar) for bar in side] for side in (found, truth)
    )
    return pair_in_order([[(a & b).total() + 0.01 for b in theirs] for a in ours])


def mistakes(found: set[SoundingNote], truth: set[SoundingNote]) -> Iterator[str]:
    extra, missed = (sorted(notes, key=str) for notes in (found - truth, truth - found))
    for name, explains in _MISTAKES.items():
        for wanted in missed[:]:
            if partner := next((note for note in extra if explains(note, wanted)), None):
                extra.remove(partner)
                missed.remove(wanted)
                yield name
    yield from ["missed note"] * len(missed) + ["extra note"] * len(extra)


def compare(
    result: Recognition, transcription: Score
) -> tuple[Counter[str], Counter[str], MarkCounts]:
    """The counts behind the figures, the mistakes by kind, and the marks."""
    found, truth = (list(map(heard_in, s.measures)) for s in (result.score, transcription))
    pairs, doubted = paired_measures(found, truth), {doubt.measure - 1 for doubt in result.doubts}
    right = {i for i, j in pairs if found[i] == truth[j]}
    counts = Counter(
        notes=sum(len(found[i] & truth[j]) for i, j in pairs),
        pitches=sum((_pitches(found[i]) & _pitches(truth[j])).total() for i, j in pairs),
        found=sum(map(len, found)),
        wanted=sum(map(len, truth)),
        bars=len(truth),
        right=len(right),
        wrong=len(found) - len(right),
        doubted=len(doubted),
        caught=len(doubted - right),
        pages=1,
        counted=int(len(found) == len(truth)),
    )
    kinds = Counter(kind for i, j in pairs for kind in mistakes(found[i], truth[j]))
    kinds["lost barline"] = counts["wanted"] - sum(len(truth[j]) for _, j in pairs)
    kinds["extra barline"] = counts["found"] - sum(len(found[i]) for i, _ in pairs)
    return counts, kinds, count_marks(result.score.measures, transcription.measures, pairs)


def figures(counts: Counter[str]) -> dict[str, float]:
    return {
        "pages": counts["pages"],
        "note F1": f_measure(counts["notes"], counts["found"], counts["wanted"]),
        "pitch F1": f_measure(counts["pitches"], counts["found"], counts["wanted"]),
        "bars right": counts["right"] / counts["bars"],
        "bar count right": counts["counted"] / counts["pages"],
        "doubt recall": counts["caught"] / max(counts["wrong"], 1),
        "doubt precision": counts["caught"] / max(counts["doubted"], 1),
    }


def evaluate(data: Path, report: Callable[[str], None]) -> list[Table]:
    """On the pages of `data`/omr/dev by edition, and those of `data`/omr/broad by kind."""
    tables, kinds, marks, seconds = [], Counter[str](), MarkCounts(), []
    for heading, folder in ("Edition", data / "omr/dev"), ("Kind", data / "omr/broad"):
        groups: dict[str, Counter[str]] = defaultdict(Counter)
        for image, transcription in _transcribed_pages(folder):
            report(f"Reading {image.name}")
            started = time.perf_counter()
            result = recognize(image)
            seconds.append(time.perf_counter() - started)
            counts, wrong, own_marks = compare(result, read(transcription))
            groups[image.name.split("-")[0]].update(counts)
            kinds.update(wrong)
            marks.update(own_marks)
        if groups:
            groups["all"] = sum(groups.values(), Counter())
            tables.append(Table(heading, {name: figures(own) for name, own in groups.items()}))
    if not tables:
        raise InputError(f"{data}/omr has no pages with transcriptions")
    return [
        *tables,
        Table("Mark", mark_figures(marks)),
        Table("Mistake", {kind: {"notes": count} for kind, count in kinds.most_common()}),
        Table("Time", {"median, model loaded": {"seconds a page": median(seconds)}}),
    ]


def _transcribed_pages(folder: Path) -> Iterator[tuple[Path, Path]]:
    for image in sorted([*folder.glob("*.png"), *folder.glob("*.jpg")]):
        if (transcription := image.with_suffix(".musicxml")).exists():
            yield image, transcription
