"""The whole decoding: the layout, its measures, and the marks and words around them."""

from itertools import chain, pairwise
from typing import NamedTuple

from graphomr.decode.doubts import (
    Doubt,
    Symptoms,
    with_unread_pages,
)
from graphomr.decode.expression import with_expression
from graphomr.decode.layout import PageBar, read_layout
from graphomr.decode.measures import read_measures
from graphomr.decode.notes import with_ties
from graphomr.decode.openings import Opening, find_openings
from graphomr.decode.players import with_players
from graphomr.decode.repeats import with_repeated_bars
from graphomr.decode.text.heading import heading
from graphomr.decode.text.roles import with_words
from graphomr.graph import SymbolGraph
from xunpu.advice import Advised
from xunpu.score import Score
from xunpu.score.hints import Hints
from xunpu.score.model import numbered


class Decoded(NamedTuple):
    score: Score
    doubts: tuple[Doubt, ...]
    openings: tuple[Opening, ...]
    symptoms: list[Symptoms]  # of each measure


def decode(graph: SymbolGraph, hints: Hints) -> Decoded:
    """Also records in the graph which symbols sound together."""
    parts, bars, notices = read_layout(graph)
    read = list(read_measures(graph, parts, bars, hints))
    measures = [each.measure for each in read]
    if not measures[0].metre_printed:
        finding = f"No metre was read on the page; the bars fit {measures[0].metre}."
        notices.append(Advised.on("unread metre", finding, "--meter sets another."))
    openings = find_openings(graph, bars)
    starts = [0, *(opening.index for opening in openings)]
    headings = [heading(graph, bars[start].system) for start in starts]
    taken = frozenset(word for head in headings for word in head.words)
    measures = with_expression(graph, bars, with_ties(graph, measures))
    measures = with_repeated_bars(bars, with_words(graph, parts, bars, measures, taken))
    pieces = (numbered(measures[start:end]) for start, end in pairwise([*starts, len(bars)]))
    head = headings[0]
    score = Score(parts, tuple(chain(*pieces)), head.title, head.composer, notices=tuple(notices))
    score = with_players(score, head.instrument)
    reasons = ["; ".join(dict.fromkeys(each.reasons)) for each in read]
    doubts = _doubts(graph, bars, score, reasons)
    return Decoded(score, doubts, openings, [each.symptoms for each in read])


def _doubts(
    graph: SymbolGraph, bars: list[PageBar], score: Score, reasons: list[str]
) -> tuple[Doubt, ...]:
    each_bar = enumerate(zip(bars, score.measures, reasons, strict=True), 1)
    doubts = (
        Doubt(position, measure.number, reason, graph.page_number(bar.node), bar.node.box)
        for position, (bar, measure, reason) in each_bar
        if reason
    )
    return with_unread_pages(doubts, graph, bars, score.measures)
