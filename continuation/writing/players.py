"""The staves that a hand or a part stands for."""

from typing import Literal

from continuation.encoding.ensemble import Ensemble, ensemble_of, with_soloist
from continuation.encoding.events import BASS, SOLO, SOPRANO
from xunpu.errors import OptionError
from xunpu.score import Score, StaffId, tones_of

Hand = Literal["left", "right"]


def players(score: Score, hand: Hand | None, part: int | None) -> tuple[Ensemble, list[StaffId]]:
    """Who plays the models' lines, and the staves that are to be written."""
    if part is not None and not 1 <= part <= len(score.parts):
        raise OptionError(f"the part must be from 1 to {len(score.parts)}")
    if part is not None and score.parts[part - 1].is_drums:
        raise OptionError("a drum part cannot be rewritten")
    tones = [tone for tone in tones_of(score.measures) if not tone.is_drum]
    if not tones:
        raise OptionError("there are no notes around these bars to go on from")
    ensemble = ensemble_of(score, tones)
    if part is not None and all(own != part - 1 for own, _ in ensemble.staves.values()):
        ensemble = with_soloist(ensemble, score, part - 1)
    elif ensemble.is_reduction:
        raise OptionError(f"the score has {len(score.parts)} parts: name the one to rewrite")
    staves = sorted(set(ensemble.staves.values()))
    staves = [staff for staff in staves if part is None or staff[0] == part - 1]
    if hand:
        hands = [ensemble.staves.get(line) for line in (SOPRANO, BASS)]
        has_two = len(set(ensemble.staves.values()) - {ensemble.staves.get(SOLO)}) == 2
        staves = [staff for staff in staves if staff == hands[hand == "left"] and has_two]
        if not staves:
            raise OptionError(f"there is no {hand} hand: the music is not on two staves")
    return ensemble, staves
