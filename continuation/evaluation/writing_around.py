"""How near music that is written again comes to the composer's. Many answers are good, so even a
fine one stays far below 1."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from continuation.controls import Controls
from continuation.encoding.events import in_ticks
from continuation.encoding.labels import labels_of
from continuation.writing.rewriting import rewrite
from xunpu.notation.rhythm import GRID
from xunpu.reporting.figures import Table, f_measure, means_of
from xunpu.score import Note, Score, tones_of

_GAP = range(18, 20)  # indices of measures, with music on both sides
_ACCOMPANIED = range(16, 24)
_LEFT_STAFF = 2


def writing_around(scores: Sequence[Score]) -> Table:
    """Each task beside the naive answer, which plays the bars before once more."""
    rows = {}
    for task, measures, is_left_hand in (
        ("two bars", _GAP, False),
        ("the left hand of eight", _ACCOMPANIED, True),
    ):
        usable = [own for own in scores if not is_left_hand or own.parts[0].staves == _LEFT_STAFF]
        roots = [_roots(own, measures) for own in usable]
        for name, answer in ((task, _rewritten), (f"{task}, by repeating", _repeated)):
            figures = [
                _agreement(answer(own, measures, is_left_hand), own, heard, measures, is_left_hand)
                for own, heard in zip(usable, roots, strict=True)
            ]
            if figures:
                rows[name] = means_of(figures)
    return Table("Written again", rows)


def _is_written(note: Note, is_left_hand: bool) -> bool:
    return not is_left_hand or note.staff == _LEFT_STAFF


def _rewritten(score: Score, measures: range, is_left_hand: bool) -> Score:
    positions = range(measures.start + 1, measures.stop + 1)
    return rewrite(Controls(), score, positions, "left" if is_left_hand else None)[0].score


def _repeated(score: Score, measures: range, is_left_hand: bool) -> Score:
    result = list(score.measures)
    for index in measures:
        own, earlier = score.measures[index], score.measures[index - len(measures)]
        kept = (note for note in own.notes if not _is_written(note, is_left_hand))
        copied = (note for note in earlier.notes if _is_written(note, is_left_hand))
        result[index] = replace(own, notes=(*kept, *(n for n in copied if n.end <= own.length)))
    return replace(score, measures=tuple(result))


def _agreement(
    ours: Score, theirs: Score, their_roots: list[int | None], measures: range, is_left_hand: bool
) -> dict[str, float]:
    found, wanted = (
        {
            (index, note.onset, note.pitch.midi)
            for index in measures
            for note in score.measures[index].notes
            if note.pitch and _is_written(note, is_left_hand)
        }
        for score in (ours, theirs)
    )
    roots = zip(_roots(ours, measures), their_roots, strict=True)
    return {
        "same root": fmean(first == second for first, second in roots),
        "note F1": f_measure(len(found & wanted), len(found), len(wanted)),
    }


def _roots(score: Score, measures: range) -> list[int | None]:
    """At each quarter, as the analysis hears them."""
    chords, starts = labels_of(score, tones_of(score.measures)).chords, score.starts()
    roots = []
    for tick in range(in_ticks(starts[measures.start]), in_ticks(starts[measures.stop]), GRID):
        chord = next((own for time, own in reversed(chords) if time <= tick), None)
        roots.append(chord.root if chord else None)
    return roots
