"""Taking notes out of some measures, and joining new ones to what stays."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from xunpu.notation.accidentals import with_accidentals
from xunpu.score import Measure, Note, Score, StaffId


def cleared(score: Score, measures: range, staves: Sequence[StaffId]) -> Score:
    def emptied(measure: Measure) -> Measure:
        notes = (note for note in measure.notes if (note.part, note.staff) not in staves)
        # A score's first clefs stay, since all that follows rests on them.
        is_first = measure is score.measures[0]
        clefs = (
            c
            for c in measure.clefs
            if (c.part, c.staff) not in staves or (is_first and not c.onset)
        )
        return replace(measure, notes=tuple(notes), clefs=tuple(clefs))

    kept = (emptied(m) if index in measures else m for index, m in enumerate(score.measures))
    return replace(score, measures=tuple(kept))


def stitched(new: Score, old: Score, measures: range, staves: Sequence[StaffId]) -> Score:
    """With the words and fermatas that the old notes had, the slurs that cross the edges,
    and the next measure's ties and clefs."""
    result = list(new.measures)
    for index in measures:
        for staff in staves:
            result[index] = with_words(result[index], staff, old.measures[index], staff)
    for staff in staves:
        _keep_slurs(result, old.measures[measures.start : measures.stop], measures, staff)
    if measures.stop < len(result):
        result[measures.stop] = _in_its_old_clefs(new, old, measures.stop)
        last, after = result[measures[-1]], result[measures.stop]
        held = {
            (n.part, n.staff, n.sounding.midi): n
            for n in after.notes
            if n.tie_stop and not n.onset and n.sounding
        }

        def tied_on(note: Note) -> Note:
            is_last = note.end == last.length and (note.part, note.staff) in staves
            goal = held.get((note.part, note.staff, note.sounding.midi)) if note.sounding else None
            if not (is_last and goal):
                return note
            accidental = note.accidental if note.pitch == goal.pitch else ""
            return replace(note, tie_start=True, pitch=goal.pitch, accidental=accidental)

        notes = with_accidentals([tied_on(note) for note in last.notes], last.signatures)
        pairs = zip(notes, last.notes, strict=True)
        own = (note if (note.part, note.staff) in staves else kept for note, kept in pairs)
        result[measures[-1]] = replace(last, notes=tuple(own))
    return replace(new, measures=tuple(result))


def _keep_slurs(new: list[Measure], old: Sequence[Measure], inside: range, staff: StaffId) -> None:
    """A slur that came into the old measures ends on the first new note, and one that left them
    starts on the last."""

    def struck(measure: Measure) -> list[Note]:
        notes = (n for n in measure.notes if (n.part, n.staff) == staff and n.pitch)
        return sorted(notes, key=lambda note: (note.onset, not note.grace))

    ends = [
        mark
        for measure in old
        for note in struck(measure)
        for mark in ("slur-stop", "slur-start")
        if mark in note.marks
    ]
    notes = [(index, note) for index in inside for note in struck(new[index])]
    for side, mark in (0, "slur-stop"), (-1, "slur-start"):
        if ends and notes and ends[side] == mark:
            index, end = notes[side]
            marked = (
                replace(n, marks=tuple(sorted({*n.marks, mark}))) if n.id == end.id else n
                for n in new[index].notes
            )
            new[index] = replace(new[index], notes=tuple(marked))


def _in_its_old_clefs(new: Score, old: Score, index: int) -> Measure:
    measure = new.measures[index]
    stated = {(clef.part, clef.staff) for clef in measure.clefs if not clef.onset}
    now, then = (
        {
            staff: replace(clef, onset=Fraction(0))
            for staff, clef in score.until(index).closing_clefs().items()
        }
        for score in (new, old)
    )
    restored = (clef for staff, clef in then.items() if now[staff] != clef and staff not in stated)
    return replace(measure, clefs=(*restored, *measure.clefs))


def with_words(measure: Measure, staff: StaffId, model: Measure, models_staff: StaffId) -> Measure:
    """With each syllable and fermata of the model's staff on this staff's note at that time."""
    sung = [
        note for note in model.notes if (note.part, note.staff) == models_staff and not note.grace
    ]
    words = {note.onset: (note.lyric, note.verses) for note in sung if note.lyric or note.verses}
    held = {note.onset for note in sung if "fermata" in note.marks}
    notes = []
    for note in measure.notes:
        if (note.part, note.staff) == staff and note.pitch and note.onset in {*words, *held}:
            marks = {*note.marks, *(["fermata"] * (note.onset in held))}
            held.discard(note.onset)
            lyric, verses = words.pop(note.onset, ("", ()))
            note = replace(note, lyric=lyric, verses=verses, marks=tuple(sorted(marks)))
        notes.append(note)
    return replace(measure, notes=tuple(notes))
