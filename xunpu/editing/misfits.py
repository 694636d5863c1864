"""Bars that don't add up."""

from collections.abc import Sequence

from xunpu.editing.places import index_of
from xunpu.score import Measure, Note, Score
from xunpu.score.model import ROUNDING


def misfit(score: Score, measure: int) -> str:
    """Why a measure, counted from 1, does not add up; empty if it does."""
    index = index_of(score, measure)
    own = score.measures[index]
    is_short = own.length < own.metre.quarters and not _may_be_short(score, index)
    if is_short or own.length > own.metre.quarters:
        return own.metre.complaint(own.length)
    voices: dict[tuple[int, int], list[Note]] = {}
    for note in sorted(own.notes, key=lambda note: note.end):
        voices.setdefault((note.part, note.voice), []).append(note)
    for staff in {(note.part, note.staff) for note in own.notes}:
        ends = (voices[n.part, n.voice][-1].end for n in own.notes if (n.part, n.staff) == staff)
        if max(ends) < own.length:
            return "one staff ends before the bar does"
    for (_, number), voice in voices.items():
        if _breaks_off(voice, own):
            return f"voice {number} ends before the bar does"
    return ""


def _may_be_short(score: Score, index: int) -> bool:
    """An upbeat may be, and so may the bar that one completes, or that ends a section."""
    own, *following = score.measures[index : index + 2]
    is_completed = following and score.lead_in(index + 1) == own.length
    ends_section = own.repeat_times or own.barline or own.ending
    return bool(score.lead_in(index) or is_completed or ends_section)


def _breaks_off(voice: Sequence[Note], measure: Measure) -> bool:
    """A voice may be there for only a part of the bar, hand its line on, share a rest, or join
    another on its stems, as in a hymn."""
    last = voice[-1]
    is_throughout = any(not note.onset for note in voice) and last.end > measure.length / 2
    if not is_throughout or measure.length - last.end <= ROUNDING:
        return False
    part = [note for note in measure.notes if note.part == last.part]
    present = {note.voice for note in part if note.onset < last.end}
    going_on = [note for note in part if note.onset == last.end]
    is_handed_on = any(note.voice not in present for note in going_on)
    shares_rest = any(note.is_rest and note.staff == last.staff for note in going_on)
    staff = [note for note in part if note.staff == last.staff and not note.grace]
    ending = sum(note.end == last.end for note in staff)
    joins_a_chord = sum(note.onset == last.end for note in staff) >= ending
    return not (is_handed_on or shares_rest or joins_a_chord)
