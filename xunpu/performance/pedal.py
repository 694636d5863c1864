"""The piano's pedals."""

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import pairwise

from xunpu.inference import Array
from xunpu.performance.timeline import Timeline
from xunpu.score import Tone

Pedalling = list[tuple[float, bool]]  # quarters, and whether it goes down

SUSTAIN, SOSTENUTO, SOFT = 64, 66, 67  # their MIDI controllers

_CONTROLLER_OF_KIND = {"sostenuto": SOSTENUTO, "soft": SOFT}
_SOFT_WORDS = re.compile(r"\b(?:(una corda|u\. ?c\.)|tre corde|tutte le corde|t\. ?c\.)")
_DRY_MARKS = {"staccato", "staccatissimo", "trill-mark"}
_ALBERTI_NOTE = 0.5  # quarters, at most
_CATCH = 0.12  # quarters after a chord, so that the one before is not caught with it


def pedalling(timeline: Timeline, part: int, wanted: Array) -> dict[int, Pedalling]:
    """By controller. `wanted` says of each tone whether a player would pedal it unasked."""
    pedals = _marked(timeline, part)
    if wanted.any():
        pedals[SUSTAIN] = _with_unmarked(timeline, part, wanted, pedals[SUSTAIN])
    return pedals


def _marked(timeline: Timeline, part: int) -> dict[int, Pedalling]:
    pedals: dict[int, Pedalling] = {SUSTAIN: [], SOSTENUTO: [], SOFT: []}
    lines: dict[str, list[int]] = defaultdict(list)  # the printed ones that are open, by name
    for time, mark in timeline.directions("pedal", "words", *_CONTROLLER_OF_KIND):
        if mark.part != part:
            continue
        if mark.kind == "words":
            if found := _SOFT_WORDS.search(mark.text.lower()):
                pedals[SOFT].append((time, bool(found[1])))
            continue
        pedal, line = _CONTROLLER_OF_KIND.get(mark.kind, SUSTAIN), lines[mark.name]
        if mark.kind == "pedal" and mark.printed:
            if mark.text in ("start", "sostenuto"):
                pedal = SOSTENUTO if mark.text == "sostenuto" else SUSTAIN
                line[:] = [*(other for other in line if other != pedal), pedal]
            elif line:
                pedal = line.pop() if mark.text == "stop" else line[-1]
        pedals[pedal].append((time, False))
        if mark.text != "stop":
            pedals[pedal].append((time + _CATCH * mark.printed + 1e-3, True))
    return pedals


def _with_unmarked(timeline: Timeline, part: int, wanted: Array, marked: Pedalling) -> Pedalling:
    """Where tones want the pedal and it blurs no harmony."""
    events = list(marked)
    # Printed pedal marks speak for the bars between them too; past the last, the player decides.
    marked_until = events[-1][0] if events else -1.0
    tones = [tone for tone in timeline.tones if tone.part == part and tone.duration]
    dry = {
        id(tone) for tone, is_wanted in zip(timeline.tones, wanted, strict=True) if not is_wanted
    }
    onsets = [float(tone.onset) for tone in tones]
    alberti = _alberti([tone for tone in tones if tone.staff > 1])
    for measure, downbeat, (start, end) in zip(
        timeline.measures, timeline.downbeats, pairwise(timeline.starts), strict=True
    ):
        if start < marked_until:
            continue
        beats = [
            start,
            *(downbeat + b for b in map(float, measure.metre.beats) if start < downbeat + b < end),
            end,
        ]
        groups = [
            tones[bisect_left(onsets, a - 1e-6) : bisect_left(onsets, b - 1e-6)]
            for a, b in pairwise(beats)
        ]
        first = 0
        while first < len(groups):
            last = first + 1
            while last < len(groups) and _can_ring(
                [t for g in groups[first : last + 1] for t in g]
            ):
                last += 1
            held = [tone for group in groups[first:last] for tone in group]
            events.append((beats[first], False))
            is_wanted = 2 * sum(id(tone) in dry for tone in held) < len(held)
            if is_wanted and _can_ring(held) and alberti.isdisjoint(map(id, held)):
                release = min(beats[last], max(float(tone.end) for tone in held))
                events += [(min(beats[first] + _CATCH, release - 0.01), True), (release, False)]
            first = last
    return sorted(events)


def _alberti(bass: list[Tone]) -> set[int]:
    """The ids of quick notes that go low, high, middle, high. The pedal would turn them to mud."""
    found: set[int] = set()
    for figure in zip(bass, bass[1:], bass[2:], bass[3:], strict=False):
        low, high, middle, again = (tone.midi for tone in figure)
        if low < middle < high == again and all(
            tone.duration <= _ALBERTI_NOTE and tone.end == after.onset
            for tone, after in pairwise(figure)
        ):
            found.update(map(id, figure))
    return found


def _can_ring(tones: list[Tone]) -> bool:
    """One harmony, and nothing that is meant to be short or was played by a person."""
    classes = {tone.midi % 12 for tone in tones}
    has_semitone = any((pitch_class + 1) % 12 in classes for pitch_class in classes)
    is_dry = any(tone.played or _DRY_MARKS.intersection(tone.marks) for tone in tones)
    return len(classes) <= 4 and not has_semitone and not is_dry
