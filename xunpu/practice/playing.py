"""A performance to practise with: counted in, with a click, looped, or with one line loud."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from statistics import fmean, median

from xunpu import limits
from xunpu.errors import OptionError
from xunpu.performance import Performance, perform
from xunpu.performance.notes import PerformedNote
from xunpu.performance.pedal import Pedalling
from xunpu.performance.timeline import Timeline, timeline_of
from xunpu.practice.backing import with_backing
from xunpu.practice.lines import Line, line_named
from xunpu.practice.tracks import Track
from xunpu.score import Measure, Metre, Part, Score
from xunpu.score.excerpts import straight_through

_DOWNBEAT, _BEAT = (76, 112), (77, 88)  # General MIDI's wood blocks, and their velocities
_CLICK = 0.1  # quarters
_FEWEST_COUNTED = 3  # clicks, from which a tempo can be taken
_SLOWEST_CLICK = 45  # a minute; slower beats are divided
# Mean velocities, which lie some 14 dB apart, and how much of the marked dynamics each keeps.
_LOUD, _SOFT, _CONTRAST = 102, 46, 0.5
_SOFT_VOICES = 3  # sounding at once; more of them are each played softer still
_HAIR = 1e-6  # quarters


def perform_track(score: Score, track: Track) -> Performance:
    loud = line_named(score, track.loud) if isinstance(track.loud, str) else track.loud
    score = with_backing(score) if track.backing else score
    score = score if track.repeats else straight_through(score)
    once = perform(score, plain=track.plain, steady=track.click or track.backing)
    if not 1 <= track.loop <= max(limits.NOTES // max(len(once.notes), 1), 1):
        raise OptionError(f"a loop is played at least once, and to at most {limits.NOTES:,} notes")
    once = _with_loud(once, loud) if loud else once
    if track.loop == 1 and not track.click and not track.count_in:
        return once
    written, timeline = timeline_of(score), once.timeline
    tempo, first = written.tempos[0][1], timeline.measures[0]
    lead_in = Fraction(-timeline.downbeats[0]).limit_denominator()
    pause = _silence(once, _between_loops(timeline, lead_in), tempo)
    pieces = [once, *[pause, once] * (track.loop - 1)]
    pulses = {metre: _pulses(metre, usual) for metre, usual in _usual_tempos(written).items()}
    counting = list(_count_in(first, lead_in, pulses[first.metre])) if track.count_in else []
    counted = _silence(once, counting, tempo)
    whole = _joined([counted, *pieces])
    if not (track.click or track.count_in):
        return whole
    until = (whole if track.click else counted).timeline.starts[-1]
    return _with_clicks(whole, until, pulses)


def _with_loud(performance: Performance, line: Line) -> Performance:
    others = (note for note in performance.notes if note.written not in line.notes)
    voices = sum(note.release - note.onset for note in others) / performance.timeline.starts[-1]
    # A note's power goes with the fourth power of its velocity.
    soft = _SOFT * (_SOFT_VOICES / max(voices, _SOFT_VOICES)) ** 0.25
    notes = []
    for is_loud, level in ((True, _LOUD), (False, soft)):
        own = [note for note in performance.notes if (note.written in line.notes) == is_loud]
        mean = fmean(note.velocity for note in own) if own else 1
        for note in own:
            velocity = level * (note.velocity / mean) ** _CONTRAST
            notes.append(replace(note, velocity=min(max(round(velocity), 1), 127)))
    return replace(performance, notes=notes)


_Bar = tuple[Measure, Fraction, Fraction]  # one that it is like; from where in it, and for how long


def _between_loops(timeline: Timeline, lead_in: Fraction) -> list[_Bar]:
    """Silence makes up the bar between two times through, so that the beat never stumbles."""
    first, last = timeline.measures[0], timeline.measures[-1]
    closing = Fraction(timeline.starts[-1] - timeline.downbeats[-1]).limit_denominator()
    missing = -closing % last.metre.quarters
    if missing == first.metre.quarters - lead_in:  # the upbeat completes the last bar
        return []
    return [(last, closing, missing), (first, Fraction(0), lead_in)]


def _pulses(metre: Metre, tempo: float) -> Sequence[Fraction]:
    """Where a bar is clicked: on its beats, or on their halves or thirds if those are slow."""
    beat = metre.quarters / len(metre.beats)
    if tempo / beat >= _SLOWEST_CLICK:
        return metre.beats
    unit = Fraction(4, metre.unit)
    step = unit if beat > unit else unit / 2
    return [step * count for count in range(metre.quarters // step)]


def _usual_tempos(timeline: Timeline) -> dict[Metre, float]:
    """Of each metre, so that a fermata or a ritardando does not change how it is counted."""
    times, tempos = zip(*timeline.tempos, strict=True)
    found = defaultdict(list)
    for measure, start in zip(timeline.measures, timeline.starts, strict=False):
        found[measure.metre].append(tempos[bisect_right(times, start) - 1])
    return {metre: median(own) for metre, own in found.items()}


def _count_in(first: Measure, lead_in: Fraction, beats: Sequence[Fraction]) -> Iterator[_Bar]:
    """Whole bars, and then the beats before an upbeat."""
    wanting = _FEWEST_COUNTED - sum(beat < lead_in for beat in beats)
    for _ in range(max(-(-wanting // len(beats)), 1)):
        yield first, Fraction(0), first.metre.quarters
    yield first, Fraction(0), lead_in


def _silence(like: Performance, bars: Sequence[_Bar], tempo: float) -> Performance:
    bars = [bar for bar in bars if bar[2]]
    measures = [replace(measure, length=length) for measure, _, length in bars]
    starts = list(accumulate((float(length) for *_, length in bars), initial=0.0))
    downbeats = [start - float(passed) for start, (_, passed, _) in zip(starts, bars, strict=False)]
    timeline = Timeline(measures, starts, downbeats, [], [(0.0, tempo)] if bars else [])
    return Performance(like.parts, timeline, [], {}, {})


def _joined(pieces: Sequence[Performance]) -> Performance:
    """One after another. The last has every part's pedals and programs."""
    timeline, last = Timeline([], [], [], [], []), pieces[-1]
    pedals: dict[int, dict[int, Pedalling]] = {
        p: {c: [] for c in own} for p, own in last.pedals.items()
    }
    programs = {part: own[:1] for part, own in last.programs.items()}
    notes, start = [], 0.0
    for piece in pieces:
        own, end = piece.timeline, start + piece.timeline.starts[-1]
        timeline.measures.extend(own.measures)
        timeline.starts.extend(start + time for time in own.starts[:-1])
        timeline.downbeats.extend(start + time for time in own.downbeats)
        timeline.tempos.extend((start + t, rate) for t, rate in own.tempos if t < own.starts[-1])
        notes += [replace(n, onset=start + n.onset, release=start + n.release) for n in piece.notes]
        for part, controls in piece.pedals.items():
            for control, presses in controls.items():
                pedals[part][control] += [
                    (start + t, is_down) for t, is_down in presses if start + t < end
                ]
                pedals[part][control] += [(end, False)] if presses else []
        for part, changes in piece.programs.items():
            programs[part] += [(start + time, program) for time, program in changes]
        start = end
    timeline.starts.append(start)
    return Performance(last.parts, timeline, notes, pedals, programs)


def _with_clicks(
    performance: Performance, until: float, pulses: Mapping[Metre, Sequence[Fraction]]
) -> Performance:
    timeline, part, clicks = performance.timeline, len(performance.parts), []
    for measure, downbeat, (start, end) in zip(
        timeline.measures, timeline.downbeats, pairwise(timeline.starts), strict=True
    ):
        bar = float(measure.metre.quarters)
        for lap in range(int((end - downbeat) // bar) + 1):  # a cadenza outlasts its metre
            for beat in pulses[measure.metre]:
                time = downbeat + lap * bar + float(beat)
                key, velocity = _BEAT if beat else _DOWNBEAT
                if start - _HAIR < time < min(end, until) - _HAIR:
                    clicks.append(PerformedNote(time, time + _CLICK, key, velocity, part, True))
    return Performance(
        (*performance.parts, Part("Click", 1, is_drums=True)),
        timeline,
        [*performance.notes, *clicks],
        performance.pedals | {part: {}},
        performance.programs | {part: [(0.0, 0)]},
    )
