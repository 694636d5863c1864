"""The order in which measures are played."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from xunpu.score.model import Direction, Measure

_BACK = ("dacapo", "dalsegno")
_SEGNO, _CODA = "𝄋\ue047", "𝄌\ue048"  # in Unicode, and in music fonts
_JUMP_OF_WORDS = {
    r"\b(senza|no|without|ohne) (d\.? ?[cs]\b|da ?capo|dal segno)": "",
    rf"\bd\. ?s\b|^ds\b|\bdal ?(segno|[{_SEGNO}])": "dalsegno",
    r"\bd\. ?c\b|^dc\b|\bda ?capo\b": "dacapo",
    rf"^\W*(to|al|alla|à la|zur) (the )?(coda\b|[{_CODA}])": "tocoda",
    rf"^\W*coda\W*$|^[{_CODA}]$": "coda",
    r"^\W*(fine|fin)\W*$": "fine",
    rf"^[{_SEGNO}]$": "segno",
}
_WITH_REPEATS = re.compile(r"\b(con (le |la )?r[ei]p|with (all )?rep|mit wiederh|avec (les )?repr)")


def jump_in(words: str) -> str:
    """The jump that words such as "D.S. al Coda" ask for, as a `Direction`'s text; or ""."""
    plain = " ".join(words.lower().split())
    return next((jump for form, jump in _JUMP_OF_WORDS.items() if re.search(form, plain)), "")


def with_endings_up_to_repeats(measures: Iterable[Measure]) -> list[Measure]:
    """An ending that leads back lasts until its repeat sign, though its bracket may stop sooner."""
    result = list(measures)
    bracketed = None  # the latest measure of an ending that has met no repeat sign
    for index, measure in enumerate(result):
        if measure.ending:
            bracketed = None if measure.repeat_times else index
        elif measure.repeat_start:
            bracketed = None
        elif measure.repeat_times and bracketed is not None:
            passes = result[bracketed].ending
            following = result[index + 1].ending if index + 1 < len(result) else ()
            # A last ending leads on, and then this sign is that of the next section.
            if 1 in passes or following > passes:
                for beyond in range(bracketed + 1, index + 1):
                    result[beyond] = replace(result[beyond], ending=passes)
            bracketed = None
    return result


def playing_order(measures: Sequence[Measure]) -> list[int]:
    """Indices of measures with repeats, endings, da capo, dal segno and coda taken.

    After a jump repeats are not taken again, unless the score says so. What follows the jump's own
    measure is played after the Fine, so bars added to a piece always sound, and sound last.
    """
    order: list[int] = []
    route = _Route(measures)
    index, repeat_from, this_pass = 0, 0, 1
    while index < len(measures):
        measure = measures[index]
        leaves_endings = index > 0 and measures[index - 1].ending and not measure.ending
        if (measure.repeat_start or leaves_endings) and index > repeat_from:
            repeat_from, this_pass = index, 1
        if measure.ending and not route.plays_ending(index, this_pass):
            index += 1
            continue
        order.append(index)
        route.visits[index] += 1
        last_pass = max(measure.ending) + 1 if measure.ending else measure.repeat_times
        if route.repeats(index) and this_pass < last_pass:
            index, this_pass = repeat_from, this_pass + 1
            continue
        after = route.after(index)
        if measure.repeat_times or after != index + 1:
            repeat_from, this_pass = after, 1
        index = after
    # Endings may be numbered so that no pass plays any of them.
    return order or list(range(len(measures)))


class _Route:
    """The jumps of a piece, and which of them have been taken."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self._measures = measures
        self._jumps = [[d for d in m.directions if d.kind == "jump"] for m in measures]
        self._has_exits = any(d.text == "tocoda" for jumps in self._jumps for d in jumps)
        self._used: set[int] = set()
        self._jumped_from, self._words = -1, ""  # of the latest jump back
        self.visits: Counter[int] = Counter()

    def repeats(self, index: int) -> bool:
        measure = self._measures[index]
        is_replay = index <= self._jumped_from
        again = measure.repeats_after_jump or _WITH_REPEATS.search(self._words)
        return bool(measure.repeat_times and (not is_replay or again))

    def plays_ending(self, index: int, this_pass: int) -> bool:
        """An ending that leads back belongs to its own passes; the last is always played."""
        measures, ending, has_jumped = self._measures, self._measures[index].ending, False
        while index < len(measures) and measures[index].ending == ending:
            if measures[index].repeat_times:
                return this_pass in ending and self.repeats(index)
            has_jumped |= index in self._used
            index += 1
        return not (has_jumped and index < len(measures) and measures[index].ending)

    def after(self, index: int) -> int:
        """The measure that follows, once this one's repeat is done."""
        visit, is_replay = self.visits[index], index <= self._jumped_from
        due = {d.text: d for d in self._jumps[index] if not d.passes or visit in d.passes}
        if exit_ := due.get("tocoda"):
            if exit_.passes or (is_replay and "al fine" not in self._words):
                return self._coda(exit_, index)
        elif is_replay and (sign := self._sign_to_leave_at(index)):
            return self._coda(sign, index)
        if is_replay and "fine" in due and not (self._has_exits and "al coda" in self._words):
            return self._jumped_from + 1
        for jump in (due[text] for text in reversed(_BACK) if text in due):
            if jump.passes or index not in self._used:
                self._used.add(index)
                words = (d.text for d in self._measures[index].directions if d.kind == "words")
                self._jumped_from, self._words = index, " ".join(words).lower()
                return 0 if jump.text == "dacapo" else self._segno(jump, index)
        return index + 1

    def _find(self, sign: str, name: str, indices: range) -> int | None:
        """A sign on a closing barline marks the measure after it."""
        found = [
            (d.name != name, i + (sign == "segno" and d.onset >= self._measures[i].length))
            for i in indices
            for d in self._jumps[i]
            if d.text == sign
        ]
        return min(found, key=lambda item: item[0])[1] if found else None

    def _segno(self, jump: Direction, index: int) -> int:
        return self._find("segno", jump.name, range(index, -1, -1)) or 0

    def _coda(self, jump: Direction, index: int) -> int:
        onward = max(self._jumped_from, index) + 1
        return self._find("coda", jump.name, range(onward, len(self._measures))) or onward

    def _sign_to_leave_at(self, index: int) -> Direction | None:
        """Without the words "To Coda", the first of two coda signs stands for them."""
        later = range(self._jumped_from + 1, len(self._measures))
        if self._has_exits or "al fine" in self._words or self._find("coda", "", later) is None:
            return None
        closing = [d for d in self._jumps[index] if d.onset]
        opening = [d for d in self._jumps[index + 1] if not d.onset and index < self._jumped_from]
        return next((d for d in (*closing, *opening) if d.text == "coda"), None)
