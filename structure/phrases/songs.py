"""Tunes, lead sheets and hymns, whose phrases end where a singer breathes."""

import numpy as np

from structure.model.evidence import Evidence
from structure.model.notes import Notes
from xunpu.inference import Array

_MEASURES_A_SYMBOL, _FEWEST_SYMBOLS = 4, 2  # in a lead sheet; the first is the most on average
_LONGEST_LINE = 6  # measures to a fermata, on average, in a hymn
_AT_A_FERMATA = 0.97
_SHORTEST_UNMARKED_LINE = 4  # measures from a fermata, within which a hymn's line does not end
_LEAST_OF_AN_END, _MOST_WITHIN_A_LINE = 0.65, 0.3  # chances, once the lines are chosen
_LONGEST_ENDING = 2  # measures; a longer first ending has a phrase of its own
# What speaks for a line, in log-odds.
_LENGTH_ODDS = {2: -2.5, 3: -2.5, 4: 0.0, 5: -2.5, 6: -1.5, 7: -2.5, 8: 0.0}  # by its bars
_ODD_LENGTH, _LONGEST_PHRASE = -4.0, 16
_NETWORK_WEIGHT = 0.5
_FOR_EACH_BAR_WAITED, _LEAST_WAIT, _LONGEST_WAIT = 3.0, 0.5, 1.5
_AT_A_DOUBLE_BAR, _A_BAR_EARLY = 2.0, -0.5


def is_song(evidence: Evidence) -> bool:
    notes, count = evidence.notes, len(evidence.notes.lead_in)
    is_lead_sheet = len(evidence.symbols) >= max(count / _MEASURES_A_SYMBOL, _FEWEST_SYMBOLS)
    return notes.is_tune or is_hymn(notes) or is_lead_sheet


def is_hymn(notes: Notes) -> bool:
    """Whether fermatas close its lines."""
    count = len(_fermata_measures(notes))
    return count > 1 and count * _LONGEST_LINE >= len(notes.lead_in)


def _fermata_measures(notes: Notes) -> Array:
    return np.unique(notes.measure_at(notes.onset[notes.marked("fermata")]))


def felt_onsets(notes: Notes) -> Array:
    """A note that comes just before a barline and is held over it belongs to the next bar."""
    measure = notes.measure_at(notes.onset)
    barline = notes.starts[measure + 1]
    early = barline - notes.onset
    is_anticipated = (early < notes.beat_length[measure]) & (notes.end - barline >= early)
    return np.where(is_anticipated & (barline < notes.starts[-1]), barline, notes.onset)


def idle_measures(evidence: Evidence) -> Array:
    """Of each measure: whether it only holds the note before, or rests without a new chord."""
    notes, count = evidence.notes, len(evidence.notes.lead_in)
    is_struck = np.bincount(notes.measure_at(felt_onsets(notes)), minlength=count) > 0
    has_symbol = np.isin(np.arange(count), notes.measure_at(np.array(list(evidence.symbols))))
    reached = np.append(0, np.maximum.accumulate(notes.end))
    is_held = reached[np.searchsorted(notes.onset, notes.starts[:-1])] > notes.starts[:-1]
    return ~is_struck & (is_held | ~has_symbol)


def breaths(notes: Notes) -> tuple[Array, Array]:
    """For each measure, the index of the note that its line rests on, and its wait in bars.

    That note has a fermata, or else waits longest for the next. It is -1 if there is none.
    """
    melody, count = np.flatnonzero(notes.is_melody), len(notes.lead_in)
    onsets = felt_onsets(notes)[melody]
    measures = notes.measure_at(onsets)
    waits = np.diff(onsets, append=notes.starts[-1]) / notes.bar_length[measures]
    waits += np.isin(notes.onset[melody], notes.onset[notes.marked("fermata")])
    resting, longest = np.full(count, -1), np.zeros(count)
    for index in np.argsort(waits, kind="stable").tolist():
        resting[measures[index]], longest[measures[index]] = melody[index], waits[index]
    return resting, longest


