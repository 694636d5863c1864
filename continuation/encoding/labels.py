"""A score's keys, chords and phrase ends: from its chord symbols, and else from its analysis."""

from collections.abc import Sequence
from dataclasses import dataclass

from continuation.encoding.events import in_ticks
from structure.harmony.chords import find_harmony
from structure.harmony.keys import local_keys
from structure.model.evidence import Evidence, gather_evidence
from structure.model.symbols import printed_chords
from structure.phrases.boundaries import find_boundaries, phrase_end_chances
from structure.phrases.cadences import find_cadences
from xunpu.score import Chord, Key, Score, Tone
from xunpu.score.pitch import fifths_of

_QUALITY_OF_TYPE = {"M": "", "m": "m", "o": "dim", "+": "aug", "Mm7": "7", "mm7": "m7",
                    "MM7": "maj7", "mM7": "m", "o7": "dim7", "%7": "m7b5", "+7": "aug",
                    "+M7": "aug"}  # fmt: skip
_FLAT_SIXTH = -10  # the root that an augmented sixth sounds as having, from the one it is given


@dataclass(frozen=True)
class Labels:
    """Times are ticks from the score's start, and each key or chord lasts until the next."""

    keys: list[tuple[int, Key]]
    chords: list[tuple[int, Chord | None]]
    ends: dict[int, str]  # the index of a measure that ends a phrase -> its cadence, or ""
    is_sure: bool = True  # whether the music has clear keys or chords


def chord_named(root: str, kind: str, bass: str, suspension: str, key: Key) -> Chord:
    """An analyst's chord as a player would name it: the cadential six-four is the tonic's."""
    place, quality = fifths_of(root), _QUALITY_OF_TYPE.get(kind)
    if quality is None:
        place, quality = place + (-6 if kind == "Fr" else _FLAT_SIXTH), "7"
    elif suspension == "64":
        place, quality = place - 1, "m" if key.is_minor else ""
    elif suspension == "4":
        quality = "sus4"
    return Chord(place, quality).over(fifths_of(bass))


def labels_of(score: Score, tones: Sequence[Tone]) -> Labels:
    starts, symbols = score.starts(), printed_chords(score)
    evidence = gather_evidence(score, tones)
    keys, chords = [], []
    for harmony in find_harmony(evidence, local_keys(evidence)):
        time = in_ticks(starts[harmony.measure - 1] + harmony.onset)
        suspension = harmony.numeral.partition("(")[2].partition(")")[0]
        keys.append((time, harmony.key))
        chords.append(
            (time, chord_named(harmony.root, harmony.type, harmony.bass, suspension, harmony.key))
        )
    printed = [(in_ticks(time), chord) for time, chord in symbols]
    unprinted = [(time, chord) for time, chord in chords if not printed or time < printed[0][0]]
    cadences = {cadence.measure: cadence.type for cadence in find_cadences(evidence)}
    ends = find_boundaries(phrase_end_chances(evidence))
    phrases = {end.after - 1: cadences.get(end.after, "") for end in ends}
    return Labels(keys, [*unprinted, *printed], phrases, _is_sure(evidence))


def _is_sure(evidence: Evidence) -> bool:
    key, chord = (evidence.chance(name).max(1).mean() for name in ("key", "chord"))
    return bool(key >= 0.5 or chord >= 0.6)
