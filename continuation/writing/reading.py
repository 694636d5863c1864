"""The user's music, as the models read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from continuation.controls import Controls
from continuation.encoding.ensemble import Ensemble, ensemble_of, sonorities_of
from continuation.encoding.events import (
    SOPRANO,
    TOUCHES,
    BarSpan,
    Events,
    events_of,
    in_ticks,
    spans_of,
)
from continuation.encoding.home import home_key
from continuation.encoding.labels import Labels, labels_of
from continuation.encoding.passage import (
    EncodedBar,
    keys_of,
    marked_aims,
    phrase_ends,
    plans_of,
    played_last,
)
from continuation.encoding.plan import decode, encode
from continuation.encoding.style import PhraseEnd, aimed
from continuation.models import note_model, planner
from structure.model.evidence import structure_network
from xunpu.errors import InputError
from xunpu.notation.rhythm import GRID
from xunpu.score import Key, Score, tones_of
from xunpu.score.excerpts import excerpt

HEARD_BARS = 66  # a little more than the furthest source, so that no cut passes for an opening
_UNCONTROLLED = Controls()
_USUAL_COUNTS = (1, 2, 3, 4, 6, 9, 12)
_DENSEST = 20  # notes to the quarter


@dataclass(frozen=True)
class ReadPassage:
    ensemble: Ensemble
    home: Key
    bars: list[EncodedBar]  # whose spans are in the whole score's time, and count its measures
    ends: list[PhraseEnd]
    is_sure: bool = True

    def oddities(self) -> Iterator[str]:
        """How the music lies outside what the models learned from, if it does."""
        quarters = sum(bar.span.last - bar.span.first for bar in self.bars) / GRID
        faults = {
            "has no clear key or chords": not self.is_sure,
            "is in a rare metre": self.bars[-1].span.metre.count not in _USUAL_COUNTS,
            f"has over {_DENSEST} notes to the quarter": sum(len(bar.events) for bar in self.bars)
            > _DENSEST * quarters,
        }
        if found := [fault for fault, holds in faults.items() if holds]:
            yield f"This music {' and '.join(found)}, unlike most that the model learned from."


def load_models() -> None:
    """In the background, in the order in which they are needed. Calling this only saves time."""
    structure_network(), planner(), note_model()


def read_passage(
    score: Score,
    measures: range,
    controls: Controls = _UNCONTROLLED,
    ensemble: Ensemble | None = None,
    keeps_endings: bool = False,
) -> ReadPassage:
    """`measures` are indices. First endings are left out, unless `keeps_endings`."""
    load_models()
    window = excerpt(score, measures.start, measures.stop)
    tones = tones_of(window.measures)
    if not any(tone.duration and not tone.is_drum for tone in tones):
        raise InputError("there are no pitched notes to go on from")
    ensemble, labels = ensemble or ensemble_of(window, tones), labels_of(window, tones)
    spans = spans_of(window) if keeps_endings else played_last(window, spans_of(window))
    key, heard = controls.key, keys_of(spans, labels, labels.keys[0][1])
    home = key or home_key(window, tones, heard, is_tune=ensemble.texture == "melody")
    if key:  # the analysis may have heard the whole passage in another
        labels = replace(labels, keys=[(0, key)])
    events = events_of(sonorities_of(ensemble, tones, spans), spans)
    if ensemble.texture == "choir":
        labels = _phrased_by_fermatas(labels, spans, events)
    if controls.phrase_ends is not None:
        indices = (position - 1 - measures.start for position in controls.phrase_ends)
        labels = replace(labels, ends={index: labels.ends.get(index, "") for index in indices})
    plans = [decode(encode(plan, home), home) for plan in plans_of(spans, events, labels, home)]
    ends = phrase_ends(window, spans, labels, [plan.key for plan in plans], home)
    ticks = in_ticks(score.starts()[measures.start])
    placed = [
        span._replace(downbeat=span.downbeat + ticks, measure=span.measure + measures.start)
        for span in spans
    ]
    aims = aimed(marked_aims(score.until(measures.stop), placed), ends)
    bars = [EncodedBar(*bar) for bar in zip(placed, plans, aims, events, strict=True)]
    return ReadPassage(ensemble, home, bars, ends, labels.is_sure)


def has_fermata(events: Events) -> bool:
    return any(TOUCHES[event.touch] == "fermata" and event.line == SOPRANO for event in events)


def _phrased_by_fermatas(labels: Labels, spans: list[BarSpan], events: Sequence[Events]) -> Labels:
    held = [span.measure for span, bar in zip(spans, events, strict=True) if has_fermata(bar)]
    return replace(labels, ends={m: labels.ends.get(m, "") for m in held}) if held else labels
