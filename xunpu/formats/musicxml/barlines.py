"""A measure's barlines, with their repeats and endings: written, and changed where they stand."""

from collections.abc import Sequence
from typing import NamedTuple

from xunpu.formats.musicxml.layout import closing_of
from xunpu.score import Measure
from xunpu.xml import Element, add, remove

_OTHER_SIGNS = ("wavy-line", "segno", "coda", "fermata")  # which a changed barline keeps


class _Opening(NamedTuple):
    repeats: bool
    ending: tuple[int, ...]  # if one starts here


class _Closing(NamedTuple):
    style: str
    times: int
    after_jump: bool
    ending: tuple[int, ...]  # if one stops here


def _share_a_bracket(measures: Sequence[Measure], index: int) -> bool:
    """Whether this measure and the next do. A repeat sign closes an ending."""
    if not 0 <= index < len(measures) - 1:
        return False
    return measures[index].ending == measures[index + 1].ending and not measures[index].repeat_times


def _opening(measures: Sequence[Measure], index: int) -> _Opening:
    own = measures[index]
    return _Opening(own.repeat_start, () if _share_a_bracket(measures, index - 1) else own.ending)


def _closing(measures: Sequence[Measure], index: int) -> _Closing:
    own = measures[index]
    ending = () if _share_a_bracket(measures, index) else own.ending
    return _Closing(own.barline, own.repeat_times, own.repeats_after_jump, ending)


def write_barlines(element: Element, measures: Sequence[Measure], index: int) -> None:
    _open(element, _opening(measures, index), [])
    _close(element, _closing(measures, index), [])


def patch_barlines(
    element: Element, olds: Sequence[Measure], origin: int, news: Sequence[Measure], index: int
) -> None:
    """Make `element`, the measure at `origin` among `olds`, that at `index` among `news`."""
    if (opening := _opening(news, index)) != _opening(olds, origin):
        _open(element, opening, _taken_out(element.findall("barline[@location='left']")))
    # The file's bracket may stop in any measure of its ending.
    is_other_ending = news[index].ending != olds[origin].ending
    if (closing := _closing(news, index)) != _closing(olds, origin) or is_other_ending:
        _close(element, closing, _taken_out(closing_of(element)))


def _taken_out(barlines: Sequence[Element]) -> list[Element]:
    """Returns their other signs."""
    for barline in barlines:
        remove(barline)
    return [sign for barline in barlines for sign in barline.iterchildren(*_OTHER_SIGNS)]


def _open(element: Element, opening: _Opening, signs: Sequence[Element]) -> None:
    if not (opening.repeats or opening.ending or signs):
        return
    barline = add(element, "barline", location="left")
    element.insert(len(element.findall("print")), barline)
    barline.extend(signs)
    if opening.ending:
        _ending(barline, opening.ending, "start")
    if opening.repeats:
        add(barline, "repeat", direction="forward")


def _close(element: Element, closing: _Closing, signs: Sequence[Element]) -> None:
    if not (closing.style or closing.times or closing.ending or signs):
        return
    barline = add(element, "barline", location="right")
    if closing.style or closing.times:
        add(barline, "bar-style", closing.style or "light-heavy")
    barline.extend(signs)
    if closing.ending:
        _ending(barline, closing.ending, "stop" if closing.times else "discontinue")
    if closing.times:
        times = closing.times if closing.times != 2 else None
        again = "yes" if closing.after_jump else None
        add(barline, "repeat", direction="backward", times=times, after_jump=again)


def _ending(barline: Element, passes: Sequence[int], side: str) -> None:
    add(barline, "ending", number=", ".join(map(str, passes)), type=side)