def sung_chances(evidence: Evidence, chances: Array) -> Array:
    """The network's chances of phrase ends, held to a hymn's fermatas or to a song's lines."""
    notes, chances = evidence.notes, chances.copy()
    is_passed = _short_first_endings(notes)
    # A phrase with two endings is one phrase, which ends in the second.
    for index in np.flatnonzero(is_passed[:-1] & ~is_passed[1:]).tolist():
        chances[index + 1] = max(chances[index : index + 2])
    if is_hymn(notes):
        ends, is_free = _fermata_measures(notes), np.ones(len(chances), bool)
        for end in (-1, *ends):  # the first line starts as if after a fermata
            is_free[max(end - _SHORTEST_UNMARKED_LINE + 1, 0) : end + _SHORTEST_UNMARKED_LINE] = 0
        is_free[-1] = True  # the last note may go without a fermata
        sung = np.where(is_free, chances, _MOST_WITHIN_A_LINE * chances)
        sung[ends] = np.maximum(chances[ends], _AT_A_FERMATA)
    else:
        ends = np.array(_line_ends(evidence, chances), int)
        sung = _MOST_WITHIN_A_LINE * chances
        sung[ends] = np.maximum(chances[ends], _LEAST_OF_AN_END)
    return np.where(is_passed, 0, sung)


def _line_ends(evidence: Evidence, chances: Array) -> list[int]:
    """The measures in which the lines come to rest. Songs mostly move in fours and eights."""
    notes = evidence.notes
    is_passed, is_idle = _short_first_endings(notes), idle_measures(evidence)
    chances = np.clip(chances, 0.01, 0.99)
    odds = _NETWORK_WEIGHT * np.log(chances / (1 - chances))
    resting, waits = breaths(notes)
    odds += _FOR_EACH_BAR_WAITED * (np.minimum(waits, _LONGEST_WAIT) - _LEAST_WAIT) * (resting >= 0)
    odds[is_passed | is_idle] = -np.inf
    is_marked = notes.signed("repeat_end") | notes.signed("double_bar")
    is_marked[:-1] |= notes.signed("repeat_start")[1:]
    bars = np.append(0, np.cumsum((notes.lead_in == 0) & ~is_passed)).tolist()
    # For each count of measures: the best odds of lines that fill them, and the last of those
    # lines, as its first measure and that of its rest.
    best = [0.0]
    closing: dict[int, tuple[int, int | None]] = {}
    for last in range(len(odds)):
        struck = last - int(np.argmin(is_idle[last::-1]))
        early = max(last - 1, 0)  # the last bar may hold only the next line's upbeat
        gain, rest = max((odds[struck], struck), (odds[early] + _A_BAR_EARLY, early))
        gain = -np.inf if is_passed[last] else gain + _AT_A_DOUBLE_BAR * is_marked[last]
        breaks_off = last == len(odds) - 1 and gain < 0
        total, first = max(
            (best[first] + _LENGTH_ODDS.get(bars[last + 1] - bars[first], _ODD_LENGTH), first)
            for first in range(max(0, rest - _LONGEST_PHRASE), rest + 1)
        )
        best.append(total if breaks_off else total + gain)
        closing[last + 1] = first, None if breaks_off else rest
    ends, count = [], len(odds)
    while count:
        count, end = closing[count]
        ends.append(end)
    return [end for end in reversed(ends) if end is not None]


def _short_first_endings(notes: Notes) -> Array:
    is_first, is_short = notes.signed("first_ending"), np.zeros(len(notes.lead_in), bool)
    for stop in np.flatnonzero(is_first[:-1] & notes.signed("later_ending")[1:]) + 1:
        length = int(np.argmin(np.append(is_first[:stop][::-1], False)))
        is_short[stop - length : stop] = length <= _LONGEST_ENDING
    return is_short
