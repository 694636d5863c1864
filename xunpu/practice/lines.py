"""What one musician or one hand plays: a part, a keyboard's staff, or a voice of a hymn."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from xunpu.errors import OptionError
from xunpu.score import Note, Score, StaffId
from xunpu.score.keyboards import paired_hands

HANDS = ("right", "left")
VOICES = ("soprano", "alto", "tenor", "bass")
# Shares of the attacks on a hymn's staff: the least with two notes, and the most with more.
_IN_TWO, _THICKER = 0.6, 0.1


@dataclass(frozen=True)
class Line:
    name: str
    staves: tuple[StaffId, ...]
    notes: frozenset[str]  # their ids, rests included
    shared: frozenset[str] = frozenset()  # those of them that another voice sings too
    is_voice: bool = False  # of two on its staff


def part_number(score: Score, name: str) -> int:
    """From 1, of the part with this name or number."""
    names = [part.name for part in score.parts]
    fitting = [n for n, own in enumerate(names, 1) if name.casefold() in (str(n), own.casefold())]
    if len(fitting) != 1:
        listed = ", ".join(f"{number} {own}".strip() for number, own in enumerate(names, 1))
        voices = f", with the voices {', '.join(VOICES)}, one at a time" * bool(_hymn_voices(score))
        raise OptionError(f"{name!r} names no single part; the parts are {listed}{voices}")
    return fitting[0]


def line_named(score: Score, name: str) -> Line:
    """A part by its name or number, "left" or "right", or one of `VOICES` in a two-staff hymn."""
    word = name.casefold()
    if not any(word == part.name.casefold() for part in score.parts):
        if word in HANDS:
            return hand(score, is_right=word == "right")
        if word in VOICES and (voices := _hymn_voices(score)):
            return voices[VOICES.index(word)]
    return _part(score, part_number(score, name) - 1)


def lines_of(score: Score) -> list[Line]:
    """Everyone who needs a copy. A keyboard by itself counts as its two hands."""
    voices = _hymn_voices(score)
    if not voices and len(score.parts) == 1 and score.parts[0].staves > 1:
        return [hand(score, is_right=True), hand(score, is_right=False)]
    sung = {part for voice in voices for part, _ in voice.staves}
    return [*voices, *(_part(score, i) for i in range(len(score.parts)) if i not in sung)]


def hand(score: Score, is_right: bool) -> Line:
    """The top staff of each keyboard, or its others."""
    staves = [
        (index, staff)
        for index, part in enumerate(score.parts)
        for staff in range(1, part.staves + 1)
        if part.staves > 1 and (staff == 1) == is_right
    ]
    if pair := paired_hands(score.parts):
        staves = [(pair[0] if is_right else pair[1], 1)]
    if not staves:
        raise OptionError("the score has no part on two staves")
    return _on_staves(score, "Right hand" if is_right else "Left hand", staves)


def _part(score: Score, index: int) -> Line:
    part = score.parts[index]
    staves = [(index, staff) for staff in range(1, part.staves + 1)]
    return _on_staves(score, part.name or f"Part {index + 1}", staves)


def _on_staves(score: Score, name: str, staves: Sequence[StaffId]) -> Line:
    ids = (n.id for m in score.measures for n in m.notes if (n.part, n.staff) in staves)
    return Line(name, tuple(staves), frozenset(ids))


def _hymn_voices(score: Score) -> list[Line]:
    """The four of `VOICES`, if the score's first two staves hold two each."""
    counts = [part.staves for part in score.parts]
    if counts[0] != 2 and counts[:2] != [1, 1]:
        return []
    lines: list[Line] = []
    for staff in ((0, 1), (0, 2) if counts[0] == 2 else (1, 1)):
        bars = [
            [note for note in m.notes if (note.part, note.staff) == staff and note.printed]
            for m in score.measures
        ]
        if not _is_in_two(bars):
            return []
        upper, lower = _divided(bars)
        for ids in (upper, lower):
            lines.append(Line(VOICES[len(lines)].title(), (staff,), ids, upper & lower, True))
    return lines


def _is_in_two(bars: Iterable[Sequence[Note]]) -> bool:
    sizes = Counter(
        min(sum(note.onset <= onset < note.end for note in bar if note.pitch), 3)
        for bar in bars
        for onset in {note.onset for note in bar if note.pitch}
    )
    return sizes[2] > _IN_TWO * sizes.total() and sizes[3] <= _THICKER * sizes.total()


def _divided(bars: Sequence[Sequence[Note]]) -> tuple[frozenset[str], frozenset[str]]:
    """The ids of one staff's upper and lower voice. A note or rest that stands alone is in both."""
    pitches: dict[int, list[int]] = defaultdict(list)
    for note in (note for bar in bars for note in bar):
        pitches[note.voice] += [note.pitch.midi] if note.pitch else []
    # Over the whole piece, so that two voices may cross.
    heights = {voice: fmean(own or [0]) for voice, own in pitches.items()}
    upper: set[str] = set()
    lower: set[str] = set()
    for bar in bars:
        for note in bar:
            if rivals := [heights[other.voice] for other in _beside(note, bar)]:
                (upper if heights[note.voice] > max(rivals) else lower).add(note.id)
                continue
            chord = [n for n in bar if (n.onset, n.grace) == (note.onset, note.grace)]
            top = max(chord, key=lambda n: n.pitch.midi if n.pitch else 0)
            if note is top:
                upper.add(note.id)
            if note is not top or len(chord) == 1:
                lower.add(note.id)
    return frozenset(upper), frozenset(lower)


def _beside(note: Note, bar: Iterable[Note]) -> Iterator[Note]:
    """What other voices have while it lasts."""
    for other in bar:
        overlaps = other.onset == note.onset or (other.onset < note.end and note.onset < other.end)
        if other.voice != note.voice and overlaps:
            yield other
