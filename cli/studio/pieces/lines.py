"""The hands, voices and parts that can be muted or practised, each by itself."""

from collections.abc import Collection

from xunpu import Score
from xunpu.practice.lines import HANDS, Line, line_named, lines_of


def named_lines(score: Score) -> dict[str, Line]:
    """By the name that `line_named` takes. The only keyboard of a score counts as two hands."""
    keyboards = [index for index, part in enumerate(score.parts) if part.staves > 1]
    lines = {}
    for line in lines_of(score):
        part, _ = line.staves[0]
        if line.is_voice:
            lines[line.name.lower()] = line
        elif keyboards == [part]:
            lines |= {name: line_named(score, name) for name in HANDS}
        else:
            lines[str(part + 1)] = line
    return lines


def notes_only_in(score: Score, names: Collection[str]) -> set[str]:
    """The ids of these lines' notes, less those that another line shares."""
    lines = named_lines(score)
    named = {note for name in lines if name in names for note in lines[name].notes}
    return named.difference(*(lines[name].notes for name in lines if name not in names))
