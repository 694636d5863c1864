"""Some bars, some parts, one hand or one voice of a score."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from fractions import Fraction

from xunpu.errors import OptionError
from xunpu.formats.instruments import VOICE
from xunpu.formats.musicxml import read_musicxml, write_musicxml
from xunpu.formats.musicxml.extracting import cut
from xunpu.formats.musicxml.long_rests import with_rests_gathered
from xunpu.formats.musicxml.staves import with_staves
from xunpu.notation.chord_symbols import with_symbols_spread
from xunpu.notation.staves import voice_number
from xunpu.practice.lines import Line, hand, line_named
from xunpu.practice.voices import sung_alone
from xunpu.score import Clef, Direction, Measure, Note, Score
from xunpu.score.keyboards import paired_hands
from xunpu.score.marks import closing_tempo, manners_in_force, tempo_changes

_FOR_EVERYONE = ("tempo", "jump", "swing", "rehearsal")
_OF_PACE = re.compile(r"\b(rit|rall|accel|string|allarg|tempo\b|mosso|g\. ?p\b)", re.IGNORECASE)


def from_document(score: Score, document: bytes) -> Score:
    """With what the score holds beside its MusicXML."""
    return replace(read_musicxml(document), notices=score.notices, attachments=score.attachments)


def extract(
    score: Score, measures: range | None = None, parts: Sequence[int] | None = None
) -> Score:
    """Some measures and parts, both counted from 1, with the tempo and chord then in force.

    Raises `OptionError` if the score lacks the first of the measures, or any of the parts.
    """
    count = len(score.measures)
    measures = range(1, count + 1) if measures is None else measures
    if not measures or measures.step != 1 or not 1 <= measures.start <= count:
        raise OptionError(f"{measures} is no run of the score's measures, which are 1 to {count}")
    kept = sorted({number - 1 for number in parts or range(1, len(score.parts) + 1)})
    if kept[0] < 0 or kept[-1] >= len(score.parts):
        raise OptionError(f"the score's parts are numbered from 1 to {len(score.parts)}")
    first, last = measures.start - 1, measures.stop - 1
    before, (opening, *after) = score.measures[:first], score.measures[first:]
    carried = [
        *_tempo_held_into(opening, before, kept[0]),
        *manners_in_force(before),
        *_chord_held_into(opening, before),
    ]
    opening = replace(opening, directions=(*carried, *opening.directions))

    def is_common(direction: Direction) -> bool:
        """Tempos, jumps and rehearsal marks are often written in the top part alone."""
        if direction.kind != "words":
            return direction.kind in _FOR_EVERYONE
        names_tempo = tempo_changes(replace(opening, directions=(direction,)))
        return bool(names_tempo or _OF_PACE.search(direction.text))

    document = write_musicxml(replace(score, measures=(*before, opening, *after)))
    return from_document(score, cut(document, range(first, last), kept, is_common))


def _tempo_held_into(measure: Measure, before: Sequence[Measure], part: int) -> list[Direction]:
    changes = dict(tempo_changes(measure))
    if not before or 0 in changes:
        return []
    # A tempo in numbers overrules the words in its bar, so theirs is put in numbers too.
    in_numbers = {d.onset for d in measure.directions if d.kind == "tempo"}
    return [
        Direction(onset, "tempo", f"{tempo:g}", part, printed=False)
        for onset, tempo in ({Fraction(0): closing_tempo(before)} | changes).items()
        if onset not in in_numbers
    ]


def _chord_held_into(measure: Measure, before: Sequence[Measure]) -> list[Direction]:
    if any(d.kind == "chord" and d.onset <= 0 for d in measure.directions):
        return []
    for earlier in reversed(before):
        if symbols := [d for d in with_symbols_spread(earlier).directions if d.kind == "chord"]:
            return [replace(max(symbols, key=lambda symbol: symbol.onset), onset=Fraction(0))]
    return []


def one_hand(score: Score, is_right: bool) -> Score:
    """Without the keyboard's other staff. Other instruments stay."""
    if pair := paired_hands(score.parts):
        other = pair[1] if is_right else pair[0]
        return extract(score, parts=[i + 1 for i in range(len(score.parts)) if i != other])
    return _on_its_staves(score, hand(score, is_right))


def part_for(score: Score, line: str | Line) -> Score:
    """What one musician reads, with long rests gathered.

    `line` is a part's name or number, "left" or "right", or a voice of a two-staff hymn.
    """
    line = line_named(score, line) if isinstance(line, str) else line
    parts = sorted({part for part, _ in line.staves})
    is_one_of_several = len(line.staves) < sum(part.staves for part in score.parts)
    if line.is_voice:
        score = _as_voice(score, line)
    elif len(line.staves) < sum(score.parts[part].staves for part in parts):
        score = _on_its_staves(score, line)
    if len(parts) < len(score.parts):
        score = extract(score, parts=[part + 1 for part in parts])
    if len(parts) > 1:
        return score
    score = renamed(score, 0, line.name) if is_one_of_several else score
    full = [measure.length == measure.metre.quarters for measure in score.measures]
    return from_document(score, with_rests_gathered(write_musicxml(score), full))


def renamed(score: Score, part: int, name: str) -> Score:
    """The part at this index has this name, which is printed even if it is the only one."""
    score = score if score.source else from_document(score, write_musicxml(score))
    parts = (replace(own, name=name) if i == part else own for i, own in enumerate(score.parts))
    return replace(score, parts=tuple(parts))


def only(score: Score, ids: Container[str]) -> Score:
    """With these notes alone: for playing, as it keeps no source."""
    measures = (
        replace(m, notes=tuple(note for note in m.notes if note.id in ids)) for m in score.measures
    )
    return replace(score, measures=tuple(measures), source=None)


def _on_its_staves(score: Score, line: Line) -> Score:
    """The parts that hold the line lose their other staves."""
    kept = {part: [s for p, s in line.staves if p == part] for part, _ in line.staves}

    def thinned(measure: Measure) -> Measure:
        notes = [n for n in measure.notes if n.part not in kept or n.staff in kept[n.part]]
        rests = [
            Note(
                f"{measure.id}.rest{part}.{staff}",
                Fraction(0),
                measure.length,
                part=part,
                staff=staff,
                voice=voice_number(staff, 4),
            )
            for part, staff in line.staves
            if not any((note.part, note.staff) == (part, staff) for note in notes)
        ]
        return replace(measure, notes=(*notes, *rests))

    document = write_musicxml(replace(score, measures=tuple(map(thinned, score.measures))))
    return from_document(score, with_staves(document, kept))


def _as_voice(score: Score, line: Line) -> Score:
    """Its part becomes that voice alone, with the hymn's words."""
    ((part, staff),) = line.staves
    tenor = Clef("G", 2, -1, part, staff)  # as tenors read it, on a staff of their own

    def sung(index: int, measure: Measure) -> Measure:
        others = (note for note in measure.notes if (note.part, note.staff) != (part, staff))
        clefs = measure.clefs
        if line.name == "Tenor":
            clefs = tuple(clef for clef in clefs if (clef.part, clef.staff) != (part, staff))
            clefs += () if index else (tenor,)
        return replace(measure, notes=(*others, *sung_alone(measure, line)), clefs=clefs)

    parts = list(score.parts)
    parts[part] = replace(parts[part], program=VOICE)
    measures = tuple(sung(index, measure) for index, measure in enumerate(score.measures))
    return _on_its_staves(replace(score, parts=tuple(parts), measures=measures), line)
