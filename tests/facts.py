"""What tests compare of two scores."""

from xunpu.score import tones_of


def written(score):
    """Each measure's notes and rests, whatever their ids, voices and stems."""
    return [
        sorted(
            (n.part, n.staff, n.onset, n.duration, str(n.pitch), n.tie_start, n.tie_stop)
            for n in measure.notes
        )
        for measure in score.measures
    ]


def heard(score):
    return sorted((t.onset, t.midi, t.duration) for t in tones_of(score.measures) if t.duration)


def kern(*bars, head="*clefG2 *M4/4"):
    """A melody in kern, from bars of space-separated tokens."""
    body = [line for number, bar in enumerate(bars, 1) for line in (f"={number}", *bar.split())]
    return "\n".join(["**kern", *head.split(), *body, "=", "*-"])


def tune(score, first, last):
    """The top staff's highest pitch at each attack, in these measures, counted from 1."""
    upper = [t for t in tones_of(score.measures[first - 1 : last]) if (t.part, t.staff) == (0, 1)]
    return [
        max(t.midi for t in upper if t.onset == time) for time in sorted({t.onset for t in upper})
    ]


def sonorities(score, first, last):
    """What sounds at each attack in these measures, from the bass up."""
    tones = tones_of(score.measures[first - 1 : last])
    times = sorted({tone.onset for tone in tones})
    return [sorted(t.midi for t in tones if t.onset <= time < t.end) for time in times]


def symbols(score, first=1, last=None):
    return [
        (position, direction.onset, direction.text)
        for position, measure in enumerate(score.measures[first - 1 : last], first)
        for direction in measure.directions
        if direction.kind == "chord"
    ]
