"""Which of a score's parts goes on, and which notes it goes on from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from xunpu.notation.voices import assign_hands
from xunpu.score import Score, Tone

_KEYBOARDS = (*range(8), *range(16, 21))  # General MIDI pianos and organs


@dataclass(frozen=True)
class Casting:
    hands: tuple[tuple[int, int], ...]  # (part, staff) of the right hand, and of the left if any
    tones: list[Tone]  # on staff 1 for the right hand, and 2 for the left
    texture: str
    notice: str = ""


def cast(score: Score, tones: Sequence[Tone]) -> Casting:
    """A new piano part, where one is needed, has the index after the score's last part."""
    tones = [tone for tone in tones if not tone.is_drum]
    playing = sorted({tone.part for tone in tones})
    keyboards = [index for index in playing if score.parts[index].staves > 1]
    if keyboards:
        part = max(keyboards, key=lambda index: sum(tone.part == index for tone in tones))
        own = [t if t.staff <= 2 else replace(t, staff=2) for t in tones if t.part == part]
        if len(playing) == 1:
            return Casting(((part, 1), (part, 2)), own, "solo")
        name = score.parts[part].name or "keyboard"
        return Casting(
            ((part, 1), (part, 2)), own, "solo", f"The {name} part goes on; the others rest."
        )
    if len(playing) == 1:
        return Casting(((playing[0], 1),), tones, "melody", "A single staff goes on as a melody.")
    if len(playing) == 2 and _are_two_hands(score, playing):
        own = [replace(tone, staff=1 + playing.index(tone.part)) for tone in tones]
        return Casting(((playing[0], 1), (playing[1], 1)), own, "solo")
    part = len(score.parts)
    notice = "There is no keyboard part, so a piano was added, which goes on from a reduction."
    return Casting(((part, 1), (part, 2)), _reduction(tones), "solo", notice)


def _are_two_hands(score: Score, playing: list[int]) -> bool:
    """Some programs write a piano as two parts."""
    parts = [score.parts[index] for index in playing]
    names = " ".join(part.name for part in parts).lower()
    is_named = "pian" in parts[0].name.lower() or "hand" in names or not names.strip()
    return is_named and all(part.program in _KEYBOARDS for part in parts)


def _reduction(tones: Sequence[Tone]) -> list[Tone]:
    """At each onset the two lowest and three highest pitches, each once, dealt to two hands."""
    kept = []
    for _, struck in groupby((tone for tone in tones if tone.duration), lambda tone: tone.onset):
        chord = sorted({tone.midi: tone for tone in struck}.values(), key=lambda tone: tone.midi)
        kept += [replace(tone, voice=0) for tone in chord[:2] + chord[2:][-3:]]
    assign_hands(kept)
    return kept
