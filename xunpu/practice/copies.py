"""Some bars, some parts or one hand of a score."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from xunpu.errors import OptionError
from xunpu.formats.musicxml import read_musicxml, write_musicxml
from xunpu.formats.musicxml.extracting import cut
from xunpu.score import Direction, Measure, Note, Score
from xunpu.score.marks import closing_tempo, manners_in_force, tempo_changes


def from_document(score: Score, document: bytes) -> Score:
    """With what the score holds beside its MusicXML."""
    return replace(read_musicxml(document), notices=score.notices, attachments=score.attachments)


def extract(
    score: Score, measures: range | None = None, parts: Sequence[int] | None = None
) -> Score:
    """Some measures and parts, both counted from 1, at the tempo that was in force."""
    measures = measures or range(1, len(score.measures) + 1)
    kept = [number - 1 for number in parts or range(1, len(score.parts) + 1)]
    # Tempos and jumps are often written in the top part alone.
    shared = [
        replace(
            m,
            directions=tuple(
                replace(d, part=kept[0], staff=1)
                if d.kind in ("tempo", "jump", "swing") and d.part not in kept
                else d
                for d in m.directions
            ),
        )
        for m in score.measures
    ]
    first = shared[measures.start - 1]
    manners = manners_in_force(shared[: measures.start - 1])
    first = shared[measures.start - 1] = replace(first, directions=(*manners, *first.directions))
    if measures.start > 1 and not tempo_changes(first):
        carried = Direction(
            Fraction(0),
            "tempo",
            f"{closing_tempo(shared[: measures.start - 1]):g}",
            kept[0],
            printed=False,
        )
        shared[measures.start - 1] = replace(first, directions=(carried, *first.directions))
    document = cut(
        write_musicxml(replace(score, measures=tuple(shared))),
        range(measures.start - 1, measures.stop - 1),
        kept,
    )
    return from_document(score, document)


def one_hand(score: Score, is_right: bool) -> Score:
    """The keyboard's other staff falls silent. Parts on one staff stay."""
    if all(part.staves == 1 for part in score.parts):
        raise OptionError("the score has no part on two staves")

    def is_kept(note: Note) -> bool:
        return score.parts[note.part].staves == 1 or (note.staff == 1) == is_right

    def silenced(measure: Measure) -> Measure:
        places = {(n.part, n.staff) for n in measure.notes if not is_kept(n)}
        rests = (
            Note(
                f"{measure.id}.silent{p}.{s}",
                Fraction(0),
                measure.length,
                part=p,
                staff=s,
                voice=4 * s,
            )
            for p, s in sorted(places)
        )
        return replace(measure, notes=(*filter(is_kept, measure.notes), *rests))

    return replace(score, measures=tuple(map(silenced, score.measures)))
