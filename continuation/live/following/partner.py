"""Playing one part of a score in the time of whoever plays the others."""

from bisect import bisect_left
from collections.abc import Sequence

from continuation.live.following.follower import Position
from continuation.live.following.moments import moments_of
from continuation.live.sounds import DRUMS, Sound
from xunpu import Score
from xunpu.score import tones_of

_VELOCITY = 68
_TOO_LATE = 0.3  # quarters, after which a note that the player hurried past is left out


def accompany(part: Score, solo: Score, positions: Sequence[Position]) -> dict[int, list[Sound]]:
    """By program. Between the soloist's notes it keeps their tempo, and at each it waits for them.

    No note starts before the position that caused it.
    """
    tones = [tone for tone in tones_of(part.measures) if tone.duration]
    onsets = [float(tone.onset) for tone in tones]
    cues = [moment.quarters for moment in moments_of(solo)]
    moves = [
        p
        for p, q in zip(positions, [None, *positions], strict=False)
        if not q or p.quarters != q.quarters
    ]
    sounds: dict[int, list[Sound]] = {}
    done = 0  # the tones that have had their turn
    for move, following in zip(moves, [*moves[1:], None], strict=True):
        pace, first = 60 / move.tempo, bisect_left(onsets, move.quarters - _TOO_LATE)
        has_gone_back = done and onsets[done - 1] > move.quarters + 2
        done = bisect_left(onsets, move.quarters) if has_gone_back else max(done, first)
        later = bisect_left(cues, move.quarters + 1e-6)
        while done < len(tones) and (later == len(cues) or onsets[done] < cues[later]):
            tone, start = tones[done], move.time + max(0, onsets[done] - move.quarters) * pace
            if following and start >= following.time:
                break
            program = DRUMS if tone.is_drum else part.parts[tone.part].program
            end = start + 0.95 * float(tone.duration) * pace
            sounds.setdefault(program, []).append(Sound(start, end, tone.midi, _VELOCITY))
            done += 1
    return sounds
