"""A lead sheet's chord symbols as a plain piano accompaniment: a bass, and chords on the beats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from xunpu.errors import OptionError
from xunpu.notation.chord_symbols import with_symbols_spread
from xunpu.score import Chord, Direction, Measure, Note, Part, Pitch, Score
from xunpu.score.concert import concert_key, fifths_in

_LOWEST_BASS = 36  # MIDI's C2; the bass keeps to the octave above
_LOWEST_VOICED = range(50, 58)  # where a chord may start, so that it lies under most tunes
_MOST_VOICED = 4


def with_backing(score: Score) -> Score:
    """With a last part that plays the symbols: for playing, as it keeps no source."""
    if not any(d.chord for measure in score.measures for d in measure.directions):
        raise OptionError("the score has no chord symbols to play; `xunpu accompany` finds chords")
    part, player, measures = len(score.parts), _Player(), []
    for index, measure in enumerate(score.measures):
        notes = (
            Note(f"{measure.id}.backing{number}", onset, end - onset, pitch, part=part, staff=2)
            for number, (onset, end, pitch) in enumerate(player.play(measure, score.lead_in(index)))
        )
        level = [] if index else [Direction(Fraction(0), "dynamic", "mp", part)]
        measures.append(
            replace(
                measure,
                notes=(*measure.notes, *notes),
                directions=(*measure.directions, *level),
                signatures=(*measure.signatures, concert_key(score.parts, measure).signature),
            )
        )
    parts = (*score.parts, Part("Backing", staves=1))
    return replace(score, parts=parts, measures=tuple(measures), source=None)


class _Player:
    def __init__(self) -> None:
        self._chord: Chord | None = None
        self._voicing: list[Pitch] = []

    def play(
        self, measure: Measure, lead_in: Fraction
    ) -> Iterator[tuple[Fraction, Fraction, Pitch]]:
        """The bass comes on each bar, half bar and change; the chord on every beat too."""
        changes, count = _changes(measure), len(measure.metre.beats)
        beats = [beat - lead_in for beat in measure.metre.beats]
        strong = {beats[0], *([beats[count // 2]] if count > 3 and count % 2 == 0 else [])}
        times = sorted(t for t in {Fraction(0), *beats, *changes} if 0 <= t < measure.length)
        for onset, end in pairwise([*times, measure.length]):
            self._chord = chord = changes.get(onset, self._chord)
            if not chord:
                continue
            if onset in changes or onset in strong:
                is_fifth = onset > 0 and onset not in changes and chord.bass is None
                bass = (
                    chord.root + 1 if is_fifth and chord.root + 1 in chord.tones else chord.lowest
                )
                until = min(t for t in (*changes, *strong, measure.length) if t > onset)
                yield onset, min(until, measure.length), _at_or_above(bass, _LOWEST_BASS)
            if onset in changes:
                self._voicing = _voiced(chord, self._voicing)
            yield from ((onset, end, pitch) for pitch in self._voicing)


def _changes(measure: Measure) -> dict[Fraction, Chord | None]:
    """As they sound: the symbols of a transposing part are transposed with it."""
    moves = {note.part: fifths_in(*note.transposition) for note in measure.notes}
    symbols = (d for d in reversed(with_symbols_spread(measure).directions) if d.kind == "chord")
    return {
        max(d.onset, Fraction(0)): d.chord and d.chord.transposed(moves.get(d.part, 0))
        for d in symbols
    }


def _voiced(chord: Chord, before: Sequence[Pitch]) -> list[Pitch]:
    """In close position, as near as may be to the chord before. The bass has the root."""
    tones = list(chord.tones)
    for spare in (chord.root, chord.root + 1):
        if len(tones) > _MOST_VOICED and spare in tones:
            tones.remove(spare)
    options = [[_at_or_above(tone, lowest) for tone in tones] for lowest in _LOWEST_VOICED]

    def distance(option: Sequence[Pitch]) -> int:
        return sum(min(abs(pitch.midi - old.midi) for old in before) for pitch in option)

    return min(options, key=distance) if before else options[len(options) // 2]


def _at_or_above(fifths: int, lowest: int) -> Pitch:
    return Pitch.spelled(lowest + (7 * fifths - lowest) % 12, fifths)
