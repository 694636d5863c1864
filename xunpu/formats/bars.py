"""Finishing the measures that a reader has gathered."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from xunpu import limits
from xunpu.notation.staves import voice_number
from xunpu.score import Measure, Note, Part
from xunpu.score.repeats import jump_in

_LONGEST_BAR = 4000  # quarters; a piece without barlines is one bar
_MOST_NAMED = 8  # things in one notice


def check_length(quarters: Fraction) -> None:
    limits.check(int(quarters), _LONGEST_BAR, "quarter notes in one bar")


def with_bar_rests(notes: Sequence[Note], parts: Sequence[Part], length: Fraction) -> list[Note]:
    """A bar's notes, with a rest on each staff that has nothing."""
    used = {(note.part, note.staff) for note in notes}
    rests = [
        Note("", Fraction(0), length, part=index, staff=staff, voice=voice_number(staff))
        for index, part in enumerate(parts)
        for staff in range(1, part.staves + 1)
        if (index, staff) not in used
    ]
    return [note if note.value else replace(note, duration=length) for note in (*notes, *rests)]


def with_worded_jumps(measures: Iterable[Measure]) -> list[Measure]:
    """Words such as "D.C. al Fine" stay, and the jump that they mean is added unprinted."""
    result = []
    for measure in measures:
        meant = [
            replace(words, kind="jump", text=jump, printed=False)
            for words in measure.directions
            if words.kind == "words" and (jump := jump_in(words.text))
        ]
        directions = (*measure.directions, *meant)
        if any(d.text == "dalsegno" for d in directions):
            # A segno that closes the same bar only shows what sign to look for.
            directions = tuple(d for d in directions if d.text != "segno" or not d.onset)
        is_changed = directions != measure.directions
        result.append(replace(measure, directions=directions) if is_changed else measure)
    return result


def with_ids(measures: Iterable[Measure]) -> tuple[Measure, ...]:
    """Measures and notes, each named for its place."""
    return tuple(
        replace(
            measure,
            id=f"m{index}",
            notes=tuple(replace(n, id=f"n{index}.{i}") for i, n in enumerate(measure.notes)),
        )
        for index, measure in enumerate(measures)
    )


def notice_of(lead: str, things: Iterable[str]) -> list[str]:
    """A notice that names the first few things; none if there are none."""
    names = list(dict.fromkeys(things))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return [f"{lead}: {', '.join(names[:_MOST_NAMED])}{more}."] if names else []
