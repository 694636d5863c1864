"""The whole analysis of a score."""

from collections import Counter

from structure.form.sections import find_form
from structure.harmony.chords import find_harmony
from structure.harmony.keys import local_keys
from structure.harmony.modes import find_mode, held_to_mode, pentatonic_mode
from structure.model.evidence import Evidence, gather_evidence
from structure.model.vocabulary import key_code
from structure.phrases.boundaries import find_boundaries, phrase_end_chances
from structure.phrases.cadences import find_closes, held_to_closes
from structure.phrases.reasons import with_reasons
from xunpu.score import Key, Score
from xunpu.score.analysis import Analysis


def analyze(score: Score) -> Analysis:
    """Keys, chords, cadences, phrases and sections.

    Raises `InputError` if the score has neither pitched notes nor chord symbols.
    """
    return interpret(score, gather_evidence(score))


def interpret(score: Score, evidence: Evidence) -> Analysis:
    if mode := find_mode(score, evidence):
        evidence = held_to_mode(evidence, mode)
    closes = find_closes(evidence)
    evidence = held_to_closes(evidence, closes)
    keys, chances = local_keys(evidence), phrase_end_chances(evidence)
    if mode:
        keys = [mode.key if key_code(key) == key_code(mode.key) else key for key in keys]
    home, cadences = _home_key(keys), tuple(close.as_cadence(evidence) for close in closes)
    boundaries = with_reasons(score, evidence, find_boundaries(chances), cadences)
    form, sections = find_form(score, evidence, [boundary.after for boundary in boundaries])
    return Analysis(
        key=home,
        boundaries=boundaries,
        cadences=cadences,
        harmony=find_harmony(evidence, keys, {close.frame: close.key for close in closes}),
        sections=sections,
        form=form,
        phrase_end_probabilities=tuple(chances.tolist()),
        pentatonic=pentatonic_mode(evidence.notes, home),
    )


def _home_key(keys: list[Key]) -> Key:
    """The key heard longest, the opening counting most: an excerpt may stop anywhere."""
    edge = max(1, len(keys) // 8)
    return Counter(keys + 4 * keys[:edge] + keys[-edge:]).most_common(1)[0][0]
