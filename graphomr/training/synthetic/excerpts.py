"""Music for one page: some bars of some parts, with more of the signs than encodings have."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import TypeVar

from graphomr.symbols import FAMILIES
from graphomr.training.synthetic.chance import Random, habit, one_of
from graphomr.training.synthetic.lettering import syllable
from xunpu.score import Clef, Direction, Measure, Note, Score
from xunpu.score.excerpts import excerpt

_Placed = TypeVar("_Placed", Note, Direction, Clef)

_MOST_STAVES = 6  # that fit a page
_PAGEFUL = 520  # notes, of which a staff's bar takes the room of at least `_ROOM_OF_A_BAR`
_ROOM_OF_A_BAR = 6
_MARKS = (
    *("staccato", "staccato", "staccatissimo", "staccatissimo", "accent", "accent", "tenuto"),
    *("strong-accent", "trill-mark", "fermata", "turn", "mordent", "inverted-mordent"),
    *("arpeggiate", "tremolo-1", "tremolo-2", "tremolo-3"),
)
_DYNAMICS = (*FAMILIES["dynamic"], "p", "p", "f", "f", "pp", "mf", "sf")
# Shares of the pages; the last two of those whose music has words, and of the others.
_FROM_THE_MIDDLE, _WITHOUT_OCTAVE_LINES = 0.75, 0.3
_ONE_OF_MANY_PARTS, _ONE_OF_FEW_PARTS = 0.45, 0.08
_MORE_VERSES, _INVENTED_VERSES = 0.4, 0.08
_LETTERS_NOT_HAIRPINS = 0.65
_SUNG, _HYPHENATED = 0.8, 0.4  # shares of the notes, and of the syllables


def music_for_a_page(score: Score, random: Random) -> Score:
    parts = _some_parts(score, random)
    first = int(random.integers(max(len(score.measures) - 8, 1))) * (
        random.random() < _FROM_THE_MIDDLE
    )
    music = _only(excerpt(score, first), parts)
    least = _ROOM_OF_A_BAR * sum(part.staves for part in music.parts)
    filled = accumulate(max(len(measure.notes), least) for measure in music.measures)
    measures = music.measures[: 1 + sum(room < _PAGEFUL for room in filled)]
    for change in _with_ties, _with_marks, _with_dynamics, _with_verses:
        measures = change(measures, random)
    if random.random() < _WITHOUT_OCTAVE_LINES:  # which leaves their notes on far ledger lines
        measures = tuple(
            replace(m, directions=tuple(d for d in m.directions if d.kind != "octave"))
            for m in measures
        )
    return replace(music, measures=measures)


def _some_parts(score: Score, random: Random) -> range:
    """Of an ensemble: one player's, or a few neighbours'."""
    count = len(score.parts)
    if count > 1 and random.random() < (
        _ONE_OF_MANY_PARTS if count > _MOST_STAVES else _ONE_OF_FEW_PARTS
    ):
        wanted = 1
    else:
        wanted = count if count <= _MOST_STAVES else int(random.integers(3, _MOST_STAVES + 1))
    first = int(random.integers(count - wanted + 1))
    return range(first, first + wanted)


def _only(score: Score, parts: range) -> Score:
    def own(placed: Sequence[_Placed]) -> tuple[_Placed, ...]:
        return tuple(replace(p, part=p.part - parts.start) for p in placed if p.part in parts)

    def kept(measure: Measure) -> Measure:
        return replace(
            measure,
            signatures=measure.signatures[parts.start : parts.stop],
            notes=own(measure.notes),
            directions=own(measure.directions),
            clefs=own(measure.clefs),
        )

    measures = tuple(map(kept, score.measures[: _PAGEFUL // _ROOM_OF_A_BAR]))
    return replace(score, parts=score.parts[parts.start : parts.stop], measures=measures)


def _changed(measures: Sequence[Measure], notes: dict[str, Note]) -> tuple[Measure, ...]:
    return tuple(replace(m, notes=tuple(notes.get(n.id, n) for n in m.notes)) for m in measures)


def _sounded(measures: Sequence[Measure]) -> list[tuple[Fraction, Note]]:
    """Each full-sized note, with its time."""
    starts = accumulate((measure.length for measure in measures), initial=Fraction(0))
    return [
        (start + note.onset, note)
        for start, measure in zip(starts, measures, strict=False)
        for note in measure.notes
        if note.pitch and not note.grace
    ]


def _with_ties(measures: Sequence[Measure], random: Random) -> tuple[Measure, ...]:
    share = habit(random, share_of_pages=0.35, most=0.5)
    sounded, changed = _sounded(measures), dict[str, Note]()
    ending = {(time + n.duration, n.part, n.voice, n.pitch): n for time, n in sounded}
    is_tied_at = {time: random.random() < share for time, _ in sounded}
    for time, note in sounded:
        if is_tied_at[time] and (before := ending.get((time, note.part, note.voice, note.pitch))):
            changed[before.id] = replace(changed.get(before.id, before), tie_start=True)
            changed[note.id] = replace(changed.get(note.id, note), tie_stop=True)
    return _changed(measures, changed)


def _with_marks(measures: Sequence[Measure], random: Random) -> tuple[Measure, ...]:
    share = habit(random, share_of_pages=0.55, most=0.3)
    marks = [one_of(_MARKS, random) for _ in range(3)]
    chords = {(time, note.part, note.voice): note for time, note in _sounded(measures)[::-1]}
    changed = {}
    for note in chords.values():
        mark = one_of(marks, random)
        is_possible = not (mark.startswith("tremolo") and note.beams)
        if random.random() < share and is_possible and not set(note.marks) & set(_MARKS):
            changed[note.id] = replace(note, marks=(*note.marks, mark))
    return _changed(measures, changed)


def _with_dynamics(measures: Sequence[Measure], random: Random) -> tuple[Measure, ...]:
    share = habit(random, share_of_pages=0.5, most=0.7)

    def marked(measure: Measure) -> Measure:
        if not measure.notes or random.random() > share:
            return measure
        note = one_of(measure.notes, random)
        if random.random() < _LETTERS_NOT_HAIRPINS:
            added = [(note.onset, "dynamic", one_of(_DYNAMICS, random))]
        else:
            wedge = one_of(("crescendo", "diminuendo"), random)
            added = [(note.onset / 2, "wedge", wedge), (measure.length, "wedge", "stop")]
        directions = (Direction(*each, note.part, note.staff) for each in added)
        return replace(measure, directions=(*measure.directions, *directions))

    return tuple(map(marked, measures))


def _with_verses(measures: Sequence[Measure], random: Random) -> tuple[Measure, ...]:
    """Under the top staff, where they stand between a hymn's two."""
    sounded = _sounded(measures)
    has_words = any(note.lyric for _, note in sounded)
    if random.random() > (_MORE_VERSES if has_words else _INVENTED_VERSES):
        return tuple(measures)
    count = int(random.integers(4))
    sung = {time: n for time, n in sounded if (n.part, n.staff, n.voice) == (0, 1, 1)}
    changed = {
        note.id: replace(
            note,
            lyric=note.lyric or syllable(random) + "-" * (random.random() < _HYPHENATED),
            verses=tuple(syllable(random) for _ in range(count)),
        )
        for note in sung.values()
        if note.lyric or (note.duration >= Fraction(1, 2) and random.random() < _SUNG)
    }
    return _changed(measures, changed)
