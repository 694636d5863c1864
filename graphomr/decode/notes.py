"""A bar's reading as notes of the score. Each note's id starts with its symbol's."""

from collections import Counter, defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import product
from statistics import fmean

from graphomr.decode.layout import PageBar
from graphomr.decode.pitches import PitchReader
from graphomr.decode.rhythm import TICKS, RhythmReading, TimedEvent
from graphomr.graph import Node, Relation, SymbolGraph
from graphomr.graph.ties import ties_on
from xunpu.notation.beams import beam_levels
from xunpu.notation.staves import voice_number
from xunpu.score import Measure, Note, StaffId, Value

SURE_MARK = 0.5  # the strength from which an articulation or ornament is written


def symbol_of(graph: SymbolGraph, note: Note) -> Node | None:
    """None for a rest that was added to fill an empty staff."""
    return graph.get(note.id.split("+")[0])


def notes_of(
    graph: SymbolGraph, bar: PageBar, reading: RhythmReading, pitches: PitchReader
) -> list[Note]:
    staff_of = {node: place[1] for place, nodes in bar.symbols.items() for node in nodes}
    notes: list[Note] = []
    used: Counter[Node] = Counter()
    voices = _voices(reading)
    beams = _beams(reading)
    graces = _graces(reading)
    for number, voice in voices.items():
        for timed, bracket in zip(voice, _brackets(voice), strict=True):
            assert timed.value and timed.onset is not None
            onset = Fraction(timed.onset, TICKS)
            for place, member in (*enumerate(graces[timed], 1), (0, timed)):
                event = member.event
                marks = _marks(graph, event.nodes) + (() if place else bracket)
                for node in sorted(event.nodes, key=lambda node: -node.centre[1]):
                    used[node] += 1
                    notes.append(
                        Note(
                            id=node.id + "+" * (used[node] - 1),
                            onset=onset,
                            duration=Fraction(0) if place else timed.value.quarters,
                            pitch=pitches.pitches.get(node),
                            value=member.value,
                            part=event.place[0],
                            staff=staff_of[node],
                            voice=number[1],
                            grace=place,
                            accidental=pitches.accidentals.get(node, ""),
                            stem=event.direction,
                            beams=beams.get(member, ()),
                            marks=marks,
                            is_cue=event.is_cue and not place,
                        )
                    )
                    marks = ()
    return notes


def _voices(reading: RhythmReading) -> dict[tuple[int, int], list[TimedEvent]]:
    """By part and voice number: on each staff the fullest first, and of equals the highest."""
    chains: dict[int, list[TimedEvent]] = defaultdict(list)
    for timed in reading.events:
        if timed.onset is not None:
            chains[timed.voice].append(timed)

    def rank(chain: list[TimedEvent]) -> tuple[Fraction, float]:
        filled = sum((timed.value.quarters for timed in chain if timed.value), Fraction(0))
        return -filled, fmean(timed.event.nodes[0].centre[1] for timed in chain)

    voices: dict[tuple[int, int], list[TimedEvent]] = {}
    for chain in sorted(chains.values(), key=rank):
        homes: Counter[StaffId] = Counter(timed.event.place for timed in chain)
        part, staff = homes.most_common(1)[0][0]
        number = voice_number(staff)
        while (part, number) in voices:
            number += 1
        voices[part, number] = chain
    return voices


def _graces(reading: RhythmReading) -> dict[TimedEvent, list[TimedEvent]]:
    """The grace notes of each event: those before it on its staff, or after it at the bar's end."""
    graces: dict[TimedEvent, list[TimedEvent]] = defaultdict(list)
    full_size = [timed for timed in reading.events if timed.onset is not None]
    for timed in reading.events:
        if timed.value and timed.onset is None:
            hosts = [t for t in full_size if t.event.place == timed.event.place]
            later = [t for t in hosts if t.event.column > timed.event.column]
            for host in (later or hosts[::-1])[:1]:
                graces[host].append(timed)
    return graces


def _beams(reading: RhythmReading) -> dict[TimedEvent, tuple[str, ...]]:
    groups: dict[object, list[TimedEvent]] = defaultdict(list)
    for timed in reading.events:
        if timed.event.beam and timed.value and timed.value.flags:
            groups[timed.event.beam[0], timed.voice, timed.onset is None].append(timed)
    return {
        timed: words
        for group in groups.values()
        for timed, words in zip(
            group, beam_levels([t.value or Value(Fraction(1)) for t in group]), strict=True
        )
    }


def _brackets(voice: list[TimedEvent]) -> list[tuple[str, ...]]:
    """A tuplet closes where its notes first add up to a plain length."""
    marks: list[tuple[str, ...]] = [() for _ in voice]
    values = [timed.value or Value(Fraction(1)) for timed in voice]
    total, first = Fraction(0), 0
    for index, value in enumerate(values):
        if not value.tuplet:
            continue
        first = first if total else index
        total += value.quarters
        goes_on = [following.tuplet for following in values[index + 1 : index + 2]] == [
            value.tuplet
        ]
        is_whole = total.denominator.bit_count() == 1 and (total / value.tuplet[1]).numerator == 1
        if is_whole or not goes_on:
            if index > first:
                marks[first], marks[index] = ("tuplet-start",), ("tuplet-stop",)
            total = Fraction(0)
    return marks


def _marks(graph: SymbolGraph, nodes: list[Node]) -> tuple[str, ...]:
    signs = [sign for node in nodes for sign in graph.sources(node, Relation.MARK_OF, "mark")]
    sure = {sign.best(): sign for sign in signs if sign.strength > SURE_MARK}
    return tuple(
        f"tremolo-{strokes_of(s)}" if kind == "tremolo" else kind for kind, s in sure.items()
    )


def strokes_of(tremolo: Node) -> str:
    """Two, where they were not counted."""
    return tremolo.best("strokes") if "strokes" in tremolo.readings else "2"


def with_ties(graph: SymbolGraph, measures: list[Measure]) -> list[Measure]:
    """Keep the ties whose notes have one part and pitch and meet, and those to the next page."""
    spans: dict[str, list[tuple[Note, Fraction]]] = defaultdict(list)
    start = Fraction(0)
    for measure in measures:
        for note in measure.notes:
            spans[note.id.rstrip("+")].append((note, start))
        start += measure.length
    starts, stops = set(), set()
    for head in graph.nodes("head"):
        targets = graph.targets(head, Relation.TIED_TO)
        later = [span for target in targets for span in spans[target.id]]
        for (first, first_bar), (second, second_bar) in product(spans[head.id], later):
            meets = first_bar + first.end == second_bar + second.onset and not second.grace
            is_free = first.id not in starts and second.id not in stops
            if meets and is_free and (first.part, first.pitch) == (second.part, second.pitch):
                starts.add(first.id)
                stops.add(second.id)
    for note in measures[-1].notes:
        is_last = note.pitch and note.end == measures[-1].length
        if is_last and (symbol := symbol_of(graph, note)) and ties_on(symbol):
            starts.add(note.id)

    def tied(note: Note) -> Note:
        return replace(note, tie_start=note.id in starts, tie_stop=note.id in stops)

    return [replace(measure, notes=tuple(map(tied, measure.notes))) for measure in measures]
