"""Sections, and the letters that relate them."""

import re
from itertools import pairwise
from string import ascii_uppercase

import numpy as np

from structure.model.evidence import Evidence
from structure.phrases.boundaries import peaks, phrase_end_chances
from xunpu.inference import Array, sigmoid
from xunpu.score import Score
from xunpu.score.analysis import Section

SECTION_THRESHOLD = 0.35
_SHORTEST, _TUNE = 6, 40  # measures
_SAME, _VARIED = 0.85, 0.5  # likeness of two openings
_RETURN = 3.5  # in log-odds, for the return of the piece's opening
_WITHIN_A_SONATA = 1.0  # against further sections, whose many phrases all look like starts
_LATENESS = 12  # against a second theme that starts long after its key has
_HEADING = re.compile(
    r"(var\b|variat|trio\b|coda\b|minore|maggiore|alternativo|double\b)", re.IGNORECASE
)


def _start_chances(score: Score, evidence: Evidence) -> Array:
    """The network hears a minute or so; the returns of a theme reach over the whole piece."""
    odds, first = np.diff(evidence.log_odds["section"])[:, 0], int(evidence.notes.lead_in[0] > 0)
    if exposition := _exposition(score, evidence, odds):
        second, end = exposition
        odds[second : len(odds) - 6] -= _WITHIN_A_SONATA
        for start in (second, end, *_returns(evidence, second)[:1]):
            odds[max(start - 3, 0) : start + 4], odds[start] = -9, 1.0
    for index in _returns(evidence, first):
        start = index - 1 + int(odds[index - 1 : index + 1].argmax())
        odds[start] = max(odds[start], -3.5) + _RETURN
    headed = [
        i
        for i, m in enumerate(score.measures)
        if any(_HEADING.match(d.text.strip()) for d in m.directions if d.kind == "words")
    ]
    headed = headed if len(headed) > 2 else _variation_starts(score, evidence) or headed
    if len(headed) > 2:  # a set of variations, each of which is one section
        odds[: headed[-1] + headed[0] + 1] = -9
    odds[headed] = 9
    return sigmoid(odds)


def _returns(evidence: Evidence, theme: int) -> list[int]:
    """Where the four measures from `theme` come again, at any pitch, after other music."""
    motifs = evidence.prints[0]
    if len(motifs) <= theme + 16:
        return []
    opening = motifs[theme : theme + 4] @ motifs.T
    runs = np.mean([np.roll(row, -index) for index, row in enumerate(opening)], 0)
    heard = [theme, *(index for index in peaks(runs, 0.6, 3) if index > theme)]
    # Sooner, it is a consequent phrase.
    return [index for before, index in pairwise(heard) if index - before > 14]


def _exposition(score: Score, evidence: Evidence, odds: Array) -> tuple[int, int] | None:
    """Where its second theme starts, soon after the closing key is reached, and where it ends."""
    count = len(score.measures)
    end = next((position for position, m in enumerate(score.measures, 1) if m.repeat_times), 0)
    if end < 24 or not 0.2 * count < end < 0.55 * count:
        return None
    keys = evidence.log_odds["key"][evidence.frames.at(evidence.notes.starts[:end])]
    goal = keys[-4:].sum(0).argmax()
    if goal == keys[:4].sum(0).argmax():
        return None
    starts, ends = np.arange(end // 4, end * 2 // 3), phrase_end_chances(evidence)
    in_goal = np.mean([np.exp(keys[starts + later, goal]) for later in range(1, 5)], 0)
    after_end = np.maximum(ends[starts - 1], 0.5 * ends[starts])
    too_late = np.cumsum(np.exp(keys[:, goal]))[starts - 1] / end
    fits = 0.3 * odds[starts] + np.log(after_end * (in_goal + 0.1)) - _LATENESS * too_late
    while end < count - 1 and score.measures[end].ending:
        end += 1
    return int(starts[fits.argmax()]), end


def _variation_starts(score: Score, evidence: Evidence) -> list[int]:
    """After a theme with two repeats, the stretches of its length that follow its harmony."""
    ends = [position for position, m in enumerate(score.measures, 1) if m.repeat_times]
    if len(ends) < 6:
        return []
    chroma = evidence.prints[1] - evidence.prints[1].mean(0)
    theme, starts = chroma[: ends[1]], [ends[1]]
    for start in ends[2:]:
        if starts[-1] + len(theme) - 1 <= start <= len(chroma) - len(theme):
            starts.append(start)
    # One in the other mode, or in another metre, keeps the theme's length but not its chroma.
    fits = [
        np.sum(theme * chroma[s:][: len(theme)]) > 0.3 * np.sum(theme**2)
        for s in starts
        if s + len(theme) <= len(chroma)
    ]
    return starts if sum(fits) > 2 and np.mean(fits) >= 0.5 else []


def find_sections(score: Score, evidence: Evidence) -> tuple[Section, ...]:
    chances = _start_chances(score, evidence)
    if len(chances) <= _TUNE and chances[_SHORTEST:-3].max(initial=0) < SECTION_THRESHOLD:
        chances[1:] = 0.6 * phrase_end_chances(evidence)[:-1]  # a tune's sections are its strains
    chances[:_SHORTEST] = chances[-3:] = 0
    starts = [0, *peaks(chances, SECTION_THRESHOLD, _SHORTEST - 1)]
    ends = [*starts[1:], len(chances)]
    themes: list[int] = []
    sections = []
    for start, end in zip(starts, ends, strict=True):
        likeness = [_likeness(evidence, theme, start, end - start) for theme in themes]
        if max(likeness, default=0) < _VARIED:
            themes.append(start)
            likeness.append(1.0)
        round_, letter = divmod(int(np.argmax(likeness)), len(ascii_uppercase))
        label = f"{ascii_uppercase[letter]}{round_ or ''}" + "'" * (max(likeness) < _SAME)
        sections.append(Section(start + 1, end, label))
    return tuple(sections)


def _likeness(evidence: Evidence, theme: int, start: int, length: int) -> float:
    """Of the first measures' motifs and notes; an upbeat may shift either section by one."""
    prints, span = evidence.prints[[0, 2]], min(length - 1, 6)
    opening = prints[:, start : start + span]
    fits = [
        (prints[:, first : first + span] * opening).sum(2).mean(1) @ (0.7, 0.3)
        for first in range(max(0, theme - 1), theme + 2)
    ]
    return float(max(fits))
