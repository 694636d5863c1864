"""Correcting dynamics, words, chord symbols, lyrics and parts. An empty text takes one away."""

import re
from dataclasses import replace
from fractions import Fraction
from math import ceil

from xunpu.editing.places import (
    chord_of,
    directions_at,
    find_note,
    later_in_voice,
    next_onset,
    with_measures,
    with_note,
)
from xunpu.errors import OptionError
from xunpu.formats.musicxml.names import DYNAMICS
from xunpu.score import Chord, Direction, Measure, Note, Score
from xunpu.score.model import FASTEST_TEMPO, SLOWEST_TEMPO
from xunpu.score.repeats import jump_in

MOST_VERSES = 20
_BETWEEN_CHORDS = re.compile(r",(?![^(]*\))")  # a comma, but not that of C7(b9,#11)


def _said(score: Score, index: int, old: list[Direction], new: list[Direction]) -> Score:
    measure = score.measures[index]
    others = (direction for direction in measure.directions if direction not in old)
    return with_measures(score, {index: replace(measure, directions=(*others, *new))})


def set_direction(score: Score, note_id: str, kind: str, text: str) -> Score:
    """The "dynamic", "pedal", "words", "rehearsal" mark or "tempo" at a note, as in `Direction`.

    Words such as "D.C. al Fine" are obeyed in playing.
    """
    index, note = find_note(score, note_id)
    measure, text = score.measures[index], text.strip()
    if kind not in ("dynamic", "pedal", "words", "rehearsal", "tempo"):
        raise OptionError(f"a note has no {kind!r}")
    if text and kind == "dynamic" and text not in DYNAMICS:
        raise OptionError(f"{text!r} is not a dynamic: write it like p, mf or sfz")
    if text and kind == "pedal" and text not in ("start", "stop", "change"):
        raise OptionError("a pedal starts, stops or changes")
    if text and kind == "tempo" and not _is_a_tempo(text):
        raise OptionError("a tempo is a number of quarter notes a minute, such as 96")
    old = directions_at(measure, note, kind)
    if text and kind == "pedal":  # it may go down at a note and come up before the next
        old = [direction for direction in old if direction.onset == note.onset]
    onset = old[0].onset if old else note.onset
    staff = score.parts[note.part].staves if kind == "pedal" else note.staff
    place = (0, 1) if kind in ("tempo", "rehearsal") else (note.part, staff)
    new = [Direction(onset, kind, text, *place)] if text else []
    if kind == "words":
        meant = {jump_in(words.text) for words in old}
        old += [d for d in measure.directions if d.kind == "jump" and d.text in meant]
        if jump := jump_in(text):
            new.append(Direction(onset, "jump", jump, *place, printed=False))
    return _said(score, index, old, new)


def set_chord_symbol(score: Score, note_id: str, text: str) -> Score:
    """Such as "F#m7" or "N.C.", over a note. "C,G7" or ",G7" changes chord while it is held.

    As many chords as were there keep their places; otherwise they share the note's beats.
    """
    index, note = find_note(score, note_id)
    measure, names = score.measures[index], [name.strip() for name in _BETWEEN_CHORDS.split(text)]
    old = directions_at(measure, note, "chord")
    onsets = (
        [d.onset for d in old] if len(old) == len(names) else _shared(measure, note, len(names))
    )
    new = [
        Direction.of_chord(onset, _chord_named(name), note.part)
        for onset, name in zip(onsets, names, strict=True)
        if name
    ]
    return _said(score, index, old, new)


def _chord_named(name: str) -> Chord | None:
    return None if name.upper() in ("N.C.", "NC") else Chord.parse(name[0].upper() + name[1:])


def _shared(measure: Measure, note: Note, chords: int) -> list[Fraction]:
    """Where so many start over a note. Of an uneven share of its beats, the first have the more."""
    until = min(next_onset(measure, note, "chord"), measure.length)
    beats = [note.onset, *(beat for beat in measure.metre.beats if note.onset < beat < until)]
    if chords > len(beats):
        raise OptionError(f"this note is too short for {chords} chords: each needs a beat")
    return [beats[ceil(index * len(beats) / chords)] for index in range(chords)]


def syllable_of(note: Note, verse: int) -> str:
    """It ends in "-" if its word goes on. Verses count from 1."""
    if verse == 1:
        return note.lyric
    return note.verses[verse - 2].removeprefix("-") if verse - 2 < len(note.verses) else ""


def set_lyric(score: Score, note_id: str, text: str, verse: int = 1) -> Score:
    """The syllable under a note's chord, which ends in "-" if its word goes on."""
    index, note = find_note(score, note_id)
    text = text.strip().lstrip("-")
    if not 1 <= verse <= MOST_VERSES:
        raise OptionError(f"verses are numbered from 1 to {MOST_VERSES}")
    if note.is_rest and text:
        raise OptionError("a rest has no syllable")
    chord = chord_of(score, index, note)
    note = next((member for member in chord if member.lyric or any(member.verses)), chord[0])
    if verse == 1:
        return with_note(score, index, replace(note, lyric=text))
    # In a further verse, a syllable also says whether its word began before it.
    is_mid_word = _follows_hyphen(score, index, note, verse)
    score = with_note(score, index, _singing(note, verse, text, is_mid_word))
    for place, later in later_in_voice(score, index, note):
        if syllable := syllable_of(later, verse):
            goes_on = text.endswith("-") if text else is_mid_word
            return with_note(score, place, _singing(later, verse, syllable, goes_on))
    return score


def _follows_hyphen(score: Score, index: int, note: Note, verse: int) -> bool:
    sung = [
        ((place, other.onset), syllable)
        for place, measure in enumerate(score.measures[: index + 1])
        for other in measure.notes
        if (other.part, other.voice) == (note.part, note.voice)
        and (syllable := syllable_of(other, verse))
        and (place, other.onset) < (index, note.onset)
    ]
    return bool(sung) and max(sung)[1].endswith("-")


def _singing(note: Note, verse: int, syllable: str, is_mid_word: bool) -> Note:
    verses = [*note.verses, *[""] * (verse - 1 - len(note.verses))]
    verses[verse - 2] = syllable and "-" * is_mid_word + syllable
    while verses and not verses[-1]:
        verses.pop()
    return replace(note, verses=tuple(verses))


def set_part(score: Score, part: int, name: str | None = None, program: int | None = None) -> Score:
    """`part` counts from 1, and the General MIDI `program` from 0. What is None stays."""
    if not 1 <= part <= len(score.parts):
        raise OptionError(f"the score has no part {part}")
    if program is not None and not 0 <= program < 128:
        raise OptionError("there is no such instrument")
    old = score.parts[part - 1]
    new = replace(
        old,
        name=old.name if name is None else name.strip(),
        program=old.program if program is None else program,
    )
    return replace(score, parts=(*score.parts[: part - 1], new, *score.parts[part:]))


def _is_a_tempo(text: str) -> bool:
    return text.isdecimal() and SLOWEST_TEMPO <= int(text) <= FASTEST_TEMPO
