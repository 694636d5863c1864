"""Patterns that are made up at random, in the signs that `arranging` plays."""

import numpy as np
from numpy.random import Generator

from continuation.live.corpus.songs import Song
from xunpu.inference import Array

_NO_SIXTEENTHS_FROM, _SIXTEENTHS_FADE = 135, 55  # beats a minute
_SLOT_STRENGTHS = (1, 0.2, 0.6, 0.35)  # of a beat's four sixteenths
_DENSITIES, _MOST_METRICAL = (0.2, 0.7), 0.8
_DOWNBEAT_CHANCE = 0.85
_FREE_BARS = 16  # before a player who never repeats a bar goes round again
# Ranges, over players, of the chance that a chord falls on a beat, and on an offbeat.
_COMPED_ON, _COMPED_OFF = (0.1, 0.4), (0.35, 0.7)
_STRAIGHT_AFTER = 0.35  # times that chance, in the slot after a chord
_THUMBS = {
    4: "B---b--- B---b--- B--bB--b B-n-b-n- B------- B-..b-B-",
    3: "B----- B---b-",
    2: "B-b-",
}
_THUMB_PLAYS = (0.6, 1.0)  # the share of its notes
_PHRASE_BEATS, _BREATH_BEATS = (2, 10), (0.5, 4)
_MELODY_DENSITIES = (0.45, 0.95)


def groove(song: Song, random: Generator, signs: str) -> str:
    """Strokes are likelier on stronger slots, by as much as this player happens to care."""
    slots = _slots_a_beat(song, random)
    strengths = _strengths(slots, song.usual_bar_length)
    chances = random.uniform(*_DENSITIES) + random.uniform(0, _MOST_METRICAL) * strengths
    chances[0] = _DOWNBEAT_CHANCE
    gap = str(random.choice(["-", "-", ".", "x"]))
    bars = []
    for _ in range(random.integers(1, 3)):
        strokes = [str(random.choice(list(signs))) for _ in chances]
        strokes[1::2] = [stroke.replace("D", "U") for stroke in strokes[1::2]]
        is_struck = random.random(len(chances)) < chances
        bars.append("".join(np.where(is_struck, strokes, gap)))
    return "|".join(bars)


def comping(song: Song, random: Generator) -> str:
    """As in jazz and bossa nova: the chords lie mostly off the beats, which the thumb keeps."""
    count = song.usual_bar_length
    by_slot = [random.uniform(*_COMPED_ON), random.uniform(*_COMPED_OFF)]
    gaps = list(random.choice(["-", "--.", "."]))
    chords = ["."]
    for chance in np.resize(by_slot, _FREE_BARS * count * 2):
        is_struck = random.random() < chance * (_STRAIGHT_AFTER if chords[-1] == "C" else 1)
        chords.append("C" if is_struck else random.choice(gaps))
    thumb = np.array(list(random.choice(_THUMBS[count].split())) * _FREE_BARS)
    thumb[1:][random.random(len(thumb) - 1) > random.uniform(*_THUMB_PLAYS)] = "-"
    return f"{_in_bars(thumb)}/{_in_bars(np.array(chords[1:]))}"


def solo(song: Song, random: Generator) -> str:
    """Phrases that start anywhere, with a breath after each."""
    slots, density = _slots_a_beat(song, random), random.uniform(*_MELODY_DENSITIES)
    strengths = _strengths(slots, _FREE_BARS * song.usual_bar_length)
    signs = np.full(len(strengths), ".")
    chances = density ** (slots / 2) + random.uniform(0, _MOST_METRICAL / 2) * strengths
    start = int(random.integers(2 * slots))
    while start < len(signs):
        phrase = slice(start, start + round(random.uniform(*_PHRASE_BEATS) * slots))
        signs[phrase] = np.where(random.random(len(signs[phrase])) < chances[phrase], "m", "-")
        signs[start] = "m"
        start = phrase.stop + round(random.uniform(*_BREATH_BEATS) * slots)
    return _in_bars(signs)


def _slots_a_beat(song: Song, random: Generator) -> int:
    return 4 if random.random() < (_NO_SIXTEENTHS_FROM - song.tempo) / _SIXTEENTHS_FADE else 2


def _strengths(slots_a_beat: int, beats: int) -> Array:
    """Of each slot: above 0 for the stronger ones."""
    return np.tile(_SLOT_STRENGTHS[:: 4 // slots_a_beat], beats) - 0.5


def _in_bars(signs: Array) -> str:
    return "|".join("".join(bar) for bar in signs.reshape(_FREE_BARS, -1))
