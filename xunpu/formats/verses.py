"""A song's verses, from formats that put a hyphen only after a syllable."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from xunpu import limits
from xunpu.score import Measure, Note

Syllables = Mapping[int, str]  # of one note, by verse from 1

_MOST_VERSES = 99


def later_verses(syllables: Syllables) -> tuple[str, ...]:
    """As a `Note` holds them."""
    if not syllables:
        return ()
    last = max((verse for verse, text in syllables.items() if text), default=1)
    limits.check(last, _MOST_VERSES, "verses")
    return tuple(syllables.get(verse, "") for verse in range(2, last + 1))


def with_words_joined(measures: Iterable[Measure]) -> list[Measure]:
    """In the later verses, a syllable that goes on with a word starts with a hyphen too."""
    is_mid_word: dict[tuple[int, int, int], bool] = {}  # by part, voice and verse

    def joined(note: Note) -> Note:
        verses = list(note.verses)
        for index, syllable in enumerate(verses):
            if syllable:
                line = note.part, note.voice, index
                verses[index] = "-" * is_mid_word.get(line, False) + syllable
                is_mid_word[line] = syllable.endswith("-")
        return replace(note, verses=tuple(verses)) if verses else note

    return [
        replace(m, notes=tuple(map(joined, m.notes))) if any(n.verses for n in m.notes) else m
        for m in measures
    ]
