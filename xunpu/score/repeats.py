"""The order in which measures are played."""

from collections.abc import Sequence

from xunpu.score.model import Measure


def _jumps(measure: Measure) -> set[str]:
    return {direction.text for direction in measure.directions if direction.kind == "jump"}


def playing_order(measures: Sequence[Measure]) -> list[int]:
    """Indices of measures with repeats, endings, da capo, dal segno and coda taken.

    After a jump repeats are not taken again. What follows the jump's own measure is played
    after the Fine, so bars added to a piece always sound, and sound last.
    """
    order: list[int] = []
    jumps = [_jumps(measure) for measure in measures]
    used: set[int] = set()
    index, repeat_from, this_pass, jumped_from = 0, 0, 1, -1
    while index < len(measures):
        measure, is_replay = measures[index], index <= jumped_from
        leaves_endings = index > 0 and measures[index - 1].ending and not measure.ending
        if (measure.repeat_start or leaves_endings) and index > repeat_from:
            repeat_from, this_pass = index, 1
        if measure.ending and not _is_played(measures, index, this_pass, is_replay):
            index += 1
            continue
        order.append(index)
        here, after = jumps[index], index + 1
        last_pass = max(measure.ending) + 1 if measure.ending else measure.repeat_times
        if measure.repeat_times and not is_replay and this_pass < last_pass:
            index, this_pass = repeat_from, this_pass + 1
            continue
        if is_replay and here & {"fine", "tocoda"}:
            codas = (i for i in range(jumped_from + 1, len(measures)) if "coda" in jumps[i])
            after = next(codas, jumped_from + 1) if "tocoda" in here else jumped_from + 1
        elif here & {"dacapo", "dalsegno"} and index not in used:
            used.add(index)
            segnos = (i for i in range(index, -1, -1) if "segno" in jumps[i])
            after, jumped_from = next(segnos, 0) if "dalsegno" in here else 0, index
        if measure.repeat_times or after != index + 1:
            repeat_from, this_pass = after, 1
        index = after
    return order


def _is_played(measures: Sequence[Measure], index: int, this_pass: int, is_replay: bool) -> bool:
    """An ending that leads back belongs to its own passes; the last is always played."""
    ending = measures[index].ending
    while index < len(measures) and measures[index].ending == ending:
        if measures[index].repeat_times:
            return this_pass in ending and not is_replay
        index += 1
    return True
