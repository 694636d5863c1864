"""The whole analysis of a score."""

from collections import Counter

from structure.evidence import gather_evidence
from structure.harmony import find_harmony, local_keys
from structure.phrases import find_boundaries, find_cadences, phrase_end_chances
from structure.sections import find_sections, name_form
from xunpu.score import Key, Score
from xunpu.score.analysis import Analysis


def analyze(score: Score) -> Analysis:
    """Keys, chords, cadences, phrases and sections. Raises `InputError` without pitched notes."""
    evidence = gather_evidence(score)
    keys, chances = local_keys(evidence), phrase_end_chances(evidence)
    sections = find_sections(evidence)
    return Analysis(
        key=_home_key(keys),
        boundaries=find_boundaries(chances),
        cadences=find_cadences(evidence),
        harmony=find_harmony(evidence, keys),
        sections=sections,
        form=name_form(sections),
        phrase_end_probabilities=tuple(chances.tolist()),
    )


def _home_key(keys: list[Key]) -> Key:
    """The key heard longest, the opening counting most: an excerpt may stop anywhere."""
    edge = max(1, len(keys) // 8)
    return Counter(keys + 4 * keys[:edge] + keys[-edge:]).most_common(1)[0][0]
