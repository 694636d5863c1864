"""Real pages as symbol graphs, and what their transcriptions say of each chord and rest."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from graphomr.decode.context import inputs_of, priors_of
from graphomr.decode.events import VALUES, Event, events_of
from graphomr.decode.layout import Bar, read_layout, systems_of
from graphomr.graph import Node, SymbolGraph
from graphomr.graph.attachments import tie_all
from graphomr.graph.build import add_sheet
from graphomr.graph.storage import to_json
from graphomr.page.images import load_pages
from graphomr.recognition import survey
from graphomr.training.alignment import Written, pair_bars, pair_heads
from xunpu.errors import InputError
from xunpu.models import Array
from xunpu.score import Note, Value
from xunpu.training.corpus import Arrays

_UNKNOWN = -1
Labels = tuple[int, int, int, int]  # is there, is a grace note, is in a tuplet; index in VALUES


def read_page(job: tuple[Path, int, int, int, int]) -> Arrays:
    """From a PDF, a page number, that page's first and last measure, and a seed."""
    pdf, number, first, last, seed = job
    grey = next(page for _, page in load_pages(pdf, [number]) if page is not None)
    _, systems, sighting = survey(_worn(grey, np.random.default_rng(seed)))
    add_sheet(graph := SymbolGraph(), 1, systems, sighting)
    tie_all(graph)
    if not graph.nodes("measure"):
        raise InputError("no measures found")
    graph.pages.append([[1, 0, 0], [0, 1, 0]])
    source = np.array([str(pdf.with_suffix(".krn").resolve()), str(first), str(last)])
    return {"graph": np.frombuffer(to_json(graph), np.uint8), "source": source}


def _worn(grey: Array, random: np.random.Generator) -> Array:
    """The symbol network knows these editions, so most pages are spoilt until it errs on them."""
    if random.random() < 0.35:
        return grey
    blurred = cv2.GaussianBlur(grey, (0, 0), random.uniform(1.0, 2.2)).astype(np.float32)
    for size, strength in (3, 16), (9, 14), (60, 12):
        noise = random.normal(0, strength * random.uniform(0.4, 1.3), np.array(grey.shape) // size)
        blurred += cv2.resize(noise.astype(np.float32), grey.shape[::-1])
    return np.where(blurred < random.uniform(145, 210), 0, 255).astype(np.uint8)


def examples_of(graph: SymbolGraph, written: list[Written]) -> Iterator[Arrays]:
    """One for each system."""
    bars = read_layout(graph)[1]
    truths = {bar.node: truth for bar, truth in pair_bars(bars, written)}
    for system in systems_of(bars):
        own = [(bars[index], events_of(graph, bars[index])) for index in system]
        labels = [row for bar, events in own for row in _labels(bar, events, truths.get(bar.node))]
        if any(row[0] != _UNKNOWN for row in labels):
            yield inputs_of([(events, bar.end) for bar, events in own]) | {
                "priors": priors_of([event for _, events in own for event in events]),
                "labels": np.array(labels),
            }


def _labels(bar: Bar, events: list[Event], truth: Written | None) -> Iterator[Labels]:
    notes: dict[Node, tuple[Note, ...]] = {}  # empty for what is surely not there
    for place in bar.symbols if truth else ():
        assert truth
        seen, wanted = bar.of_type(place, "head"), [h for h in truth.heads if h.place == place]
        pairs = pair_heads(seen, wanted)
        if len(pairs) == len(wanted):
            notes |= {node: () for node in seen if node.strength < 0.55}
        notes |= {node: head.notes for head, node in pairs.items()}
        rests = [
            n for n in truth.measure.notes if n.is_rest and n.printed and (n.part, n.staff) == place
        ]
        signs = sorted(bar.of_type(place, "rest"), key=lambda node: -node.strength)
        found, surplus = signs[: len(rests)], signs[len(rests) :]
        is_plain = len({rest.onset for rest in rests}) == len(rests) == len(found)
        if is_plain and all(node.strength < 0.5 for node in surplus):
            notes |= dict.fromkeys(surplus, ())
            in_order = zip(
                sorted(found, key=lambda n: n.column),
                sorted(rests, key=lambda n: n.onset),
                strict=True,
            )
            notes |= {node: (rest,) for node, rest in in_order}
    for event in events:
        yield _label([notes.get(node) for node in event.nodes], event, truth)


def _label(heads: list[tuple[Note, ...] | None], event: Event, truth: Written | None) -> Labels:
    notes = [note for head in heads for note in head or ()]
    if not notes or not truth:
        return (_UNKNOWN if None in heads else 0), _UNKNOWN, _UNKNOWN, _UNKNOWN
    values, is_grace = {note.value for note in notes}, bool(notes[0].grace)
    value = values.pop()
    is_bar_rest = event.is_rest and notes[0].duration == truth.measure.metre.quarters
    if values or is_grace or is_bar_rest or not value:
        return 1, is_grace, _UNKNOWN, _UNKNOWN
    plain = Value(Fraction(value.base), value.dots)
    # A tremolo is often transcribed as the notes that it stands for.
    is_credible = plain in event.value_costs and event.value_costs[plain] < 9
    return 1, False, bool(value.tuplet), VALUES.index(plain) if is_credible else _UNKNOWN
