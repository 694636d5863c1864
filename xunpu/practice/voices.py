"""One voice of a two-staff hymn, with what it shared with the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import zip_longest

from xunpu.notation.staves import voice_number
from xunpu.practice.lines import Line
from xunpu.score import Measure, Note


def sung_alone(measure: Measure, line: Line) -> Iterator[Note]:
    """A voice's notes, with the beams, marks and syllables that are written once for several."""
    own = [note for note in measure.notes if note.id in line.notes]
    worded = [note for note in measure.notes if note.lyric or note.verses]
    # The nearest words are its words: on notes of its own, on its staff, or anywhere.
    has_own_words = any(
        note in worded and note.id not in line.shared and _chord_of(note, measure) == [note]
        for note in own
    )
    worded = [note for note in worded if (note.part, note.staff) in line.staves] or worded
    for note in own:
        chord = _chord_of(note, measure)
        if chord[0].id not in line.notes:  # a file gives a chord's marks to its first note
            marks = tuple(dict.fromkeys((*chord[0].marks, *note.marks)))
            note = replace(note, id=f"{note.id}.alone", beams=chord[0].beams, marks=marks)
        together = _together(note, measure)
        if "fermata" not in note.marks and any("fermata" in other.marks for other in together):
            note = replace(note, marks=(*note.marks, "fermata"))
        givers = [other for other in chord if other in worded]
        if not has_own_words:
            givers += [other for other in worded if note.onset <= other.onset < note.end]
        if note.pitch and givers:
            note = _with_words_of(note, givers)
        yield replace(note, voice=voice_number(note.staff), stem="")


def _together(note: Note, measure: Measure) -> list[Note]:
    return [n for n in measure.notes if (n.onset, n.grace) == (note.onset, note.grace)]


def _chord_of(note: Note, measure: Measure) -> list[Note]:
    place = note.part, note.staff, note.voice
    return [n for n in _together(note, measure) if (n.part, n.staff, n.voice) == place]


def _with_words_of(note: Note, givers: Sequence[Note]) -> Note:
    """A long note takes every syllable that others sing meanwhile, so that no word is broken."""
    first = {giver.onset: giver for giver in reversed(givers)}
    sung = ((first[onset].lyric, *first[onset].verses) for onset in sorted(first))
    lyric, *verses = (reduce(_joined, verse) for verse in zip_longest(*sung, fillvalue=""))
    return replace(note, lyric=lyric, verses=tuple(verses))


def _joined(syllables: str, following: str) -> str:
    if not syllables or not following:
        return syllables or following
    is_one_word = syllables.endswith("-")
    return syllables.removesuffix("-") + " " * (not is_one_word) + following.removeprefix("-")
