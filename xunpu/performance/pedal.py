"""The sustaining pedal."""

from bisect import bisect_left
from itertools import pairwise

from xunpu.inference import Array
from xunpu.performance.timeline import Timeline
from xunpu.score import Tone

Pedalling = list[tuple[float, bool]]  # quarters, and whether it goes down

_CATCH = 0.12  # quarters after a chord, so that the one before is not caught with it


def pedalling(timeline: Timeline, part: int, wanted: Array) -> Pedalling:
    """The marked pedal; and without marks, where tones want it and it blurs no harmony."""
    events: Pedalling = []
    for time, mark in timeline.directions("pedal"):
        if mark.part == part:
            events.append((time, False))
            if mark.text != "stop":
                events.append((time + _CATCH * mark.printed + 1e-3, True))
    if not wanted.any():
        return events
    # Printed pedal marks speak for the bars between them too; past the last, the player decides.
    marked_until = events[-1][0] if events else -1.0
    tones = [tone for tone in timeline.tones if tone.part == part and tone.duration]
    dry = {
        id(tone) for tone, is_wanted in zip(timeline.tones, wanted, strict=True) if not is_wanted
    }
    onsets = [float(tone.onset) for tone in tones]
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
            if _can_ring(held) and 2 * sum(id(tone) in dry for tone in held) < len(held):
                release = min(beats[last], max(float(tone.end) for tone in held))
                events += [(min(beats[first] + _CATCH, release - 0.01), True), (release, False)]
            first = last
    return sorted(events)


def _can_ring(tones: list[Tone]) -> bool:
    """One harmony, and nothing that is meant to be short or was played by a person."""
    classes = {tone.midi % 12 for tone in tones}
    has_semitone = any((pitch_class + 1) % 12 in classes for pitch_class in classes)
    is_dry = any(
        tone.played or "staccato" in tone.marks or "staccatissimo" in tone.marks for tone in tones
    )
    return len(classes) <= 4 and not has_semitone and not is_dry
