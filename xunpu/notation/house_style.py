"""Choices on which editions differ, so that new bars can be written as their neighbours are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from xunpu.score import Measure


@dataclass(frozen=True)
class HouseStyle:
    has_sextuplets: bool = True  # or else two triplets to the beat
    joins_beats: bool = True  # whether plain eighths are beamed across beats
    shares_stems: bool = False  # whether two voices with one rhythm are written as chords
    hides_inner_rests: bool = False  # those of a voice that comes and goes
    keeps_clefs: bool = False


USUAL_STYLE = HouseStyle()


def house_style_of(measures: Sequence[Measure], is_choral: bool) -> HouseStyle:
    notes = [(note, measure) for measure in measures for note in measure.notes if note.value]
    values = [note.value for note, _ in notes if note.value and note.value.base == Fraction(1, 4)]
    tuplets = Counter(value.tuplet for value in values)
    # Eighths on a second beat either start a beam or carry one on.
    beams = Counter(
        note.beams[0]
        for note, measure in notes
        if len(note.beams) == 1 and note.onset == 1 and measure.metre.unit == 4
    )
    voices = {(note.part, note.staff, note.voice) for note, _ in notes}
    has_own_stems = is_choral and len(voices) > len({voice[:2] for voice in voices})
    return HouseStyle(
        has_sextuplets=tuplets[6, 4] >= tuplets[3, 2],
        joins_beats=beams["continue"] >= beams["begin"],
        shares_stems=not has_own_stems,
        hides_inner_rests=not is_choral,
    )
