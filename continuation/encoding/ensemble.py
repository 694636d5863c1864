"""Who plays each of the model's lines in a score, and what they have played."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import fmean
from typing import Any

from continuation.encoding.events import (
    ALTO,
    BASS,
    SOLO,
    SOPRANO,
    TENOR,
    BarSpan,
    Sonority,
    in_ticks,
    touch_of,
)
from xunpu.notation.voices import assign_hands, separate_voices
from xunpu.score import Score, StaffId, Tone
from xunpu.score.keyboards import paired_hands

_CHOIRS = (52, 53, 54)
_VOICE_NAMES = ("sopr", "alt", "tenor", "cant")
_LINES_OF_PLAYERS = {2: (SOPRANO, BASS), 3: (SOPRANO, ALTO, BASS), 4: (SOPRANO, ALTO, TENOR, BASS)}
_FOUR_PART_SHARE = 0.85  # of a hymn's onsets, at which each staff sounds two notes
_HYMN_SHORTEST = 12  # ticks: a hymn has few notes shorter than this
_CHORDAL_SHARE = 0.25  # of a lone staff's notes, above which it is no mere melody


@dataclass(frozen=True)
class Ensemble:
    staves: dict[int, StaffId]  # by line; two lines may share a staff
    texture: str  # one of `style.TEXTURES`
    is_reduction: bool = False  # of all parts, for a piano that is to be added after them

    def lines_on(self, staff: StaffId) -> list[int]:
        """The outer one first."""
        return sorted(line for line, own in self.staves.items() if own == staff)


def keyboard(right: StaffId, left: StaffId, texture: str = "piano") -> Ensemble:
    return Ensemble({SOPRANO: right, ALTO: right, BASS: left, TENOR: left}, texture)


def ensemble_of(score: Score, tones: Sequence[Tone]) -> Ensemble:
    """Parts that the result does not name are left out, as all but one of a song's singers are."""
    tones = [tone for tone in tones if not tone.is_drum]
    playing = sorted({tone.part for tone in tones})
    if hands := _hands(score, tones, playing):
        singers = [part for part in playing if part not in (hands[0][0], hands[1][0])]
        piano = keyboard(*hands, "choir" if _is_hymn(tones, hands) else "piano")
        return Ensemble({SOLO: (singers[0], 1)} | piano.staves, "song") if singers else piano
    if len(playing) == 1:
        staff, onsets = (playing[0], 1), {tone.onset for tone in tones}
        if len(onsets) < (1 - _CHORDAL_SHARE) * len(tones):
            return Ensemble({SOPRANO: staff, ALTO: staff}, "piano")
        return Ensemble({SOLO: staff}, "melody")
    if len(playing) == 2 and _is_hymn(tones, staves := ((playing[0], 1), (playing[1], 1))):
        return keyboard(*staves, "choir")
    if len(playing) in _LINES_OF_PLAYERS:
        lines = dict(zip(_LINES_OF_PLAYERS[len(playing)], ((p, 1) for p in playing), strict=True))
        return Ensemble(lines, "choir" if _is_sung(score, playing) else "ensemble")
    added = len(score.parts)
    return replace(keyboard((added, 1), (added, 2)), is_reduction=True)


def with_soloist(ensemble: Ensemble, score: Score, part: int) -> Ensemble:
    """With a part that it leaves out as its soloist. All others are heard as a piano, if it has
    none."""
    if ensemble.texture == "song":
        return replace(ensemble, staves=ensemble.staves | {SOLO: (part, 1)})
    piano = keyboard((len(score.parts), 1), (len(score.parts), 2))
    return Ensemble({SOLO: (part, 1)} | piano.staves, "song", is_reduction=True)


def _hands(
    score: Score, tones: Sequence[Tone], playing: list[int]
) -> tuple[StaffId, StaffId] | None:
    if grand := [index for index, part in enumerate(score.parts) if part.staves > 1]:
        part = max(grand, key=lambda index: sum(tone.part == index for tone in tones))
        return (part, 1), (part, 2)
    pair = paired_hands(score.parts)
    return ((pair[0], 1), (pair[1], 1)) if pair and set(playing) & set(pair) else None


def _is_sung(score: Score, playing: list[int]) -> bool:
    parts = [score.parts[index] for index in playing]
    is_named = any(p.name.lower().startswith(_VOICE_NAMES) and "sax" not in p.name.lower()
                   for p in parts)  # fmt: skip
    has_words = any(note.lyric for measure in score.measures[:8] for note in measure.notes)
    return is_named or has_words or all(part.program in _CHOIRS for part in parts)


