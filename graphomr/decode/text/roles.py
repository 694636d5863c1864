"""Giving each word on the staves its role: chord symbol, verse or direction."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from graphomr.decode.layout import PageBar, systems_of
from graphomr.decode.notes import symbol_of
from graphomr.decode.text.chords import chord_symbols
from graphomr.decode.text.directions import jump_of, metronome_rate, wording
from graphomr.decode.text.lines import TextLine, lines_of, words_beside
from graphomr.decode.text.verses import LyricLine, verses_under
from graphomr.graph import Node, SymbolGraph
from graphomr.symbols import STAFF_SPACE
from xunpu.score import Direction, Measure, Note, Part, StaffId

# Syllables that make a line a verse: under a staff that has words elsewhere, under any other, and
# under a keyboard's, which has many directions.
_FEWEST_OF_A_SINGER, _FEWEST, _FEWEST_OF_A_KEYBOARD = 1, 3, 6
_LEAST_SUNG = 0.3  # syllables to a note, in at least one system
_AT_A_NOTE = 2 * STAFF_SPACE
_SHORT_OF_A_BARLINE = 2 * STAFF_SPACE  # where words that lead up to it may end


def with_words(
    graph: SymbolGraph,
    parts: tuple[Part, ...],
    bars: list[PageBar],
    measures: list[Measure],
    taken: frozenset[Node],
) -> list[Measure]:
    """`taken` holds the words of headings."""
    page = _Page(graph, bars, measures, set(taken))
    page.read_chords()
    for place in {place for bar in bars for place in bar.staves}:
        page.read_verses(place, _FEWEST if parts[place[0]].staves == 1 else _FEWEST_OF_A_KEYBOARD)
    page.read_directions()
    return [
        replace(
            measure,
            notes=tuple(page.sung(note) for note in measure.notes),
            directions=_without_reminders((*page.directions[index], *measure.directions)),
        )
        for index, measure in enumerate(measures)
    ]


def _without_reminders(directions: tuple[Direction, ...]) -> tuple[Direction, ...]:
    """A segno that follows "D.S." in its bar only shows what sign to look for."""
    jumps = [direction for direction in directions if direction.kind == "jump"]
    if all(jump.text != "dalsegno" for jump in jumps):
        return directions
    reminders = [jump for jump in jumps if jump.text == "segno" and jump.onset]
    return tuple(direction for direction in directions if direction not in reminders)


class _Page:
    def __init__(
        self, graph: SymbolGraph, bars: list[PageBar], measures: list[Measure], taken: set[Node]
    ) -> None:
        self._graph, self._bars, self._measures, self._taken = graph, bars, measures, taken
        self._systems = systems_of(bars)
        self._syllables: dict[str, dict[int, str]] = defaultdict(dict)  # by note, then verse
        self.directions: dict[int, list[Direction]] = defaultdict(list)

    def sung(self, note: Note) -> Note:
        if not (own := self._syllables.get(note.id)):
            return note
        lyric, *verses = (own.get(verse, "") for verse in range(max(own) + 1))
        return replace(note, lyric=lyric, verses=tuple(verses))

    def _staves(self) -> Iterator[tuple[range, StaffId, Node]]:
        for system in self._systems:
            for place, staff in self._bars[system[0]].staves.items():
                yield system, place, staff

    def _placed(self, index: int, part: int) -> Iterator[tuple[Node, Note]]:
        for note in self._measures[index].notes:
            if note.part == part and not note.grace and (node := symbol_of(self._graph, note)):
                yield node, note

    def _moment(self, system: range, part: int, x: float) -> tuple[int, Fraction]:
        """The bar and onset of the note at `x`; away from any note, of the beat there."""
        starts = {self._bars[index].node.box[0]: index for index in reversed(system)}
        index = starts[max((left for left in starts if left < x), default=min(starts))]
        measure, bar = self._measures[index], self._bars[index]
        onsets = {node.centre[0]: note.onset for node, note in self._placed(index, part)}
        nearest = min(onsets, key=lambda other: abs(other - x), default=None)
        if nearest is not None and abs(nearest - x) < _AT_A_NOTE:
            return index, onsets[nearest]
        known = sorted((onsets or {bar.end_of_signatures(part) + _AT_A_NOTE: Fraction(0)}).items())
        xs, times = zip(*known, (bar.node.box[2], measure.length), strict=True)
        time = float(np.interp(x, xs, np.array(times, float)))
        beats = [beat for beat in measure.metre.beats if beat < measure.length]
        return index, min(beats, key=lambda beat: abs(beat - time))

    def _say(self, index: int, direction: Direction) -> None:
        if direction not in self.directions[index]:
            self.directions[index].append(direction)

    def read_chords(self) -> None:
        staves = [
            (system, place, staff) for system, place, staff in self._staves() if place[1] == 1
        ]
        found = chord_symbols(self._graph, (staff for _, _, staff in staves), self._taken)
        for system, (part, _), staff in staves:
            for symbol in found.get(staff, ()):
                index, onset = self._moment(system, part, symbol.x + 0.8 * STAFF_SPACE)
                self._say(index, Direction.of_chord(onset, symbol.chord, part))
                self._taken.add(symbol.word)

    def read_verses(self, place: StaffId, fewest: int) -> None:
        staves = [(system, staff) for system, own, staff in self._staves() if own == place]
        heads = [self._singable(system, place) for system, _ in staves]

        def read(fewest: int) -> list[list[LyricLine]]:
            return [
                verses_under(staff, self._free(staff), list(own), fewest)
                for (_, staff), own in zip(staves, heads, strict=True)
            ]

        found = read(fewest)
        sung = [(len(v[0].sung), len(own)) for v, own in zip(found, heads, strict=True) if v]
        if not any(syllables >= _LEAST_SUNG * notes for syllables, notes in sung):
            return
        if sum(syllables for syllables, _ in sung) >= 2 * fewest:
            found = read(_FEWEST_OF_A_SINGER)
        goes_on: dict[int, bool] = {}
        for verses, notes in zip(found, heads, strict=True):
            for number, verse in enumerate(verses):
                self._taken.update(verse.line.words)
                for head, text in verse.sung.items():
                    hyphen = "-" * (number > 0 and goes_on.get(number, False))
                    self._syllables[notes[head].id][number] = hyphen + text
                    goes_on[number] = text.endswith("-")

    def _free(self, staff: Node) -> list[Node]:
        return [w for w in words_beside(self._graph, staff, is_below=True) if w not in self._taken]

    def _singable(self, system: range, place: StaffId) -> dict[Node, Note]:
        """From left to right, at each onset the highest note of the first voice that has one."""
        chosen: dict[Node, Note] = {}
        for index in system:
            placed = [p for p in self._placed(index, place[0]) if p[1].pitch]
            placed.sort(key=lambda pair: (pair[1].onset, -pair[1].voice, -pair[0].centre[1]))
            chosen |= dict(
                {n.onset: (head, n) for head, n in placed if n.staff == place[1]}.values()
            )
        return chosen

    def read_directions(self) -> None:
        for system, place, _ in self._staves():
            words = [w for index in system for w in self._bars[index].of_type(place, "text")]
            rates = {word: rate for word in words if (rate := metronome_rate(word))}
            left = self._bars[system[0]].system.box[0]
            free = [w for w in words if w not in self._taken and w not in rates and w.box[2] > left]
            phrases = [phrase for line in lines_of(free) for phrase in line.phrases()]
            for phrase in phrases:
                self._direct(phrase, system, place)
            for word, rate in rates.items():
                # The mark follows the words of its tempo, and holds from where they start.
                starts = [
                    phrase.box[0]
                    for phrase in phrases
                    if abs(phrase.box[3] - word.box[3]) < STAFF_SPACE
                    and -STAFF_SPACE < word.box[0] - phrase.box[2] < 7 * STAFF_SPACE
                ]
                index, onset = self._moment(system, place[0], min([word.box[0], *starts]))
                if not any(d.kind == "tempo" for d in self.directions[index]):
                    self._say(index, Direction(onset, "tempo", f"{rate:g}"))

    def _direct(self, phrase: TextLine, system: range, place: StaffId) -> None:
        if not (text := wording(phrase, self._bars[system[0]].system)):
            return
        index, onset = self._moment(system, place[0], phrase.box[0] + STAFF_SPACE / 2)
        jump = jump_of(phrase)
        if jump and jump != "coda" and (last := self._bar_closed_by(phrase, system, index)) > index:
            index, onset = last, Fraction(0)
        is_below = int(phrase.words[0].best("step")) < 4
        self._say(index, Direction(onset, "words", text, *place, is_below=is_below))
        if jump:
            self._say(index, Direction(onset, "jump", jump, *place, printed=False))

    def _bar_closed_by(self, phrase: TextLine, system: range, first: int) -> int:
        """Words such as "D.C. al Fine" lead up to their barline, often from an earlier bar."""
        reached = (
            index
            for index in range(first, system.stop)
            if self._bars[index].node.box[2] < phrase.box[2] + _SHORT_OF_A_BARLINE
        )
        return max(reached, key=lambda i: (self._bars[i].is_closed_by_sign(), i), default=first)
