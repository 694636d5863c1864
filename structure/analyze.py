"""The whole analysis of a score."""

from collections import Counter

from structure.form.names import name_form
from structure.form.sections import find_sections
from structure.harmony.chords import find_harmony
from structure.harmony.keys import local_keys
from structure.model.evidence import Evidence, gather_evidence
from structure.phrases.boundaries import find_boundaries, phrase_end_chances
from structure.phrases.cadences import find_cadences
from structure.phrases.reasons import with_reasons
from xunpu.score import Key, Score
from xunpu.score.analysis import Analysis


def analyze(score: Score) -> Analysis:
    """Keys, chords, cadences, phrases and sections. Raises `InputError` without pitched notes."""
    return interpret(score, gather_evidence(score))


def interpret(score: Score, evidence: Evidence) -> Analysis:
    keys, chances = local_keys(evidence), phrase_end_chances(evidence)
    home, cadences = _home_key(keys), find_cadences(evidence)
    opening_frames = evidence.frames.at(evidence.notes.starts[:-1])
    form, sections = name_form(
        score, evidence, find_sections(score, evidence), [keys[frame] for frame in opening_frames]
    )
    return Analysis(
        key=home,
        boundaries=with_reasons(score, evidence, find_boundaries(chances), cadences),
        cadences=cadences,
        harmony=find_harmony(evidence, keys),
        sections=sections,
        form=form,
        phrase_end_probabilities=tuple(chances.tolist()),
    )


def _home_key(keys: list[Key]) -> Key:
    """The key heard longest, the opening counting most: an excerpt may stop anywhere."""
    edge = max(1, len(keys) // 8)
    return Counter(keys + 4 * keys[:edge] + keys[-edge:]).most_common(1)[0][0]