def _is_hymn(tones: Sequence[Tone], staves: tuple[StaffId, StaffId]) -> bool:
    """Four voices on two staves, whether they are written as voices or as chords."""
    timed = [(in_ticks(t.onset), in_ticks(t.end), (t.part, t.staff)) for t in tones[-160:]]
    if fmean(end - start < _HYMN_SHORTEST for start, end, _ in timed) > 1 - _FOUR_PART_SHARE:
        return False
    counts = [
        [sum(start <= now < end and on == staff for start, end, on in timed) for staff in staves]
        for now in {start for start, _, _ in timed}
    ]
    return fmean(count == [2, 2] for count in counts) > _FOUR_PART_SHARE


def sonorities_of(
    ensemble: Ensemble, tones: Sequence[Tone], spans: Sequence[BarSpan]
) -> dict[int, list[Sonority]]:
    """What each line plays."""
    timed = [_timed_in_ticks(tone) for tone in tones if _is_played(tone)]
    if ensemble.is_reduction:
        soloist = ensemble.staves.get(SOLO, (-1, 1))[0]
        others = _reduction([t for t in timed if t.part != soloist], ensemble.staves[SOPRANO][0])
        timed = [*others, *(tone for tone in timed if tone.part == soloist)]
    starts, lines = [span.start for span in spans], {}
    for part, staff in set(ensemble.staves.values()):
        # An organ's pedals count with the left hand.
        own = [tone for tone in timed if (tone.part, min(tone.staff, 2)) == (part, staff)]
        outer, *inner = ensemble.lines_on((part, staff))
        if not inner:
            lines[outer] = _one_line(own)
            continue
        _number_voices(own, starts, -1 if outer == BASS else 1, ensemble.texture == "choir")
        for line, voice in zip((outer, *inner), separate_voices(own), strict=True):
            lines[line] = [_sonority(chord, chord[0].end) for chord in voice]
    return lines


def _is_played(tone: Tone) -> bool:
    return bool(tone.duration) and not tone.is_drum and not (tone.note and tone.note.is_cue)


def _timed_in_ticks(tone: Tone) -> Tone:
    """Whole numbers stand in for fractions, which makes preparing a corpus much faster."""
    onset: Any = in_ticks(tone.onset)
    length: Any = max(1, in_ticks(tone.end) - onset)
    return Tone(onset, length, tone.midi, tone.part, tone.staff, tone.voice, marks=tone.marks)


def _sonority(chord: Sequence[Tone], end: Any) -> Sonority:
    return Sonority(int(chord[0].onset), int(end), tuple(t.midi for t in chord), touch_of(chord))


def _one_line(tones: list[Tone]) -> list[Sonority]:
    chords = [list(chord) for _, chord in groupby(tones, lambda tone: tone.onset)]
    ends = [max(tone.end for tone in chord) for chord in chords]
    following = [chord[0].onset for chord in chords[1:]] + ends[-1:]
    return list(map(_sonority, chords, map(min, ends, following)))


def _number_voices(tones: list[Tone], starts: list[int], outwards: int, is_choir: bool) -> None:
    """Call the outermost written voice of each bar 1, and all others 2."""
    heights: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for tone in tones:
        heights[bisect_right(starts, tone.onset)][tone.voice].append(tone.midi * outwards)
    outer = {bar: max(own, key=lambda v: fmean(own[v])) for bar, own in heights.items()}
    for tone in tones:
        tone.voice = 1 if tone.voice == outer[bisect_right(starts, tone.onset)] else 2
    # A hymn's two voices often share a stem.
    for _, struck in groupby(tones, lambda tone: tone.onset) if is_choir else ():
        chord = sorted(struck, key=lambda tone: -tone.midi * outwards)
        if len(chord) == 2 and chord[0].voice == chord[1].voice:
            chord[0].voice, chord[1].voice = 1, 2


def _reduction(tones: Sequence[Tone], part: int) -> list[Tone]:
    """At each onset the two lowest and three highest pitches, each once, dealt to two hands."""
    kept = []
    for _, struck in groupby(tones, lambda tone: tone.onset):
        chord = sorted({tone.midi: tone for tone in struck}.values(), key=lambda tone: tone.midi)
        kept += [replace(tone, part=part, voice=0) for tone in chord[:2] + chord[2:][-3:]]
    assign_hands(kept)
    return kept
