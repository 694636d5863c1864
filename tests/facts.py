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
